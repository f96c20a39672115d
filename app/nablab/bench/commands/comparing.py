"""Keeping several runs, and making fair twins of one."""

from typing import Any

from pydantic import Field

from nablab.bench.bench import MOST_RUNS, Bench
from nablab.bench.commands import Command
from nablab.bench.entry import Entry, Name, RunId
from nablab.bench.flags import describe, describe_values
from nablab.bench.recovery import Remembered, recall_all
from nablab_engine import InputError, Run
from nablab_engine.recipe import REDRAWS, effect_of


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
        bench.go_on_with(bench.run.fork())


class LeaveOutChanges(Command):
    """Go on without the recorded changes that are still to come. The run that has them is kept."""

    def apply(self, bench: Bench) -> None:
        if has_changes_to_come(bench.run):
            bench.go_on_with(without_changes_to_come(bench.run))


def has_changes_to_come(run: Run) -> bool:
    return run.state.applied < len(run.recipe.changes)


def without_changes_to_come(run: Run) -> Run:
    return run.with_changes(run.recipe.changes[: run.state.applied])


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
    """Run a rival for each set of changed settings. All start alike, and none has a later change.

    They are forks of the present state. If one would redraw its weights, all start again from step 0.
    """

    rivals: list[dict[str, Any]] = Field(min_length=1, max_length=MOST_RUNS - 1)

    def apply(self, bench: Bench) -> None:
        now = without_changes_to_come(bench.run)
        runs = [now.fork().change(values) for values in self.rivals]  # only checked values can be named
        own = {key: now.settings.get(key) for values in self.rivals for key in values}
        if any(effect_of(key) is REDRAWS for key in own):
            fresh, *runs = (started_again(bench, values) for values in (own, *self.rivals))
            bench.make_room(1 + len(runs))
            bench.replace(fresh, describe_values(own))
        elif has_changes_to_come(bench.run):
            bench.make_room(1 + len(runs))
            bench.go_on_with(now)
        else:
            bench.make_room(len(runs))
        accompany(bench, list(zip(map(describe_values, self.rivals), runs, strict=True)))
        bench.pace.playing = True


def started_again(bench: Bench, values: dict[str, Any]) -> Run:
    settings = bench.run.settings.updated({"model.weights": None, **values})
    return bench.new_run({**dict(settings), "steps": bench.run.recipe.steps})


class Seeds(Command):
    """The same recipe from other seeds, to show how much of a result is luck."""

    count: int = Field(ge=2, le=MOST_RUNS)

    def apply(self, bench: Bench) -> None:
        recipe, leader = bench.run.recipe, bench.active.label
        seeds = [(recipe.seed + offset) % 2**32 for offset in range(1, self.count)]
        runs = [(f"Seed {seed}", bench.new_run(recipe.updated({"seed": seed}))) for seed in seeds]
        for entry in bench.seeds_of(bench.active):
            bench.forget(entry)
        accompany(bench, runs, seed_of=leader.id)


class Select(Command):
    """Put a run on screen, with its band of seeds. One from the shelf is replayed to where it was."""

    waits = False
    run: RunId

    def apply(self, bench: Bench) -> None:
        problem = None
        if self.run in bench.shelf:
            entries, problem = recall_all(bench, [Remembered(**bench.shelf[self.run])])
            if problem and not entries:
                raise problem
            bench.make_room(1)
            bench.entries += entries.values()
            del bench.shelf[self.run]
        bench.active, bench.pace.until = bench.find(self.run), None
        for entry in (bench.active, *bench.seeds_of(bench.active)):
            entry.label.shown = True
        if problem:  # it is back, but not with the weights that it had
            raise problem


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
        if bench.shelf.pop(self.run, None):
            bench.delete_file(self.run)
            return
        entry = bench.find(self.run)
        if len(bench.entries) == 1:
            raise InputError("the only run cannot be removed")
        bench.forget(entry)
        if entry is bench.active:
            Select(run=bench.entries[-1].label.id).apply(bench)
