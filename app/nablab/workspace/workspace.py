"""A workspace holds up to eight runs, of which one is on screen. It can also show a training that is not a run."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nablab.workspace.archive import Archive
from nablab.workspace.first_run import FIRST_RUN
from nablab.workspace.measures import comparable
from nablab.workspace.open_run import Exercise, OpenRun, RunInfo
from nablab.workspace.pace import Pace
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
        self.pace, self.archive = Pace(), Archive()
        self._last_number = 1
        self.untouched = True  # while this is true, the page may still restore the runs that it had
        if isinstance(start, Path):
            start = load(start)
            if start.recipe.data.digest:
                storage.keep_source(start.recipe.data, start.dataset.source)
        self.active = OpenRun(RunInfo(id=1, name="Run 1"), start or Run(FIRST_RUN))
        self.open_runs = [self.active]

    @property
    def observed(self) -> Observed:
        return self.active.observed

    @property
    def run(self) -> Run:
        """The run on screen. This raises `InputError` if the source has no recipe."""
        return self.active.run

    @property
    def others(self) -> list[OpenRun]:
        return [open_run for open_run in self.open_runs if open_run is not self.active]

    @property
    def run_ids(self) -> list[int]:
        """The numbers of all its runs, archived ones included."""
        return [*self.archive, *(open_run.id for open_run in self.open_runs)]

    def find(self, run: int) -> OpenRun:
        for open_run in self.open_runs:
            if open_run.id == run:
                return open_run
        raise InputError(f"there is no run {run}")

    def new_run(self, recipe: Recipe | Mapping[str, Any]) -> Run:
        return new_run(Recipe.check(recipe), self.storage)

    def run_file(self, run: int) -> Path:
        return self.storage.run_file(self.name, run)

    @property
    def charted(self) -> list[OpenRun]:
        """The runs that are on the charts: the one on screen, and those that are ticked and compare with it."""
        return [
            open_run
            for open_run in self.open_runs
            if open_run is self.active or (open_run.info.shown and comparable(open_run.observed, self.observed))
        ]

    def seeds_of(self, leader: OpenRun) -> list[OpenRun]:
        return [open_run for open_run in self.open_runs if open_run.info.seed_of == leader.id]

    @property
    def spare(self) -> list[OpenRun]:
        """List the runs that can be removed without loss. Those that were worked on come last."""
        unwanted = [open_run for open_run in self.others if not open_run.info.wanted]
        spare = [open_run for open_run in unwanted if not open_run.is_worked_on or self.archive.can_take(open_run)]
        return sorted(spare, key=lambda open_run: open_run.is_worked_on)

    def make_room(self, count: int) -> None:
        spare, excess = self.spare, max(0, len(self.open_runs) + count - MOST_RUNS)
        if excess > len(spare):
            raise InputError(f"{MOST_RUNS} runs is the most that can be kept: remove some under Compare")
        for open_run in spare[:excess]:
            self.remove(open_run)

    def check_rules(self, *runs: Run) -> None:
        """While an assignment's run is on screen, refuse any run that could not be handed in for it."""
        for run in runs:
            if rules := self.active.rules:
                rules.require(run.recipe, run.step)

    def add(self, run: Run, name: str | None = None, **info: Any) -> OpenRun:
        """Put a run beside the one on screen. It belongs to the same exercise, unless it begins another."""
        if not info.get("exercise"):
            self.check_rules(run)
            info["exercise"] = self.active.info.exercise
        # The page knows a run by its number, so that of a removed run is not used again.
        number = self._last_number = 1 + max(self._last_number, *self.run_ids)
        self.make_room(1)
        open_run = OpenRun(RunInfo(id=number, name=(name or f"Run {number}")[:60], **info), run)
        # A fork takes as long to replay as its original, so it must be stored if the original is.
        open_run.unsaved_seconds = self.active.replay_seconds if run.furthest else 0
        self.open_runs.append(open_run)
        return open_run

    def replace(
        self, run: Run, name: str | None = None, compare: bool = True, exercise: Exercise | None = None
    ) -> OpenRun:
        """Put a run on screen. The old one stays; with `compare`, it stays on the charts too."""
        old = self.active
        open_run = self.add(run, name, previous=old.id, exercise=exercise)
        if not (compare or exercise or old.rules):
            open_run.info.exercise = None
        for other in self.open_runs:
            stays = other is old or (other.info.wanted and not other.info.seed_of)
            other.info.shown &= other is open_run or (compare and stays)
        self.active, self.pace.until = open_run, None
        if not (self.pace.stop and self.pace.stop.is_at(old.run)):  # the new run will be compared with it there
            old.target_steps = [old.run.furthest]
        if not (old.run.furthest or old.run.recipe.changes or old.info.wanted):
            self.forget(old)
        return open_run

    def go_on_with(self, run: Run) -> OpenRun:
        """Put a fork of the run on screen in its place. Its runs from other seeds now belong to the fork."""
        old, seeds = self.active, {seed.id: seed.info.shown for seed in self.seeds_of(self.active)}
        open_run = self.replace(run)
        open_run.info.steered = old.info.steered and bool(run.recipe.changes)
        if seeds:
            open_run.info.linked, old.info.linked = old.info.linked, False
        for number, shown in seeds.items():
            info = self.find(number).info
            info.seed_of, info.shown = open_run.id, shown
        self._keep_seeds_alike()
        return open_run

    def edit(self, **fields: Any) -> None:
        """Make a change at this step. If that alters the run's future it forks the run, and the old one is kept."""
        change = Change.check({"step": self.run.step, **fields})
        if rules := self.active.rules:
            rules.require(self.run.recipe.model_copy(update={"changes": (change,)}))
        run = self._run_to_change(change).apply(change)
        if run is self.run:
            self._keep_seeds_alike()
        else:
            self.go_on_with(run)
        self.active.info.steered, self.active.info.seed_of = True, None

    def remove(self, open_run: OpenRun) -> None:
        """Remove a run to make room. If it was worked on, it is archived."""
        if open_run.is_worked_on:
            self._take_out(open_run)
            self.archive.put(open_run)
        else:
            self.forget(open_run)

    def forget(self, open_run: OpenRun) -> None:
        self._take_out(open_run)
        for other in self.open_runs:
            if other.info.previous == open_run.id:
                other.info.previous = open_run.info.previous  # so that Undo still reaches the earlier runs
        discard(self.run_file(open_run.id))

    def _take_out(self, open_run: OpenRun) -> None:
        self.open_runs.remove(open_run)
        for seed in self.seeds_of(open_run):
            seed.info.seed_of = None

    def _run_to_change(self, change: Change) -> Run:
        """Return the run on screen. If it is rewound, or changes the same settings later, return a fork instead."""
        run = self.run
        if run.step < run.furthest:
            return run.fork()
        made, to_come = run.changes_made, run.recipe.changes[run.state.applied :]
        kept = [later for later in to_come if not later.set.keys() & change.set.keys()]
        return run if len(kept) == len(to_come) else run.with_changes([*made, *kept])

    def _keep_seeds_alike(self) -> None:
        """Give every seed the same changes. The band shows luck only while the runs differ in nothing else."""
        changes = self.run.recipe.changes
        for seed in self.seeds_of(self.active):
            try:
                seed.observed = seed.run.with_changes(changes)
            except InputError:  # the change does not fit this seed's data
                seed.info.seed_of = None

    def advance(self, seconds: float) -> None:
        """Spend about this long on the runs that are catching up. If none is, train the steps that are due."""
        deadline, pace = time.perf_counter() + seconds, self.pace
        if "steer" not in self.observed.abilities:
            pace.rest()  # the source trains by itself
        elif self.is_playing and not self.active.target_steps and not self.lagging():
            self._play(seconds / (1 + len(self.linked_runs)))
        elif not self.is_playing or self.active.target_steps:
            pace.rest()

        for open_run in (self.active, *self.others):
            targets = open_run.target_steps
            while targets and open_run.move_towards(targets[0], deadline - time.perf_counter()):
                targets.pop(0)
        for open_run in self.lagging():
            open_run.move_towards(self.goal_of(open_run), max(deadline - time.perf_counter(), seconds / MOST_RUNS))

    def _play(self, seconds: float) -> None:
        """Train the steps that are due, and pause at the end. A run that is at its stop already goes on past it."""
        pace, source = self.pace, self.observed
        end, due = self.active.within_budget(limits.STEPS if pace.until is None else pace.until), pace.due()
        stop = pace.stop if pace.stop and pace.until is None and not pace.stop.is_reached(source) else None
        target = min(end, end if due is None else source.step + due, stop.next_target(source) if stop else end)
        self.active.move_towards(max(target, source.step), seconds)
        if source.step >= end or source.status == "stopped_early" or (stop and stop.is_reached(source)):
            pace.playing, pace.until = False, None

    @property
    def is_playing(self) -> bool:
        return self.pace.playing and self.observed.status == "running"

    @property
    def linked_runs(self) -> list[OpenRun]:
        return [open_run for open_run in self.others if open_run.info.linked and self.active.info.linked]

    def lagging(self) -> list[OpenRun]:
        """List the linked runs that have not reached their goals."""
        idle = [each for each in self.linked_runs if not (each.target_steps or self.active.target_steps)]
        return [open_run for open_run in idle if not open_run.has_reached(self.goal_of(open_run))]

    def goal_of(self, linked: OpenRun) -> int:
        """A linked run keeps to the step on screen. But at the stop, each run finishes its own epochs."""
        stop = self.pace.stop
        is_stopped = stop and not self.pace.playing and stop.is_at(self.run)
        return stop.next_target(linked.run) if stop and is_stopped else self.run.step

    @property
    def is_catching_up(self) -> bool:
        return any(open_run.target_steps for open_run in self.open_runs) or bool(self.lagging())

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
    return Run(recipe, storage.find_source(recipe.data))
