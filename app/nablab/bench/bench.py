"""Up to eight runs, of which one is on screen."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from nablab.bench.entry import Entry, Label
from nablab.bench.pace import Pace
from nablab.store import Locker
from nablab_engine import Change, InputError, Recipe, Run, limits
from nablab_engine.saves import load
from nablab_engine.training.history import History
from nablab_engine.training.state import State

MOST_RUNS = 8


class Bench:
    def __init__(self, name: str, locker: Locker, start: Path | None = None) -> None:
        self.name, self.locker = name, locker
        self.pace = Pace()
        self.untouched = True  # until then, the page may still bring back the runs that it had
        self.active = Entry(Label(id=1, name="Run 1"), self.load_run(start) if start else Run())
        self.entries = [self.active]

    @property
    def run(self) -> Run:
        return self.active.run

    def find(self, run: int) -> Entry:
        for entry in self.entries:
            if entry.label.id == run:
                return entry
        raise InputError(f"there is no run {run}")

    def new_run(self, recipe: Recipe | Mapping[str, Any]) -> Run:
        return new_run(Recipe.check(recipe), self.locker)

    def load_run(self, path: Path) -> Run:
        """A saved run, with any rows in it kept as this visitor's own."""
        run = load(path)
        if run.recipe.data.digest:
            self.locker.keep_source(run.recipe.data, run.dataset.source)
        return run

    @property
    def spare(self) -> list[Entry]:
        """The runs that nobody asked to keep, in the order that they make way: long or loaded ones last."""
        unwanted = [entry for entry in self.entries if not entry.label.wanted and entry is not self.active]
        return sorted(unwanted, key=lambda entry: entry.stored)

    def make_room(self, count: int) -> None:
        spare, excess = self.spare, max(0, len(self.entries) + count - MOST_RUNS)
        if excess > len(spare):
            raise InputError(f"{MOST_RUNS} runs is the most that can be kept: remove some under Compare")
        for entry in spare[:excess]:
            self.remove(entry)

    def add(self, run: Run, name: str | None = None, **label: Any) -> Entry:
        """Put a run beside the one on screen."""
        self.make_room(1)
        number = 1 + max(entry.label.id for entry in self.entries)
        entry = Entry(Label(id=number, name=(name or f"Run {number}")[:60], **label), run)
        entry.label.exercise = self.active.label.exercise
        # What took long to reach, or came from a file, cannot simply be replayed.
        entry.unsaved_seconds = (inf if self.active.stored else self.active.unsaved_seconds) if run.furthest else 0
        self.entries.append(entry)
        return entry

    def replace(self, run: Run, name: str | None = None, compare: bool = True) -> Entry:
        """Put a run on screen. The old one stays; with `compare`, it stays on the charts too."""
        old = self.active
        entry = self.add(run, name, previous=old.label.id)
        if not compare:
            entry.label.exercise = None
        for other in self.entries:
            if other is not entry and not (compare and (other is old or other.label.wanted)):
                other.label.shown = False
        self.active, self.pace.until = entry, None
        old.goals = [old.run.furthest]
        if not (old.run.furthest or old.run.recipe.changes or old.label.wanted):
            entry.label.previous = old.label.previous
            self.remove(old)
        return entry

    def remove(self, entry: Entry) -> None:
        self.entries.remove(entry)
        self.locker.run_file(self.name, entry.label.id).unlink(missing_ok=True)

    def edit(self, **change: Any) -> None:
        """Make a change at this step. In the past that forks the run, and the old future is kept."""
        in_past = self.run.step < self.run.furthest
        run = self.run.fork() if in_past else self.run
        run.apply(Change.check({"step": run.step, **change}))
        if in_past:
            self.replace(run)

    def advance(self, seconds: float) -> None:
        """Spend about this long on whatever is behind; or, if nothing is, on the steps that are due."""
        deadline, pace = time.perf_counter() + seconds, self.pace
        if self.is_playing and not self.active.goals and not self.lagging():
            due = pace.due()
            target = min(pace.until or limits.STEPS, limits.STEPS if due is None else self.run.step + due)
            self.active.travel(max(target, self.run.step), seconds / (1 + len(self.followers)))
            if self.run.step >= (pace.until or limits.STEPS) or self.run.status == "stopped_early":
                pace.playing, pace.until = False, None
        elif not self.is_playing or self.active.goals:
            pace.rest()

        for entry in sorted(self.entries, key=lambda entry: entry is not self.active):
            while entry.goals and entry.travel(entry.goals[0], deadline - time.perf_counter()):
                entry.goals.pop(0)
        for entry in self.lagging():
            entry.travel(self.run.step, max(deadline - time.perf_counter(), seconds / MOST_RUNS))

    @property
    def is_playing(self) -> bool:
        return self.pace.playing and self.run.status == "running"

    @property
    def followers(self) -> list[Entry]:
        linked = [entry for entry in self.entries if entry.label.linked and entry is not self.active]
        return linked if self.active.label.linked else []

    def lagging(self) -> list[Entry]:
        if self.active.goals:
            return []
        return [entry for entry in self.followers if not (entry.goals or entry.has_reached(self.run.step))]

    @property
    def is_catching_up(self) -> bool:
        return any(entry.goals for entry in self.entries) or bool(self.lagging())

    def snapshot(self, history: bool = False) -> "Snapshot":
        curves = self.run.history.until(self.run.step) if history else None
        return Snapshot(self.run.recipe, self.run.state.copy(), self.locker, curves)


@dataclass(frozen=True)
class Snapshot:
    """The run on screen, in a form that another process can take up."""

    recipe: Recipe
    state: State
    locker: Locker
    history: History | None = None

    def open(self) -> Run:
        return new_run(self.recipe, self.locker).resume(self.state, self.history)


def new_run(recipe: Recipe, locker: Locker) -> Run:
    """A visitor's recipe reaches that visitor's uploads, and no other file."""
    if recipe.data.file is not None:
        raise InputError("data.file: the page cannot name a file; upload it instead")
    return Run(recipe, locker.find_source(recipe.data) if recipe.data.digest else None)
