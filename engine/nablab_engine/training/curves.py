"""A log of measurements that stays small however long the run."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine.arrays import Integers

CAPACITY = 1024
RECENT = 128  # the newest rows are never thinned
BUCKETS = 256


class Curve:
    """Rows of values by step. When it fills, old rows are thinned to the lowest and highest of each stretch.

    So every row is a true measurement, and a spike one step wide survives for good.
    """

    def __init__(self, steps: Integers, values: NDArray[Any]) -> None:
        self._steps = np.empty(CAPACITY, np.uint32)
        self._values = np.empty((CAPACITY, *values.shape[1:]), values.dtype)
        self._length = 0
        self.edition = 0  # within an edition rows are only added, so a reader can go on from where it was
        self.extend(steps, values)

    def __len__(self) -> int:
        return self._length

    @property
    def steps(self) -> Integers:
        return self._steps[: self._length]

    @property
    def values(self) -> NDArray[Any]:
        return self._values[: self._length]

    def append(self, step: int, value: Any) -> None:
        if self._length == CAPACITY:
            self._thin()
        self._steps[self._length], self._values[self._length] = step, value
        self._length += 1

    def extend(self, steps: Integers, values: NDArray[Any]) -> None:
        # Thinning at exactly the capacity makes the result the same however the rows arrive.
        while len(steps):
            if self._length == CAPACITY:
                self._thin()
            count = min(len(steps), CAPACITY - self._length)
            room = slice(self._length, self._length + count)
            self._steps[room], self._values[room] = steps[:count], values[:count]
            self._length += count
            steps, values = steps[count:], values[count:]

    def until(self, step: int) -> "Curve":
        """A copy with the rows up to and including a step."""
        kept = self.steps <= step
        return Curve(self.steps[kept], self.values[kept])

    def _thin(self) -> None:
        old = CAPACITY - RECENT
        # Widths are powers of two, so each new bucket is made of whole earlier ones.
        bucket = self._steps[:old] >> (int(self._steps[old]) // BUCKETS).bit_length()
        starts = np.flatnonzero(np.diff(bucket, prepend=-1))
        rows, position = self._values[:old].reshape(old, -1), np.arange(old)
        kept = np.arange(CAPACITY) >= old
        kept[0] = True
        for extreme in (np.minimum, np.maximum):
            of_row = extreme.reduce(rows, axis=1)
            of_bucket = np.repeat(extreme.reduceat(of_row, starts), np.diff(starts, append=old))
            holds_it = (of_row == of_bucket) | np.isnan(of_row)
            kept[np.minimum.reduceat(np.where(holds_it, position, old), starts)] = True
        self._length = int(np.count_nonzero(kept))
        self._steps[: self._length], self._values[: self._length] = self._steps[kept], self._values[kept]
        self.edition += 1
