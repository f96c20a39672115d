"""Keeping several runs, and making fair twins of one."""

from typing import Any

from pydantic import Field

from nablab.bench.bench import MOST_RUNS, Bench
from nablab.bench.commands import Command
from nablab.bench.entry import Entry, Name, RunId
from nablab.bench.flags import describe, describe_values
from nablab_engine import InputError, Run


def accompany(bench: Bench, runs: list[tuple[str, Run]], **label: Any) -> list[Entry]:
    """Add runs that keep to the same step as the one on screen."""
    bench.make_room(len(runs))
    if not bench.active.label.linked:
        for entry in bench.entries:
            entry.label.linked = entry is bench.active
    for entry in bench.entries:
        entry.label.shown &= entry.label.wanted or entry is bench.active
    return [bench.add(run, name, wanted=True, linked=True, **label) for name, run in runs]


class Fork(Command):
    """Keep the run as it is, and go on with a copy."""

    def apply(self, bench: Bench) -> None:
        original = bench.active
        bench.make_room(1)
        original.label.wanted = True
        bench.replace(bench.run.fork())


class WhatIfNot(Command):
    """The twin that never had one of the changes, or any after it."""

    change: int = Field(ge=0)
    name: Name | None = None

    def apply(self, bench: Bench) -> int:
        changes = bench.run.recipe.changes
        if self.change >= len(changes):
            raise InputError(f"this run has {len(changes)} changes")
        twin = bench.run.with_changes(changes[: self.change])
        return accompany(bench, [(self.name or f"Without {describe(changes[self.change])}", twin)])[0].label.id


class Race(Command):
    """Fork the present state once for each set of changed settings."""

    rivals: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_RUNS - 1)

    def apply(self, bench: Bench) -> None:
        runs = [bench.run.fork().change(values) for values in self.rivals]  # only checked values can be named
        accompany(bench, list(zip(map(describe_values, self.rivals), runs, strict=True)))
        bench.pace.playing = True


class Seeds(Command):
    """The same recipe from other seeds, to show how much of a result is luck."""

    count: int = Field(ge=2, le=MOST_RUNS)

    def apply(self, bench: Bench) -> None:
        recipe, leader = bench.run.recipe, bench.active.label
        seeds = [(recipe.seed + offset) % 2**32 for offset in range(1, self.count)]
        runs = [(f"Seed {seed}", bench.new_run(recipe.updated({"seed": seed}))) for seed in seeds]
        for entry in [entry for entry in bench.entries if entry.label.seed_of == leader.id]:
            bench.remove(entry)
        accompany(bench, runs, seed_of=leader.id)


class Select(Command):
    waits = False
    run: RunId

    def apply(self, bench: Bench) -> None:
        bench.active, bench.pace.until = bench.find(self.run), None
        bench.active.label.shown = True


class Relabel(Command):
    waits = False
    run: RunId
    name: Name | None = None
    shown: bool | None = None

    def apply(self, bench: Bench) -> None:
        label = bench.find(self.run).label
        if self.name is not None:
            label.name, label.wanted = self.name, True
        if self.shown is not None:
            label.shown = self.shown


class Remove(Command):
    waits = False
    run: RunId

    def apply(self, bench: Bench) -> None:
        entry = bench.find(self.run)
        if len(bench.entries) == 1:
            raise InputError("the only run cannot be removed")
        bench.remove(entry)
        if entry is bench.active:
            Select(run=bench.entries[-1].label.id).apply(bench)
