"""What flows through a network, and the two passes that every layer has."""

from abc import ABC, abstractmethod
from copy import copy
from math import prod
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from nablab_engine.arrays import Booleans, Floats
from nablab_engine.errors import InputError

Shape = tuple[int, ...]  # of one example: (units,), or (channels, height, width) for an image
Order = Literal["C", "F"]


class Tensor:
    """The values between two layers, and the loss's gradient with respect to them.

    Both arrays have a row for each feature, in the order of `shape`, and a column for each example.
    A sequence has a column for each of its positions, so a layer that treats every column alike needs
    to know nothing of sequences. The arrays are made once, and every step writes over them.
    """

    needs_grad = True
    real: Booleans | None = None  # for sequences, it is (examples, positions), and false where there is padding

    def __init__(self, shape: Shape, batch: int, dtype: DTypeLike, order: Order = "C") -> None:
        self.shape = shape
        # A last row of ones turns a bias into one more weight, so that Wᵀx + b is one product.
        self.with_ones: Floats = np.empty((prod(shape) + 1, batch), dtype, order)
        self.with_ones[-1] = 1
        self.value: Floats = self.with_ones[:-1]
        self.grad: Floats = np.empty_like(self.value)
        self.reader_grads: list[Floats] = []

    def read(self) -> "Tensor":
        """Return this tensor for one more reader. Readers share the values, but each writes its own gradient."""
        reader = self
        if self.reader_grads:
            reader = copy(self)
            reader.grad = np.empty_like(self.grad)
        self.reader_grads.append(reader.grad)
        return reader

    def by_position(self, array: Floats) -> Floats:
        """View a sequence's values or gradients by (feature, example, position)."""
        assert self.real is not None
        return array.reshape(-1, *self.real.shape)

    def without_padding(self, array: Floats) -> Floats:
        return array if self.real is None or self.real.all() else array.compress(self.real.ravel(), axis=1)

    def add_gradients(self) -> None:
        """A value that has several readers affects the loss through each, so its gradient is the sum of theirs."""
        for grad in self.reader_grads[1:]:
            self.grad += grad


class Layer(ABC):
    """A function from tensor x to tensor y, with buffers for one size of batch."""

    def __init__(self, x: Tensor, output_shape: Shape | None = None, columns: int | None = None) -> None:
        """Unless `columns` is given, y has the same examples and positions as x."""
        self.x = x.read()
        self.y = Tensor(output_shape or x.shape, columns or x.value.shape[1], x.value.dtype)
        self.y.real = None if columns else x.real

    @abstractmethod
    def forward(self) -> None:
        """Compute y.value from x.value."""

    @abstractmethod
    def backward(self) -> None:
        """Compute all of x.grad, and the gradient of any parameters, from y.grad."""

    def multiplied_by(self, row: int) -> Floats:
        """Return the inputs that one row of the weights multiplied, for one example. Row −1 is the biases."""
        raise InputError(f"a weight cannot be followed through a layer of the kind {type(self).__name__}")

    def constant(self, number: float) -> Floats:
        """NumPy converts a Python number at every use, which takes as long as a small layer's work."""
        return np.array(number, self.x.value.dtype)
