"""Batch norm and layer norm. They follow the same rule, and take their averages along different axes."""

from abc import abstractmethod
from math import prod

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.source import Call, Line
from nablab_engine.nn.spec import Array, Context, Export, LayerCost, Spec

EPSILON = 1e-5
MOMENTUM = 0.1  # the newest batch's share of the running statistics, as in PyTorch


class Norm(Layer):
    """y = γ x̂ + β, where x̂ = (x − μ) / √(σ² + ε). Each unit or channel has one γ and one β."""

    measured = True  # whether μ and σ² are measured on this batch
    grouped: Shape  # the shape in which `average` takes its values

    def __init__(self, x: Tensor, context: Context) -> None:
        super().__init__(x)
        (gamma, self.gamma_grad), (beta, self.beta_grad) = context.parameters.values()
        self.gamma, self.beta, self.by_unit = gamma[:, None], beta[:, None], (len(gamma), -1)
        self.x_hat = np.empty_like(x.value).reshape(self.by_unit)
        self.ones = np.ones_like(self.x_hat[0])  # a product with these is a quick sum
        self.epsilon = self.constant(EPSILON)

    @abstractmethod
    def average(self, values: Floats) -> Floats: ...

    def forward(self) -> None:
        x, x_hat = self.x.value.reshape(self.grouped), self.x_hat.reshape(self.grouped)
        if self.measured:
            self.mean = self.average(x)  # μ = mean(x)
        centred = np.subtract(x, self.mean, out=x_hat)
        if self.measured:
            self.variance = self.average(centred * centred)  # σ² = mean((x − μ)²)
        self.spread = np.sqrt(self.variance + self.epsilon)
        np.divide(centred, self.spread, out=x_hat)  # x̂ = (x − μ) / √(σ² + ε)
        y = np.multiply(self.gamma, self.x_hat, out=self.y.value.reshape(self.by_unit))
        y += self.beta  # y = γ x̂ + β

    def backward(self) -> None:
        y_grad = self.y.grad.reshape(self.by_unit)
        (y_grad * self.x_hat).dot(self.ones, out=self.gamma_grad)  # ∂L/∂γ = Σ ∂L/∂y × x̂
        y_grad.dot(self.ones, out=self.beta_grad)  # ∂L/∂β = Σ ∂L/∂y
        if not self.x.needs_grad:
            return
        np.multiply(self.gamma, y_grad, out=self.x.grad.reshape(self.by_unit))  # g = ∂L/∂x̂ = γ ∂L/∂y
        g, x_hat = self.x.grad.reshape(self.grouped), self.x_hat.reshape(self.grouped)
        if self.measured:  # each x also moved μ and σ²
            through_variance = x_hat * self.average(g * x_hat)
            g -= self.average(g)
            g -= through_variance
        g /= self.spread  # ∂L/∂x = (g − mean(g) − x̂ mean(g x̂)) / √(σ² + ε)


class BatchNorm(Norm):
    """It averages each unit over the batch. In evaluation it uses running averages of μ and σ² instead."""

    def __init__(self, x: Tensor, context: Context, momentum: float, always_measures: bool) -> None:
        super().__init__(x, context)
        self.running_mean, self.running_variance = (array[:, None] for array in context.statistics.values())
        self.mean, self.variance = self.running_mean, self.running_variance
        count = len(self.ones)
        # An epoch's last batch may hold one example, which has no variance of its own.
        self.measured = (context.training or always_measures) and count > 1
        self.remembers = context.training and self.measured  # evaluating never alters the state
        self.grouped, self.shares = self.by_unit, self.ones[:, None] / count
        self.momentum, self.unbias = self.constant(momentum), self.constant(count / max(count - 1, 1))

    def average(self, values: Floats) -> Floats:
        return values.dot(self.shares)

    def forward(self) -> None:
        super().forward()
        if self.remembers:
            self.running_mean += self.momentum * (self.mean - self.running_mean)
            self.running_variance += self.momentum * (self.unbias * self.variance - self.running_variance)


class LayerNorm(Norm):
    """It averages each example over all of the layer's values."""

    def __init__(self, x: Tensor, context: Context) -> None:
        super().__init__(x, context)
        self.grouped, self.shares = x.value.shape, np.full(len(x.value), 1 / len(x.value), x.value.dtype)

    def average(self, values: Floats) -> Floats:
        return self.shares.dot(values)


class NormSpec(Spec):
    def __init__(self, input_shape: Shape) -> None:
        super().__init__(input_shape)
        units, size = input_shape[:1], prod(input_shape)
        self.parameters = {"weight": Array(units, start=1), "bias": Array(units, start=0)}  # γ and β
        # Layer norm does not use these, but saved runs hold them for both kinds.
        self.statistics = {"running_mean": Array(units, start=0), "running_var": Array(units, start=1)}
        self.cost = LayerCost(kept=size + 2 * prod(input_shape[1:]), temporary=2 * size)


class BatchNormSpec(NormSpec):
    def __init__(self, input_shape: Shape, momentum: float = MOMENTUM, always_measures: bool = False) -> None:
        """With `always_measures` it measures each batch in evaluation too, which is a fault to try."""
        super().__init__(input_shape)
        self.momentum, self.always_measures = momentum, always_measures

    def build(self, x: Tensor, context: Context) -> Layer:
        return BatchNorm(x, context, self.momentum, self.always_measures)

    def keras(self, export: Export) -> list[Line]:
        kept = round(1 - self.momentum, 12)  # Keras's momentum is the share of the old statistics
        return [Call("layers.BatchNormalization", momentum=kept, epsilon=EPSILON).holding(**export.arrays)]

    def torch(self, export: Export) -> list[Call]:
        units, *pixels = self.input_shape
        norm = Call(f"nn.BatchNorm{len(pixels) or 1}d", units, eps=EPSILON, momentum=self.momentum)
        return [norm.holding(**export.arrays)]


class LayerNormSpec(NormSpec):
    """With one γ and β for each channel of an image, the frameworks call it a group norm with one group."""

    def build(self, x: Tensor, context: Context) -> Layer:
        return LayerNorm(x, context)

    def keras(self, export: Export) -> list[Line]:
        name, groups = ("Group", 1) if self.input_shape[1:] else ("Layer", None)
        return [self._holding(Call(f"layers.{name}Normalization", groups=groups, epsilon=EPSILON), export)]

    def torch(self, export: Export) -> list[Call]:
        name, groups = ("Group", [1]) if self.input_shape[1:] else ("Layer", [])
        return [self._holding(Call(f"nn.{name}Norm", *groups, self.input_shape[0], eps=EPSILON), export)]

    def _holding(self, call: Call, export: Export) -> Call:
        return call.holding(**{name: export.arrays[name] for name in self.parameters})
