"""Dropout, which should act only in training."""

from math import prod

import numpy as np

from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.source import Call, Line
from nablab_engine.nn.spec import Context, Export, LayerCost, Spec


class Dropout(Layer):
    """It zeroes each value with probability `rate`, and scales the rest up so that the mean stays the same."""

    def __init__(self, x: Tensor, rate: float, random: np.random.Generator) -> None:
        super().__init__(x)
        self.rate, self.random = rate, random
        self.boost = self.constant(1 / (1 - rate))
        self.mask = np.empty_like(x.value)

    def forward(self) -> None:
        kept = self.random.random(self.mask.shape, np.float32) >= self.rate
        np.multiply(kept, self.boost, out=self.mask)  # mask = 1 / (1 − rate) where kept, else 0
        np.multiply(self.x.value, self.mask, out=self.y.value)  # y = x × mask

    def backward(self) -> None:
        np.multiply(self.y.grad, self.mask, out=self.x.grad)  # ∂L/∂x = ∂L/∂y × mask


class DropoutSpec(Spec):
    is_random = True

    def __init__(self, input_shape: Shape, rate: float, stays_on: bool = False) -> None:
        """With `stays_on` it acts in evaluation too, which is a fault that a learner can try."""
        super().__init__(input_shape)
        self.stays_on = stays_on
        self.rate, self.cost = rate, LayerCost(kept=prod(input_shape), temporary=2 * prod(input_shape))

    def build(self, x: Tensor, context: Context) -> Layer | None:
        is_on = context.training or self.stays_on
        return Dropout(x, self.rate, context.random) if is_on and context.random else None

    def keras(self, export: Export) -> list[Line]:
        return [Call("layers.Dropout", self.rate)]

    def torch(self, export: Export) -> list[Call]:
        return [Call("nn.Dropout", self.rate)]
