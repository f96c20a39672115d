"""Sharpness over the whole of a run. It is measured on replays, so a run that was not watched has it too."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from math import inf, nan
from weakref import WeakKeyDictionary

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.probes.past import affordable_rows, check_size, spread_over, travel, within_reach
from nablab_engine.recipe.changes import Change
from nablab_engine.training.landscape import sharpness, stability_limit
from nablab_engine.training.run import Run

INTERVALS, FEWEST_INTERVALS = 64, 8
PASS_MULTIPLICATIONS = 30_000_000  # a measurement takes about twenty passes
CURVE_MULTIPLICATIONS = 400_000_000  # one pass at every step of the curve
LATEST_CHANGES = 8  # the curve has a point on each side of these


@dataclass(frozen=True)
class SharpnessCurve:
    """A value is NaN where it overflowed, and a limit is NaN where there is none."""

    steps: list[int]
    values: Floats
    limits: Floats
    rows: int  # how many training rows the loss is taken over
    left: int  # how many steps are still to be measured


@dataclass
class Known:
    """The sharpness and its limit by step, as measured under these changes."""

    changes: tuple[Change, ...] = ()
    points: dict[int, tuple[float, float]] = field(default_factory=dict)

    def keep_only(self, steps: list[int], changes: tuple[Change, ...]) -> None:
        differing = (one for pair in zip_longest(self.changes, changes) if pair[0] != pair[1] for one in pair)
        end = min((change.step for change in differing if change), default=inf)
        self.points = {step: self.points[step] for step in steps if step in self.points and step < end}
        self.changes = changes


KNOWN: WeakKeyDictionary[Run, Known] = WeakKeyDictionary()


def sharpness_now(run: Run) -> float:
    """Unlike `run.sharpness()`, this takes only as many rows as it can afford."""
    check_size(run)
    return sharpness(run.setup, run.state, affordable_rows(run, PASS_MULTIPLICATIONS))


def limit_now(run: Run) -> float | None:
    train = run.settings.train
    return stability_limit(train, train.rate_at(run.state.steps_trained))


def sharpness_over_time(run: Run) -> Iterator[SharpnessCurve | None]:
    """Yield the curve as it grows, and None at pauses in between. The present step is measured first."""
    check_size(run)
    fork, known, rows = run.fork(), KNOWN.setdefault(run, Known()), len(affordable_rows(run, PASS_MULTIPLICATIONS))
    affordable = CURVE_MULTIPLICATIONS // (rows * run.setup.architecture.multiplications)
    wanted = spread_over(0, run.furthest, int(np.clip(affordable, FEWEST_INTERVALS, INTERVALS)))
    changed = [change.step for change in run.recipe.changes if 0 < change.step <= run.furthest][-LATEST_CHANGES:]
    steps = within_reach(run, {*wanted, *changed, *(step - 1 for step in changed), run.step, run.furthest})
    known.keep_only(steps, run.recipe.changes)
    points = known.points  # after a change, `known` has other points, which this replay must not add to

    def curve() -> SharpnessCurve:
        found = sorted(points)
        values, limits = np.reshape([points[step] for step in found], (-1, 2)).T
        return SharpnessCurve(found, values, limits, rows, len(steps) - len(found))

    for step in sorted(set(steps) - set(points), key=lambda step: (step != fork.step, step)):
        yield from travel(fork, step)
        points[step] = sharpness_now(fork), limit_now(fork) or nan
        yield curve()
    yield curve()
