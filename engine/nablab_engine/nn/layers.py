"""The dense layer, dropout and the residual connection."""

from collections.abc import Sequence

import numpy as np

from nablab_engine.nn.layer import Layer, Parameter, Signal


class Dense(Layer):
    """y = Wᵀx + b, where b is the last row of the weights."""

    def __init__(self, x: Signal, weights: Parameter) -> None:
        super().__init__(x, (weights.value.shape[1],))
        self.weights = weights
        self._by_unit = weights.value.T
        self._without_bias = weights.value[:-1]
        self._grad_by_example = self.y.grad.T
        self._stored_by_example = x.with_ones.flags.f_contiguous and not x.with_ones.flags.c_contiguous

    def forward(self) -> None:
        if self._stored_by_example:  # the same product, in the order that suits that memory
            self.y.value.T[...] = self.x.with_ones.T @ self.weights.value
        else:
            self._by_unit.dot(self.x.with_ones, self.y.value)

    def backward(self) -> None:
        self.x.with_ones.dot(self._grad_by_example, self.weights.grad)
        if self.x.needs_grad:
            self._without_bias.dot(self.y.grad, self.x.grad)


class Dropout(Layer):
    """Zeroes each value with probability `rate` and divides the rest by 1 − rate. Training only."""

    def __init__(self, x: Signal, rate: float, generator: np.random.Generator) -> None:
        super().__init__(x)
        self.rate = rate
        self.generator = generator
        self.boost = self.constant(1 / (1 - rate))
        self.mask = np.empty_like(x.value)

    def forward(self) -> None:
        kept = self.generator.random(self.mask.shape, np.float32) >= self.rate
        np.multiply(kept, self.boost, self.mask)
        np.multiply(self.x.value, self.mask, self.y.value)

    def backward(self) -> None:
        np.multiply(self.y.grad, self.mask, self.x.grad)


class Residual(Layer):
    """y = x + scale × F(x), where F is a chain of layers that starts at x."""

    def __init__(self, branch: Sequence[Layer], scale: float) -> None:
        super().__init__(branch[0].x)
        self.branch = branch
        self.scale = self.constant(scale)

    def forward(self) -> None:
        for layer in self.branch:
            layer.forward()
        np.multiply(self.branch[-1].y.value, self.scale, self.y.value)
        self.y.value += self.x.value

    def backward(self) -> None:
        np.multiply(self.y.grad, self.scale, self.branch[-1].y.grad)
        for layer in reversed(self.branch):
            layer.backward()
        self.x.grad += self.y.grad  # the direct path, which no layer can shrink
