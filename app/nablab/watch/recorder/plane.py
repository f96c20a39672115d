"""The decision boundary of a model that has two features."""

from collections.abc import Callable

import numpy as np

from nablab.watch.messages import Plane
from nablab.watch.recorder.predictions import Prediction
from nablab.watch.recorder.samples import Array, packed

SIDE = 32
MOST_POINTS, MOST_CLASSES = 400, 10


class Points:
    """Gathers some training points. The picture covers them."""

    def __init__(self) -> None:
        self._rows = np.zeros((0, 3), np.float32)

    def add(self, x: Array, seen: Prediction) -> None:
        labels, columns = seen.labels, seen.output.shape[1]
        is_drawable = columns == 1 or (labels is not None and columns <= MOST_CLASSES)
        if len(self._rows) < MOST_POINTS and x.shape == (len(seen.output), 2) and is_drawable:
            rows = np.column_stack([x, seen.target[:, 0] if labels is None else labels])
            rows = rows[np.isfinite(rows).all(axis=1)][:: 1 + len(x) // (2 * MOST_POINTS)]
            self._rows = np.concatenate([self._rows, rows])

    def __bool__(self) -> bool:
        return len(self._rows) > 1

    def plane(self, step: int, seen: Prediction, predict: Callable[[Array], Array]) -> Plane | None:
        """The grid runs row by row from the top left."""
        low, high = self._rows[:, :2].min(axis=0), self._rows[:, :2].max(axis=0)
        margin = 0.08 * (high - low) + (high == low)
        ranges = list(zip((low - margin).tolist(), (high + margin).tolist(), strict=True))
        across, up = (np.linspace(*ends, SIDE) for ends in ranges)
        grid = np.stack(np.meshgrid(across, up[::-1]), axis=-1).reshape(-1, 2)
        output = predict(grid.astype(np.float32)).reshape(len(grid), -1)
        values = Prediction(seen.loss, seen.expects, output, seen.target).logits
        if values.shape[1] != seen.output.shape[1] or not np.isfinite(values).all():
            return None
        classes = 0 if seen.expects == "values" else max(values.shape[1], 2)
        return Plane(step, ranges, SIDE, packed(values.T), classes, packed(self._rows))
