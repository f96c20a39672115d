"""The large picture: what the network says across the plane, and the points that it learns from."""

from typing import TypedDict

import numpy as np
from pydantic import Field

from nablab.workspace.views import SettingsView, View
from nablab_engine import InputError, Run
from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.dataset import Dataset, Split
from nablab_engine.data.generators import is_drawable
from nablab_engine.probes.boundary import Plane, plane_of, steady_span
from nablab_engine.training.cost import affordable_side

SURE = 24  # a logit beyond this is as good as certain
LARGEST = 1e19  # the square of more than this overflows
MOST_VALUES = 32_768
MOST_POINTS = 1500
STEPS_BACK = 8


class Picture(TypedDict):
    step: int
    side: int
    levels: Integers  # bytes by (output, point), where 0 stands for `low` and 255 for `high`
    low: float
    high: float


class SmallPicture(TypedDict):
    picture: Picture | None
    classes: int
    range: list[float]


class SplitPoints(TypedDict):
    at: Floats
    y: Floats


class DataPoints(TypedDict):
    axes: tuple[int, ...]
    ranges: list[tuple[float, float]]
    targets: list[float]
    train: SplitPoints
    validation: SplitPoints


class Boundary(View):
    axes: tuple[int, ...] | None = None
    neuron: tuple[int, int] | None = None  # a hidden layer and a unit, counted from 1, instead of the output
    side: int = Field(default=64, ge=8, le=64)

    def look(self, run: Run) -> Picture | None:
        """After an overflow, this returns the last picture that was finite."""
        affordable = affordable_side(run.setup.architecture)
        side = min(self.side, affordable, int((MOST_VALUES / run.dataset.outputs) ** 0.5))
        plane = plane_of(run.dataset, self.axes)
        values, shown = self._values(run, plane.grid(side)), run
        while not (np.abs(values) < LARGEST).all():
            if shown.step <= max(0, run.step - STEPS_BACK):
                return None
            shown = shown.fork().seek(shown.step - 1)
            values = self._values(shown, plane.grid(side))
        low, high = float(values.min()), float(values.max())
        levels = np.rint((values.astype(float) - low) * (255 / (high - low or 1))).astype(np.uint8)
        return {"step": shown.step, "side": side, "levels": levels, "low": low, "high": high}

    def _values(self, run: Run, grid: Floats) -> Floats:
        """Return a plane of values for each output. Classes get logits, which interpolate to a smooth border."""
        evaluator, dataset = run.evaluator, run.dataset
        if self.neuron:
            return self._neuron(run, grid, *self.neuron)
        z = evaluator.outputs(grid)
        if not dataset.classes:
            return run.setup.objective.predictions(z)[None]
        if not np.isfinite(z).all():
            return z
        logits = run.setup.objective.head.logits(z)
        return (logits - logits.max(axis=0) if len(z) > 1 else logits).clip(-SURE, SURE)

    def _neuron(self, run: Run, grid: Floats, layer: int, unit: int) -> Floats:
        hidden = run.setup.architecture.layers[:-1]
        if not (1 <= layer <= len(hidden) and 1 <= unit <= hidden[layer - 1].units):
            raise InputError(f"there is no unit {unit} in hidden layer {layer}")
        passes = run.evaluator.passes(grid)
        return np.concatenate([network.stages[layer - 1].y.value[unit - 1].copy() for network in passes])[None]


class Thumbnail(View):
    """A small boundary for a run that is not on screen. It brings its own colour scale."""

    def look(self, run: Run) -> SmallPicture:
        dataset = run.dataset
        flat = not dataset.source.is_images and len(dataset.source.columns) > 1
        picture = Boundary(side=32).look(run) if flat else None
        return {"picture": picture, "classes": len(dataset.classes), "range": target_range(dataset)}


def target_range(dataset: Dataset) -> list[float]:
    """Return the ends of the colour scale. They are quantiles, so that outliers do not stretch it."""
    return np.quantile(dataset.train.y[:: 1 + len(dataset.train) // MOST_POINTS], [0.02, 0.98]).tolist()


def target_frame(dataset: Dataset) -> tuple[float, float]:
    """Return the ends of the upright axis for a fitted curve."""
    if is_drawable(dataset.source):
        return steady_span(dataset.train.y)
    low, high = target_range(dataset)
    room = 0.3 * (high - low) or 1.5
    return low - room, high + room


def picture_ranges(dataset: Dataset, plane: Plane) -> list[tuple[float, float]]:
    """With one axis, the picture's height is the target, or the chance of a class."""
    if len(plane.axes) == 2:
        return plane.ranges
    return [*plane.ranges, (-0.1, 1.1) if dataset.classes else target_frame(dataset)]


class Points(SettingsView):
    axes: tuple[int, ...] | None = None

    def look(self, run: Run) -> DataPoints:
        dataset, plane = run.dataset, plane_of(run.dataset, self.axes)

        def some_of(split: Split) -> SplitPoints:
            # Drawn points are the last rows, and are always shown.
            drawn = min(len(run.settings.data.points), len(split))
            spaced = np.linspace(0, len(split) - 1, min(len(split), MOST_POINTS)).astype(int)
            chosen = np.union1d(spaced, np.arange(len(split) - drawn, len(split)))
            at = dataset.source.inputs[split.rows[chosen, None], plane.axes]
            return {"at": at.astype(float), "y": split.y[chosen]}

        return {
            "axes": plane.axes,
            "ranges": picture_ranges(dataset, plane),
            "targets": target_range(dataset),
            "train": some_of(dataset.train),
            "validation": some_of(dataset.validation),
        }
