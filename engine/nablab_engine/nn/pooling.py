"""Pooling keeps one value for each 2×2 window of a channel. Global pooling keeps one for the whole channel."""

from math import prod

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.source import Call, Line
from nablab_engine.nn.spec import Context, Export, LayerCost, Spec


class Pool(Layer):
    """It leaves out an odd last row or column, as PyTorch and Keras do."""

    def __init__(self, x: Tensor, output_shape: Shape, window: Shape) -> None:
        super().__init__(x, output_shape)
        self.window, self.has_leftovers = window, prod(output_shape) * prod(window) < prod(x.shape)
        self.windows, self.windows_grad = self._windows(self.x.value), self._windows(self.x.grad)
        self.pooled, self.pooled_grad = self.y.value.reshape(-1), self.y.grad.reshape(self.windows.shape[2:])
        self._gathered = np.empty((prod(window), self.pooled.size), x.value.dtype)

    def gather(self) -> Floats:
        """Copy each window into a column. NumPy reduces this copy far faster than it does the scattered pixels."""
        self._gathered.reshape(self.windows.shape)[...] = self.windows
        return self._gathered

    def scatter(self) -> Floats:
        """Return the part of x.grad that the windows cover. The pixels that are left out get no gradient."""
        if self.has_leftovers:
            self.x.grad.fill(0)
        return self.windows_grad

    def _windows(self, values: Floats) -> Floats:
        """Return a view by (row in the window, column in the window, channel, row, column, example)."""
        (channels, height, width), (tall, wide) = self.x.shape, self.window
        rows, columns = height // tall, width // wide
        covered = values.reshape(*self.x.shape, -1)[:, : rows * tall, : columns * wide]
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
        np.multiply(winners.reshape(self.windows.shape), self.pooled_grad, out=self.scatter())


class AveragePool(Pool):
    def forward(self) -> None:
        self.gather().mean(axis=0, out=self.pooled)

    def backward(self) -> None:
        """Every pixel gets an equal share of the gradient."""
        self.scatter()[...] = self.pooled_grad / prod(self.window)


class PoolSpec(Spec):
    def __init__(self, input_shape: Shape, kind: str, is_global: bool = False) -> None:
        (channels, height, width), size = input_shape, prod(input_shape)
        super().__init__(input_shape, (channels,) if is_global else (channels, height // 2, width // 2))
        self.kind, self.is_global = kind, is_global  # the kind is "max" or "average"
        self.cost = LayerCost(kept=size, temporary=size * (1.25 if kind == "max" else 0.25))

    def build(self, x: Tensor, context: Context) -> Layer:
        window = self.input_shape[1:] if self.is_global else (2, 2)
        return (MaxPool if self.kind == "max" else AveragePool)(x, self.output_shape, window)

    def keras(self, export: Export) -> list[Line]:
        name = f"{self.kind.title()}Pooling2D"
        return [Call(f"layers.Global{name}") if self.is_global else Call(f"layers.{name}", 2)]

    def torch(self, export: Export) -> list[Call]:
        name = "MaxPool2d" if self.kind == "max" else "AvgPool2d"
        return [Call(f"nn.Adaptive{name}", 1), Call("nn.Flatten")] if self.is_global else [Call(f"nn.{name}", 2)]
