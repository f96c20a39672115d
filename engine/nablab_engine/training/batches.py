"""Which examples each step trains on."""

import numpy as np

from nablab_engine.arrays import Integers
from nablab_engine.randomness import Stream
from nablab_engine.training.state import State


class Batches:
    """Every epoch takes each row once, in an order that depends only on the seed and the epoch."""

    def __init__(self, rows: int, size: int, seed: int) -> None:
        self.rows, self.size = rows, size
        self._shuffles = Stream(seed, "shuffle")
        self._epoch, self._order = -1, np.arange(rows)

    def left_in_epoch(self, state: State) -> int:
        """Count the batches that are left. The last one may be short."""
        return -((state.cursor - self.rows) // self.size)

    def take(self, state: State, count: int) -> tuple[Integers, list[int]]:
        """Return the rows of the next batches, end to end, and each batch's size. Move the state past them."""
        parts, sizes = [], list[int]()
        while len(sizes) < count:
            wanted = (count - len(sizes)) * self.size
            part = self._order_of(state.epoch)[state.cursor : state.cursor + wanted]
            whole, rest = divmod(len(part), self.size)
            parts.append(part)
            sizes += [self.size] * whole + [rest] * (rest > 0)
            state.cursor += len(part)
            if state.cursor >= self.rows:
                state.epoch, state.cursor = state.epoch + 1, 0
        return np.concatenate(parts), sizes

    def _order_of(self, epoch: int) -> Integers:
        if epoch != self._epoch and self.size < self.rows:  # the order within a full batch does not matter
            self._epoch, self._order = epoch, self._shuffles.at(epoch).permutation(self.rows)
        return self._order
