"""A workspace holds up to eight runs, of which one is on screen. It can also show a training that is not a run."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any

from nablab.workspace.entry import Entry, Label
from nablab.workspace.measures import comparable
from nablab.workspace.pace import Pace
from nablab.workspace.shelf import Shelf
from nablab.workspace.storage import Storage, discard
from nablab_engine import Change, InputError, Recipe, Run, limits
from nablab_engine.probes.observed import Observed
from nablab_engine.saves import load
from nablab_engine.training.history import History
from nablab_engine.training.state import State

MOST_RUNS = 8


class Workspace:
    def __init__(self, name: str, storage: Storage, start: Path | Observed | None = None) -> None:
        """`start` is a saved run to open, or any training to show. The default is a new run."""
        self.name, self.storage = name, storage
        self.pace, self.shelf = Pace(), Shelf()
        self._last_number = 1
        self.untouched = True  # while this is true, the page may still restore the runs that it had
        source = self.load_run(start) if isinstance(start, Path) else start or Run()
        self.active = Entry(Label(id=1, name="Run 1"), source)
        self.entries = [self.active]

    @property
    def observed(self) -> Observed:
        return self.active.observed

    @property
    def run(self) -> Run:
        """The run on screen. This raises `InputError` if the source has no recipe."""
        return self.active.run

    def find(self, run: int) -> Entry:
        for entry in self.entries:
            if entry.label.id == run:
                return entry
        raise InputError(f"there is no run {run}")

    def new_run(self, recipe: Recipe | Mapping[str, Any]) -> Run:
        return new_run(Recipe.check(recipe), self.storage)

    def load_run(self, path: Path) -> Run:
        """Load a saved run. Any rows in the file are kept in this visitor's storage."""
        run = load(path)
        if run.recipe.data.digest:
            self.storage.keep_source(run.recipe.data, run.dataset.source)
        return run

    @property
    def charted(self) -> list[Entry]:
        """The runs that are on the charts: the one on screen, and those that are ticked and compare with it."""
        return [
            entry
            for entry in self.entries
            if entry is self.active or (entry.label.shown and comparable(entry.observed, self.observed))
        ]

    def seeds_of(self, leader: Entry) -> list[Entry]:
        return [entry for entry in self.entries if entry.label.seed_of == leader.label.id]

    @property
    def spare(self) -> list[Entry]:
        """List the runs that can be removed without loss. Those that were worked on come last."""
        unwanted = [entry for entry in self.entries if not entry.label.wanted and entry is not self.active]
        spare = [entry for entry in unwanted if not entry.is_worked_on or self.shelf.can_take(entry)]
        return sorted(spare, key=lambda entry: entry.is_worked_on)

    def make_room(self, count: int) -> None:
        spare, excess = self.spare, max(0, len(self.entries) + count - MOST_RUNS)
        if excess > len(spare):
            raise InputError(f"{MOST_RUNS} runs is the most that can be kept: remove some under Compare")
        for entry in spare[:excess]:
            self.remove(entry)

    def add(self, run: Run, name: str | None = None, **label: Any) -> Entry:
        """Put a run beside the one on screen."""
        # The page knows a run by its number, so that of a removed run is not used again.
        number = self._last_number = 1 + max(self._last_number, *self.shelf, *(e.label.id for e in self.entries))
        self.make_room(1)
        entry = Entry(Label(id=number, name=(name or f"Run {number}")[:60], **label), run)
        entry.label.exercise = self.active.label.exercise
        # A fork takes as long to replay as its original, so it must be stored if the original is.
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
            stays = other is old or (other.label.wanted and not other.label.seed_of)
            other.label.shown &= other is entry or (compare and stays)
        self.active, self.pace.until = entry, None
        old.goals = [old.run.furthest]
        if not (old.run.furthest or old.run.recipe.changes or old.label.wanted):
            self.forget(old)
        return entry

    def go_on_with(self, run: Run) -> Entry:
        """Put a fork of the run on screen in its place. Its runs from other seeds now belong to the fork."""
        old, seeds = self.active, {seed.label.id: seed.label.shown for seed in self.seeds_of(self.active)}
        entry = self.replace(run)
        entry.label.steered = old.label.steered and bool(run.recipe.changes)
        if seeds:
            entry.label.linked, old.label.linked = old.label.linked, False
        for number, shown in seeds.items():
            label = self.find(number).label
            label.seed_of, label.shown = entry.label.id, shown
        self._keep_seeds_alike()
        return entry

    def edit(self, **fields: Any) -> None:
        """Make a change at this step. If that alters the run's future it forks the run, and the old one is kept."""
        change = Change.check({"step": self.run.step, **fields})
        run = self._run_to_change(change).apply(change)
        if run is self.run:
            self._keep_seeds_alike()
        else:
            self.go_on_with(run)
        self.active.label.steered, self.active.label.seed_of = True, None

    def remove(self, entry: Entry) -> None:
        """Remove a run to make room. If it was worked on, it goes on the shelf."""
        if entry.is_worked_on:
            self._take_out(entry)
            self.shelf.put(entry)
        else:
            self.forget(entry)

    def forget(self, entry: Entry) -> None:
        self._take_out(entry)
        for other in self.entries:
            if other.label.previous == entry.label.id:
                other.label.previous = entry.label.previous  # so that Undo still reaches the earlier runs
        self.delete_file(entry.label.id)

    def delete_file(self, run: int) -> None:
        discard(self.storage.run_file(self.name, run))

    def _take_out(self, entry: Entry) -> None:
        self.entries.remove(entry)
        for seed in self.seeds_of(entry):
            seed.label.seed_of = None

    def _run_to_change(self, change: Change) -> Run:
        """Return the run on screen. If it is rewound, or changes the same settings later, return a fork instead."""
        run = self.run
        if run.step < run.furthest:
            return run.fork()
        made, to_come = run.recipe.changes[: run.state.applied], run.recipe.changes[run.state.applied :]
        kept = [later for later in to_come if not later.set.keys() & change.set.keys()]
        return run if len(kept) == len(to_come) else run.with_changes([*made, *kept])

    def _keep_seeds_alike(self) -> None:
        """Give every seed the same changes. The band shows luck only while the runs differ in nothing else."""
        changes = self.run.recipe.changes
        for seed in self.seeds_of(self.active):
            try:
                seed.observed = seed.run.with_changes(changes)
            except InputError:  # the change does not fit this seed's data
                seed.label.seed_of = None

    def advance(self, seconds: float) -> None:
        """Spend about this long on the runs that are catching up. If none is, train the steps that are due."""
        deadline, pace = time.perf_counter() + seconds, self.pace
        if "steer" not in self.observed.abilities:
            pace.rest()  # the source trains by itself
        elif self.is_playing and not self.active.goals and not self.lagging():
            due = pace.due()
            target = min(pace.until or limits.STEPS, limits.STEPS if due is None else self.observed.step + due)
            self.active.move_towards(max(target, self.observed.step), seconds / (1 + len(self.linked_runs)))
            if self.observed.step >= (pace.until or limits.STEPS) or self.observed.status == "stopped_early":
                pace.playing, pace.until = False, None
        elif not self.is_playing or self.active.goals:
            pace.rest()

        for entry in sorted(self.entries, key=lambda entry: entry is not self.active):
            while entry.goals and entry.move_towards(entry.goals[0], deadline - time.perf_counter()):
                entry.goals.pop(0)
        for entry in self.lagging():
            entry.move_towards(self.run.step, max(deadline - time.perf_counter(), seconds / MOST_RUNS))

    @property
    def is_playing(self) -> bool:
        return self.pace.playing and self.observed.status == "running"

    @property
    def linked_runs(self) -> list[Entry]:
        linked = [entry for entry in self.entries if entry.label.linked and entry is not self.active]
        return linked if self.active.label.linked else []

    def lagging(self) -> list[Entry]:
        if self.active.goals:
            return []
        return [entry for entry in self.linked_runs if not (entry.goals or entry.has_reached(self.run.step))]

    @property
    def is_catching_up(self) -> bool:
        return any(entry.goals for entry in self.entries) or bool(self.lagging())

    def snapshot(self, history: bool = False) -> "Snapshot":
        curves = self.run.history.until(self.run.step) if history else None
        return Snapshot(self.run.recipe, self.run.state.copy(), self.storage, curves)


@dataclass(frozen=True)
class Snapshot:
    """The run on screen, in a form that another process can take up."""

    recipe: Recipe
    state: State
    storage: Storage
    history: History | None = None

    def open(self) -> Run:
        return new_run(self.recipe, self.storage).resume(self.state, self.history)


def new_run(recipe: Recipe, storage: Storage) -> Run:
    """Start a run. A visitor's recipe can read that visitor's uploads, and no other file."""
    if recipe.data.file is not None:
        raise InputError("data.file: the page cannot name a file; upload it instead")
    return Run(recipe, storage.find_source(recipe.data) if recipe.data.digest else None)
