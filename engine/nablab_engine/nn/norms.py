"""Batch norm and layer norm: the same rule, along different axes."""

from abc import abstractmethod

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Parameter, Signal

EPSILON = 1e-5
MOMENTUM = 0.1  # the newest batch's share of the running statistics, as in PyTorch


class Norm(Layer):
    """y = γ x̂ + β, where x̂ = (x − mean) / √(variance + ε), with one γ and one β per unit or channel."""

    measured = True  # whether the mean and variance are this batch's own

    def __init__(self, x: Signal, parameters: Parameter) -> None:
        super().__init__(x)
        self.gamma, self.beta = parameters.value[:, :, None]
        self.gamma_grad, self.beta_grad = parameters.grad
        self.normal = np.empty_like(x.value)
        self.epsilon = self.constant(EPSILON)
        self.ones = np.ones(x.value.size // len(self.gamma), x.value.dtype)  # a product with these is a quick sum

    def _by_channel(self, values: Floats) -> Floats:
        return values.reshape(len(self.gamma), -1)

    def _grouped(self, values: Floats) -> Floats:
        """A view that `_mean` can take."""
        return values

    @abstractmethod
    def _mean(self, values: Floats) -> Floats: ...

    def _centre(self, x: Floats, out: Floats) -> Floats:
        """Write x − mean to `out`, and return the variance."""
        self.mean = self._mean(x)
        np.subtract(x, self.mean, out)
        return self._mean(out * out)

    def forward(self) -> None:
        normal = self._grouped(self.normal)
        self.spread = np.sqrt(self._centre(self._grouped(self.x.value), normal) + self.epsilon)
        normal /= self.spread
        y = np.multiply(self._by_channel(self.normal), self.gamma, self._by_channel(self.y.value))
        y += self.beta

    def backward(self) -> None:
        arriving = self._by_channel(self.y.grad)
        (arriving * self._by_channel(self.normal)).dot(self.ones, self.gamma_grad)
        arriving.dot(self.ones, self.beta_grad)
        if not self.x.needs_grad:
            return
        np.multiply(arriving, self.gamma, self._by_channel(self.x.grad))
        grad, normal = self._grouped(self.x.grad), self._grouped(self.normal)
        if self.measured:  # each x also moved the mean and the variance
            through_variance = normal * self._mean(grad * normal)
            grad -= self._mean(grad)
            grad -= through_variance
        grad /= self.spread


class LayerNorm(Norm):
    """Statistics of each example, over all of the layer's values."""

    def __init__(self, x: Signal, parameters: Parameter) -> None:
        super().__init__(x, parameters)
        self.shares = np.full(len(x.value), 1 / len(x.value), x.value.dtype)

    def _mean(self, values: Floats) -> Floats:
        return self.shares.dot(values)


class BatchNorm(Norm):
    """Statistics of each unit, over the batch. Evaluation uses their running averages instead."""

    def __init__(self, x: Signal, parameters: Parameter, running: Floats, training: bool) -> None:
        super().__init__(x, parameters)
        self.running_mean, self.running_variance = running[:, :, None]
        count = len(self.ones)
        # An epoch's last batch may hold one example, which has no spread of its own.
        self.measured = training and count > 1
        self.shares = self.ones[:, None] / count
        self.momentum, self.unbias = self.constant(MOMENTUM), self.constant(count / max(count - 1, 1))

    def _grouped(self, values: Floats) -> Floats:
        return self._by_channel(values)

    def _mean(self, values: Floats) -> Floats:
        return values.dot(self.shares)

    def _centre(self, x: Floats, out: Floats) -> Floats:
        if not self.measured:
            np.subtract(x, self.running_mean, out)
            return self.running_variance
        variance = super()._centre(x, out)
        self.running_mean += self.momentum * (self.mean - self.running_mean)
        self.running_variance += self.momentum * (self.unbias * variance - self.running_variance)
        return variance
