"""A bench on a shared server: it keeps within its visitor's memory, and does no heavy work beside others."""

from collections.abc import Collection, Mapping
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any
from weakref import WeakSet

import psutil

from nablab.bench.bench import Bench
from nablab.bench.entry import Entry
from nablab.config import MB
from nablab.store import Locker
from nablab.workers import Signal
from nablab_engine import Change, InputError, Recipe, Run
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.probes.evaluation import SAMPLE_ROWS
from nablab_engine.recipe import Settings
from nablab_engine.saves import saved_recipe
from nablab_engine.training import checkpoints

LIGHT_MULTIPLICATIONS = 100_000_000  # in a step or an evaluation, neither of which can be interrupted
LIGHT_SAMPLES = 10_000
LIGHT_CHANGES = 200
WORKING_STATES = 4  # the present one, the furthest one, and room for gradients and trial steps
SPARE_BYTES = 200 * MB


class TooHeavy(Signal):
    """The bench must move to a worker of its own first."""


class SharedBench(Bench):
    def __init__(self, name: str, locker: Locker, start: Path | None, memory: int, is_apart: bool) -> None:
        self.memory, self.is_apart = memory, is_apart
        self.entries = []
        self._made: WeakSet[Run] = WeakSet()  # those that are on their way to being entries count too
        super().__init__(name, locker, start)

    def new_run(self, recipe: Recipe | Mapping[str, Any]) -> Run:
        recipe = Recipe.check(recipe)
        self._weigh(recipe.start, recipe.changes)
        return self._admit(super().new_run(recipe))

    def load_run(self, path: Path) -> Run:
        if not self.is_apart:
            recipe = saved_recipe(path)
            self._weigh(recipe.start, recipe.changes)
        return self._admit(super().load_run(path))

    def add(self, run: Run, name: str | None = None, **label: Any) -> Entry:
        self._weigh(run.settings)
        return super().add(self._admit(run), name, **label)

    def edit(self, **change: Any) -> None:
        self._weigh(self.run.settings, [Change.check({"step": self.run.step, **change})])
        super().edit(**change)

    def _weigh(self, start: Settings, changes: Collection[Change] = ()) -> None:
        plan = accumulate(changes, Settings.after, initial=start)
        if not self.is_apart and (len(changes) > LIGHT_CHANGES or any(map(is_heavy, plan))):
            raise TooHeavy

    def _admit(self, run: Run) -> Run:
        """Make room for a run by dropping the oldest that nobody asked to keep, or refuse it."""
        if footprint([run]) > psutil.virtual_memory().available - SPARE_BYTES:
            raise InputError("the server is too short of memory for this run; try a smaller one")
        runs = {run, *self._made, *(entry.run for entry in self.entries)}
        spare, dropped = self.spare, []
        while footprint(runs) > self.memory:
            if not spare:
                raise InputError(
                    f"your runs would take {footprint(runs) / MB:,.0f} MB, and this server leaves you "
                    f"{max(self.memory, 0) / MB:,.0f} MB (--memory-mb): remove some under Compare, "
                    "close other tabs, or try a smaller network"
                )
            dropped.append(spare.pop(0))
            runs.discard(dropped[-1].run)
        for entry in dropped:
            self.remove(entry)
            self._made.discard(entry.run)
        self._made.add(run)
        return run


def is_heavy(settings: Settings) -> bool:
    """Judged from the settings alone, since loading the data may itself be the heavy part."""
    data = settings.data
    if data.digest or DATA_SETS[data.name].kind == "images" or data.samples > LIGHT_SAMPLES:
        return True
    rows = max(min(settings.train.batch_size, data.samples), SAMPLE_ROWS + data.samples * data.split[1])
    widths = (len(data.features), *settings.model.hidden)
    return rows * sum(inputs * units for inputs, units in pairwise(widths)) > LIGHT_MULTIPLICATIONS


def footprint(runs: Collection[Run]) -> int:
    """About the most bytes that these runs will come to hold. Rows that they share are counted once."""
    splits = [split for run in runs for split in (run.dataset.train, run.dataset.validation, run.dataset.test)]
    total = sum({id(split.x): split.x.nbytes for split in splits}.values())
    for run in runs:
        state = run.state.nbytes
        kept = min(checkpoints.MOST * state, max(checkpoints.BUDGET_BYTES, 2 * state))
        buffers = 3 * run.setup.blueprint.values * run.setup.batch_size * run.state.weights.itemsize
        total += WORKING_STATES * state + kept + buffers
    return total
