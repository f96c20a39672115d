"""Activations: each function, with its slope directly under it."""

from abc import abstractmethod
from math import pi, sqrt
from typing import ClassVar

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Signal
from nablab_engine.yielding import yield_point


class Activation(Layer):
    """a = f(z), value by value."""

    label: ClassVar[str]
    can_die: ClassVar[bool] = False  # flat, or nearly so, wherever z ≤ 0
    saturates_beyond: ClassVar[float | None] = None  # the |z| where the slope is a tenth of its peak
    extra_arrays: ClassVar[int] = 0  # as large as z, which each forward pass makes and keeps for the slope

    def __init__(self, x: Signal) -> None:
        super().__init__(x)
        self.z, self.a = x.value, self.y.value
        self.one = self.constant(1)
        # np.maximum is three times quicker against an array than against a number.
        self.zeros = np.zeros_like(self.z)

    @abstractmethod
    def slope(self, out: Floats) -> Floats:
        """f′(z) at the last forward pass. It may be written to `out`."""

    def backward(self) -> None:
        grad = self.x.grad
        np.multiply(self.y.grad, self.slope(grad), grad)


class Linear(Activation):
    label = "Linear"

    def forward(self) -> None:
        self.a[...] = self.z

    def slope(self, out: Floats) -> Floats:
        out.fill(1)
        return out


class Sigmoid(Activation):
    label = "Sigmoid"
    saturates_beyond = 3.637

    def forward(self) -> None:
        sigmoid(self.z, self.a, self.one)

    def slope(self, out: Floats) -> Floats:
        """a(1 − a)"""
        return np.multiply(self.a, np.subtract(self.one, self.a, out), out)


class Tanh(Activation):
    label = "Tanh"
    saturates_beyond = 1.818

    def forward(self) -> None:
        np.tanh(self.z, self.a)

    def slope(self, out: Floats) -> Floats:
        """1 − a²"""
        return np.subtract(self.one, np.square(self.a, out), out)


class ReLU(Activation):
    label = "ReLU"
    can_die = True

    def forward(self) -> None:
        np.maximum(self.z, self.zeros, out=self.a)

    def slope(self, out: Floats) -> Floats:
        """1 where the unit is on, else 0"""
        return np.sign(self.a, out)


class LeakyReLU(Activation):
    label = "Leaky ReLU"
    can_die = True
    LEAK = 0.01

    def forward(self) -> None:
        np.maximum(self.z, np.multiply(self.z, self.LEAK, self.a), out=self.a)

    def slope(self, out: Floats) -> Floats:
        """1 where z > 0, else the leak"""
        return np.maximum(np.sign(self.z, out), self.LEAK, out=out)


class ELU(Activation):
    label = "ELU"
    can_die = True

    def forward(self) -> None:
        """z where z > 0, else eᶻ − 1"""
        np.expm1(np.minimum(self.z, self.zeros, out=self.a), self.a)
        np.maximum(self.z, self.a, out=self.a)

    def slope(self, out: Floats) -> Floats:
        """1 where z > 0, else eᶻ"""
        return np.exp(np.minimum(self.z, self.zeros, out=out), out)


class GELU(Activation):
    """The tanh form, written with the identity ½(1 + tanh u) = σ(2u)."""

    label = "GELU"
    can_die = True
    extra_arrays = 2
    C1 = 2 * sqrt(2 / pi)
    C3 = 0.044715 * C1

    def forward(self) -> None:
        """z σ(c₁z + c₃z³)"""
        self.bend = self.C3 * np.minimum(self.z * self.z, 900)  # σ is flat out there, and z² could overflow
        inner = self.z * (self.C1 + self.bend)
        yield_point()
        self.gate = sigmoid(inner, inner, self.one)
        np.multiply(self.z, self.gate, self.a)

    def slope(self, out: Floats) -> Floats:
        """σ + z σ(1 − σ)(c₁ + 3c₃z²)"""
        bell = self.a * (self.one - self.gate)
        yield_point()
        return np.add(self.gate, bell * (self.C1 + 3 * self.bend), out)


class SiLU(Activation):
    label = "SiLU"
    can_die = True
    extra_arrays = 1

    def forward(self) -> None:
        """z σ(z)"""
        self.gate = sigmoid(self.z, np.empty_like(self.z), self.one)
        np.multiply(self.z, self.gate, self.a)

    def slope(self, out: Floats) -> Floats:
        """σ + z σ(1 − σ)"""
        return np.add(self.gate, self.a * (self.one - self.gate), out)


def sigmoid(z: Floats, out: Floats, one: Floats) -> Floats:
    """σ(z) = 1 / (1 + e⁻ᶻ). Where e⁻ᶻ overflows the result is 0, as it should be."""
    np.exp(np.negative(z, out), out)
    return np.divide(one, np.add(out, one, out), out)


ACTIVATIONS: dict[str, type[Activation]] = {
    "relu": ReLU,
    "leaky_relu": LeakyReLU,
    "elu": ELU,
    "gelu": GELU,
    "silu": SiLU,
    "tanh": Tanh,
    "sigmoid": Sigmoid,
    "linear": Linear,
}
