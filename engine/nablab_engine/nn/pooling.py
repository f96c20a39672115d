"""Pooling: one value for each 2×2 window of a channel, or for the whole channel."""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Signal


class Pool(Layer):
    """An odd last row or column is left out, as in PyTorch and Keras. `whole` makes the pooling global."""

    def __init__(self, x: Signal, whole: bool = False) -> None:
        channels, height, width = x.shape
        self.window = (height, width) if whole else (2, 2)
        super().__init__(x, (channels,) if whole else (channels, height // 2, width // 2))
        x.grad.fill(0)  # for the pixels that are left out
        self.windows, self.windows_grad = self._windows(x.value), self._windows(x.grad)
        self.pooled, self.arriving = self.y.value.reshape(-1), self.y.grad.reshape(self.windows.shape[2:])
        self._gathered = np.empty((self.window[0] * self.window[1], self.pooled.size), x.value.dtype)

    def gather(self) -> Floats:
        """A column for each window. NumPy reduces this copy far faster than it does the scattered pixels."""
        self._gathered.reshape(self.windows.shape)[...] = self.windows
        return self._gathered

    def _windows(self, values: Floats) -> Floats:
        """A view by (row in the window, column in the window, channel, row, column, example)."""
        (channels, height, width), (tall, wide) = self.x.shape, self.window
        rows, columns = height // tall, width // wide
        covered = self.x.images(values)[:, : rows * tall, : columns * wide]
        return covered.reshape(channels, rows, tall, columns, wide, -1).transpose(2, 4, 0, 1, 3, 5)


class MaxPool(Pool):
    def forward(self) -> None:
        self.candidates = self.gather()
        np.maximum.reduce(self.candidates, out=self.pooled)

    def backward(self) -> None:
        """All of the gradient goes to the largest pixel. Of several that tie, the first gets it, as in PyTorch."""
        count = len(self.candidates)
        earliness = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))[:, None]
        claims = (self.candidates == self.pooled) * earliness
        winners = claims == claims.max(axis=0)
        np.multiply(winners.reshape(self.windows.shape), self.arriving, self.windows_grad)


class AveragePool(Pool):
    def forward(self) -> None:
        self.gather().mean(axis=0, out=self.pooled)

    def backward(self) -> None:
        """Every pixel gets an equal share of the gradient."""
        self.windows_grad[...] = self.arriving / (self.window[0] * self.window[1])


POOLS: dict[str, type[Pool]] = {"max": MaxPool, "average": AveragePool}
