"""A sweep trains one recipe under many settings. A run depends only on its recipe, so any process can take it."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

from nablab_engine import limits
from nablab_engine.errors import InputError
from nablab_engine.randomness import Stream
from nablab_engine.recipe import SETTINGS, Recipe
from nablab_engine.recipe.overrides import overridden
from nablab_engine.training.run import Run
from nablab_engine.tuner.results import Point, Results, Trained, train_one

Values = dict[str, Any]
PROBLEM_KEYS = ("data.file", "data.digest", "data.target", "data.task")


@dataclass(frozen=True)
class Span:
    """Any number between two, spread evenly in the logarithm if both are above 0."""

    low: float
    high: float

    def at(self, share: float, whole: bool) -> float:
        low, high = self.low, self.high
        value = low * (high / low) ** share if min(low, high) > 0 else low + (high - low) * share
        return round(value) if whole else float(f"{value:.3g}")


Axes = Mapping[str, Sequence[Any] | Span]


@dataclass(frozen=True)
class Sweep:
    points: list[Values]  # the settings that vary
    recipes: list[Recipe]  # each point's seeds in turn
    seeds: int

    def point(self, number: int, runs: Mapping[int, Trained]) -> Point | None:
        """Return a point once all its seeds are trained. `runs` has each result under its recipe's position."""
        positions = range(number * self.seeds, (number + 1) * self.seeds)
        if not all(position in runs for position in positions):
            return None
        return Point(self.points[number], [runs[position] for position in positions])

    def results(self, runs: Iterable[Trained]) -> Results:
        known = dict(enumerate(runs))
        return Results(point for number in range(len(self.points)) if (point := self.point(number, known)))


def plan_sweep(recipe: Recipe, axes: Axes, seeds: int = 1, draws: int | None = None) -> Sweep:
    """Plan every combination of the values, or `draws` random ones. A bad value is refused before any training."""
    listed = {key: values for key, values in axes.items() if not isinstance(values, Span)}
    if not axes or not all(listed.values()):
        raise InputError("a sweep needs a setting to vary, and at least one value for each")
    if other_data := [key for key in axes if key in PROBLEM_KEYS]:
        raise InputError(f"{other_data[0]}: that makes a different problem; sweep each by itself")
    if seeds < 1 or (draws is not None and draws < 1):
        raise InputError("a sweep needs at least one seed and one draw")
    if draws is None and (spans := [key for key in axes if key not in listed]):
        raise InputError(f"{spans[0]}: a span such as 0.001..1 needs a random sweep; for a grid, list the values")
    if (count := seeds * (draws or prod(map(len, listed.values())))) > limits.SWEEP_RUNS:
        raise InputError(f"that is {count:,} runs; a sweep is limited to {limits.SWEEP_RUNS:,}")

    grid = (dict(zip(listed, values, strict=True)) for values in itertools.product(*listed.values()))
    points = random_points(axes, draws, recipe.seed) if draws else list(grid)
    varied = [overridden(recipe, point) for point in points]
    recipes = [one.updated({"seed": (one.seed + extra) % 2**32}) for one in varied for extra in range(seeds)]
    return Sweep(points, recipes, seeds)


def train_sweep(run: Run, axes: Axes, seeds: int = 1, draws: int | None = None) -> Results:
    """Sweep a run's recipe, on its data, one run after another in this process. The run is not altered."""
    sweep = plan_sweep(run.recipe, axes, seeds, draws)
    return sweep.results(train_one(recipe, run.own_data) for recipe in sweep.recipes)


def random_points(axes: Axes, draws: int, seed: int) -> list[Values]:
    def pick(key: str, share: float) -> Any:
        values, whole = axes[key], key not in SETTINGS or SETTINGS[key].annotation is int
        return values.at(share, whole) if isinstance(values, Span) else values[int(share * len(values))]

    shares = Stream(seed, "sweep").at().random((draws, len(axes))).tolist()
    return [{key: pick(key, share) for key, share in zip(axes, row, strict=True)} for row in shares]
