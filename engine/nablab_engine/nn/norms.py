"""Batch norm and layer norm: the same rule, along different axes."""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Parameter, Signal

EPSILON = 1e-5
MOMENTUM = 0.1  # the newest batch's share of the running statistics, as in PyTorch


class Norm(Layer):
    """y = γ x̂ + β, where x̂ = (x − mean) / √(variance + ε), with one γ and one β per unit or channel."""

    axis: int  # the statistics run along this axis of `_across`

    def __init__(self, x: Signal, parameters: Parameter) -> None:
        super().__init__(x)
        self.gamma, self.beta = parameters.value[:, :, None]
        self.gamma_grad, self.beta_grad = parameters.grad
        self.normal = np.empty_like(x.value)
        self.measured = True  # whether the mean and variance are this batch's own

    def _by_channel(self, values: Floats) -> Floats:
        return values.reshape(len(self.gamma), -1)

    def _across(self, values: Floats) -> Floats:
        return values

    def _mean(self, values: Floats) -> Floats:
        return np.add.reduce(values, self.axis, keepdims=True) / values.shape[self.axis]

    def _centre(self, x: Floats, out: Floats) -> Floats:
        """Write x − mean to `out`, and return the variance."""
        self.mean = self._mean(x)
        return self._mean(np.square(np.subtract(x, self.mean, out)))

    def forward(self) -> None:
        normal = self._across(self.normal)
        self.spread = np.sqrt(self._centre(self._across(self.x.value), normal) + EPSILON)
        normal /= self.spread
        y = np.multiply(self._by_channel(self.normal), self.gamma, self._by_channel(self.y.value))
        y += self.beta

    def backward(self) -> None:
        arriving = self._by_channel(self.y.grad)
        np.vecdot(arriving, self._by_channel(self.normal), out=self.gamma_grad)
        np.add.reduce(arriving, 1, out=self.beta_grad)
        np.multiply(arriving, self.gamma, self._by_channel(self.x.grad))
        grad, normal = self._across(self.x.grad), self._across(self.normal)
        if self.measured:  # each x also moved the mean and the variance
            grad -= self._mean(grad) + normal * self._mean(grad * normal)
        grad /= self.spread


class LayerNorm(Norm):
    """Statistics of each example, over all of the layer's values."""

    axis = 0


class BatchNorm(Norm):
    """Statistics of each unit, over the batch. Evaluation uses their running averages instead."""

    axis = 1

    def __init__(self, x: Signal, parameters: Parameter, running: Floats, training: bool) -> None:
        super().__init__(x, parameters)
        self.running_mean, self.running_variance = running[:, :, None]
        self.count = x.value.size // len(self.gamma)
        # An epoch's last batch may hold one example, which has no spread of its own.
        self.measured = training and self.count > 1

    def _across(self, values: Floats) -> Floats:
        return self._by_channel(values)

    def _centre(self, x: Floats, out: Floats) -> Floats:
        if not self.measured:
            np.subtract(x, self.running_mean, out)
            return self.running_variance
        variance = super()._centre(x, out)
        unbiased = variance * (self.count / (self.count - 1))
        self.running_mean += MOMENTUM * (self.mean - self.running_mean)
        self.running_variance += MOMENTUM * (unbiased - self.running_variance)
        return variance
