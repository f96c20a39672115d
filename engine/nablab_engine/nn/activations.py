"""Activation functions. Each has its slope directly under it."""

from abc import abstractmethod
from math import pi, prod, sqrt
from typing import ClassVar

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.source import Call, Line, counterpart
from nablab_engine.nn.spec import Context, Export, LayerCost, Spec
from nablab_engine.yielding import yield_point


class Activation(Layer):
    """a = f(z), value by value."""

    label: ClassVar[str]
    can_die: ClassVar[bool] = False  # whether it is flat, or nearly so, wherever z ≤ 0
    saturates_beyond: ClassVar[float | None] = None  # the |z| where the slope is a tenth of its peak
    extra_arrays: ClassVar[int] = 0  # how many arrays of the size of z it keeps for the slope

    def __init__(self, x: Tensor) -> None:
        super().__init__(x)
        self.z, self.a = x.value, self.y.value
        self.one = self.constant(1)
        # np.maximum is three times quicker against an array than against a number.
        self.zeros = np.zeros(self.z.shape, self.z.dtype)

    @abstractmethod
    def slope(self, out: Floats) -> Floats:
        """Compute f′(z) for the last forward pass, in `out`."""

    def backward(self) -> None:
        grad = self.x.grad
        np.multiply(self.y.grad, self.slope(out=grad), out=grad)  # ∂L/∂z = ∂L/∂a × f′(z)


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
        sigmoid(self.z, self.one, out=self.a)

    def slope(self, out: Floats) -> Floats:
        """a(1 − a)"""
        return np.multiply(self.a, np.subtract(self.one, self.a, out=out), out=out)


class Tanh(Activation):
    label = "Tanh"
    saturates_beyond = 1.818

    def forward(self) -> None:
        np.tanh(self.z, out=self.a)

    def slope(self, out: Floats) -> Floats:
        """1 − a²"""
        return np.subtract(self.one, np.square(self.a, out=out), out=out)


class ReLU(Activation):
    label = "ReLU"
    can_die = True

    def forward(self) -> None:
        np.maximum(self.z, self.zeros, out=self.a)

    def slope(self, out: Floats) -> Floats:
        """1 where the unit is on, else 0"""
        return np.sign(self.a, out=out)


class LeakyReLU(Activation):
    label = "Leaky ReLU"
    can_die = True
    LEAK = 0.01

    def forward(self) -> None:
        np.maximum(self.z, np.multiply(self.z, self.LEAK, out=self.a), out=self.a)

    def slope(self, out: Floats) -> Floats:
        """1 where z > 0, else the leak"""
        return np.maximum(np.sign(self.z, out=out), self.LEAK, out=out)


class ELU(Activation):
    label = "ELU"
    can_die = True

    def forward(self) -> None:
        """z where z > 0, else eᶻ − 1"""
        np.expm1(np.minimum(self.z, self.zeros, out=self.a), out=self.a)
        np.maximum(self.z, self.a, out=self.a)

    def slope(self, out: Floats) -> Floats:
        """1 where z > 0, else eᶻ"""
        return np.exp(np.minimum(self.z, self.zeros, out=out), out=out)


class GELU(Activation):
    """This is the tanh form, written with the identity ½(1 + tanh u) = σ(2u)."""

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
        self.gate = sigmoid(inner, self.one, out=inner)
        np.multiply(self.z, self.gate, out=self.a)

    def slope(self, out: Floats) -> Floats:
        """σ + z σ(1 − σ)(c₁ + 3c₃z²)"""
        bell = self.a * (self.one - self.gate)
        yield_point()
        return np.add(self.gate, bell * (self.C1 + 3 * self.bend), out=out)


class SiLU(Activation):
    label = "SiLU"
    can_die = True
    extra_arrays = 1

    def forward(self) -> None:
        """z σ(z)"""
        self.gate = sigmoid(self.z, self.one, out=np.empty_like(self.z))
        np.multiply(self.z, self.gate, out=self.a)

    def slope(self, out: Floats) -> Floats:
        """σ + z σ(1 − σ)"""
        return np.add(self.gate, self.a * (self.one - self.gate), out=out)


def sigmoid(z: Floats, one: Floats, out: Floats) -> Floats:
    """σ(z) = 1 / (1 + e⁻ᶻ). Where e⁻ᶻ overflows the result is 0, as it should be."""
    np.exp(np.negative(z, out=out), out=out)
    return np.divide(one, np.add(one, out, out=out), out=out)


def applied(kind: type[Activation], z: Floats) -> Activation:
    """Return an activation that has just made its forward pass over a matrix of sums."""
    x = Tensor(z.shape[:1], z.shape[1], z.dtype)
    x.value[...] = z
    activation = kind(x)
    activation.forward()
    return activation


class ActivationSpec(Spec):
    def __init__(self, input_shape: Shape, name: str) -> None:
        super().__init__(input_shape)
        self.name, self.kind = name, ACTIVATIONS[name]
        size, extra = prod(input_shape), self.kind.extra_arrays
        self.cost = LayerCost(kept=(1 + extra) * size, temporary=3 * size if extra else 0)

    def build(self, x: Tensor, context: Context) -> Layer:
        return self.kind(x)

    def keras(self, export: Export) -> list[Line]:
        return counterpart(IN_KERAS, self.name, "Keras")

    def torch(self, export: Export) -> list[Call]:
        return [counterpart(IN_TORCH, self.name, "PyTorch")]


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
IN_KERAS: dict[str, list[Line]] = {
    **{name: [Call("layers.Activation", f'"{name}"')] for name in ("relu", "elu", "silu", "tanh", "sigmoid")},
    "leaky_relu": [Call("layers.LeakyReLU", negative_slope=LeakyReLU.LEAK)],
    "gelu": ["x = keras.activations.gelu(x, approximate=True)"],  # only the function can be told which form to use
    "linear": [],
}
IN_TORCH = {
    **{name: Call(f"nn.{ACTIVATIONS[name].label}") for name in ("relu", "silu", "tanh", "sigmoid")},
    "leaky_relu": Call("nn.LeakyReLU", negative_slope=LeakyReLU.LEAK),
    "elu": Call("nn.ELU", alpha=1.0),
    "gelu": Call("nn.GELU", approximate='"tanh"'),
    "linear": Call("nn.Identity"),
}
