"""What flows through a network, and what every layer has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import prod
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from nablab_engine.arrays import Floats


class Signal:
    """The values between two layers, and the loss's gradient with respect to them.

    Both have a row for each feature and a column for each example. Images are flattened in the
    order of `shape`: channel, row, column. These two arrays are made once and written over at every
    step. Many layers also allocate temporary ones: see `buffers.floats_per_example`.
    """

    needs_grad = True

    def __init__(
        self, shape: tuple[int, ...], batch: int, dtype: DTypeLike, order: Literal["C", "F"] = "C"
    ) -> None:
        self.shape = shape
        # A last row of ones turns a bias into one more weight, and w·x + b into one product.
        self.with_ones: Floats = np.empty((prod(shape) + 1, batch), dtype, order)
        self.with_ones[-1] = 1
        self.value: Floats = self.with_ones[:-1]
        self.grad: Floats = np.empty_like(self.value)

    def like(self, shape: tuple[int, ...] | None = None) -> "Signal":
        """A new signal for the same batch, of this or another shape."""
        return Signal(shape or self.shape, self.value.shape[1], self.value.dtype)

    def images(self, values: Floats) -> Floats:
        """A view of this signal's values or gradient by (channel, row, column, example)."""
        return values.reshape(*self.shape, -1)


@dataclass(frozen=True)
class Parameter:
    """One layer's view of the network's flat vectors of weights and of gradients."""

    value: Floats
    grad: Floats


class Layer(ABC):
    """A step from signal x to signal y."""

    def __init__(self, x: Signal, shape: tuple[int, ...] | None = None) -> None:
        self.x = x
        self.y = x.like(shape)

    @abstractmethod
    def forward(self) -> None:
        """Compute y.value from x.value."""

    @abstractmethod
    def backward(self) -> None:
        """Compute x.grad, and the gradient of any weights, from y.grad."""

    def constant(self, number: float) -> Floats:
        """NumPy converts a Python number at every use, which takes as long as a small layer's work."""
        return np.array(number, self.x.value.dtype)
