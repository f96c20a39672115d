"""A plane is a flat slice through the inputs, on which a network's outputs can be drawn."""

from weakref import WeakKeyDictionary

import numpy as np

from nablab_engine.arrays import Floats, chunks
from nablab_engine.data.dataset import Dataset
from nablab_engine.data.encoding import Encoder
from nablab_engine.data.generators import is_drawable
from nablab_engine.errors import InputError

MARGIN = 0.04
CURVE_REACH = 2.2
SAMPLE_ROWS, SAMPLE_VALUES = 2000, 400_000  # the axes and their ranges come from a sample of at most this size
KEPT_GRIDS = 3  # one each for the boundary, the thumbnail and the diagram


class Plane:
    """Two of the data's columns vary, in their own units. The others stay at their median or commonest category."""

    def __init__(self, dataset: Dataset, axes: tuple[int, ...] | None) -> None:
        source, encoder = dataset.source, dataset.encoder
        if not isinstance(encoder, Encoder):
            raise InputError(f"{'images' if source.is_images else 'sequences'} have no plane to draw on")
        self._encoder, self._dtype = encoder, dataset.train.x.dtype
        every = max(1, len(dataset.train) // min(SAMPLE_ROWS, SAMPLE_VALUES // len(source.columns)))
        rows = np.ma.masked_invalid(source.inputs[dataset.train.rows[::every]].astype(float))
        self._is_category = [name in source.categories for name in source.columns]
        self.axes = axes or self._best_axes(dataset, rows, dataset.train.y[::every])
        if len(self.axes) > 2 or not all(0 <= axis < len(source.columns) for axis in self.axes):
            raise InputError(f"a slice goes through one or two of the data's {len(source.columns)} columns")
        self.ranges = [span(rows[:, axis].compressed()) for axis in self.axes]
        if encoder.on_plane:  # the plane is square, and holds still as points are drawn and erased
            low, high = span(rows.compressed())
            centre = 0.5 if low > -0.5 else 0.0
            reach = np.ceil(4 * max(high - centre, centre - low) + 0.4) / 4
            self.ranges = [(centre - reach, centre + reach)] * len(self.axes)
        elif is_drawable(source):
            self.ranges = [steady_span(rows.compressed())]
        self._grids: dict[int, Floats] = {}

    def points(self, side: int) -> Floats:
        """Return the places of side × side points, row by row from the top left. One axis has `side` points."""
        ticks = [np.linspace(low, high, side) for low, high in self.ranges]
        coordinates = np.meshgrid(ticks[0], ticks[1][::-1]) if len(ticks) == 2 else ticks
        return np.column_stack([values.ravel() for values in coordinates])

    def rows(self, points: Floats) -> Floats:
        """Return the data's whole row for each of these places."""
        rows = np.tile(self._encoder.fills, (len(points), 1))
        rows[:, self.axes] = points
        rows[:, self._is_category] = np.round(rows[:, self._is_category])
        return rows

    def grid(self, side: int) -> Floats:
        """Return the network's inputs for all of `points`."""
        if side not in self._grids:
            points = self.points(side)
            grid = np.empty((len(points), *self._encoder.shape), self._dtype)
            for chunk in chunks(*grid.shape):
                grid[chunk] = self._encoder.encode(self.rows(points[chunk]))
            self._grids = dict(list(self._grids.items())[1 - KEPT_GRIDS :]) | {side: grid}
        return self._grids[side]

    def _best_axes(self, dataset: Dataset, rows: "np.ma.MaskedArray", y: Floats) -> tuple[int, ...]:
        """Choose the two numeric columns that correlate best with the target."""
        if rows.shape[1] <= 2:
            return tuple(range(rows.shape[1]))
        x = ((rows - rows.mean(axis=0)) / rows.std(axis=0)).filled(0)
        targets = y[:, None] == np.unique(y) if dataset.classes else y[:, None]
        strength = np.square(x.T @ (targets - targets.mean(axis=0))).sum(axis=1)
        ranked = np.lexsort((-strength, self._is_category))
        return tuple(sorted(ranked[:2].tolist()))


def span(values: Floats) -> tuple[float, float]:
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 0.0)
    margin = MARGIN * (high - low) or 1.0
    return low - margin, high + margin


def steady_span(values: Floats) -> tuple[float, float]:
    """The frame round a curve holds still as points are drawn and erased. It grows only for points outside it."""
    if np.abs(values).max() <= CURVE_REACH:
        return -CURVE_REACH, CURVE_REACH
    return span(np.append(values, [-CURVE_REACH, CURVE_REACH]))


PLANES: WeakKeyDictionary[Dataset, tuple[tuple[int, ...] | None, Plane]] = WeakKeyDictionary()


def plane_of(dataset: Dataset, axes: tuple[int, ...] | None = None) -> Plane:
    """Return the plane through these columns, or through the best two. Each data set's last plane is cached."""
    if dataset not in PLANES or PLANES[dataset][0] != axes:
        PLANES[dataset] = axes, Plane(dataset, axes)
    return PLANES[dataset][1]
