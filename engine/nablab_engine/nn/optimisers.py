"""Optimisers: from the gradient g to the step that is subtracted from the weights.

All work on one flat vector and follow PyTorch's formulas. Their memory, the moments, belongs to the
run's state; they only write to it. Each states its `rules`, which the page shows with numbers put in.
"""

from abc import ABC, abstractmethod
from math import sqrt
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from nablab_engine.arrays import Floats

if TYPE_CHECKING:
    from nablab_engine.recipe import Train

# The setting that each symbol of an update's rules stands for.
SYMBOLS = {"β": "momentum", "ρ": "rho", "β₁": "beta1", "β₂": "beta2", "ε": "epsilon"}
SYMBOLS |= {"λ₁": "l1", "λ₂": "l2", "decay": "weight_decay", "limit": "clip_norm"}


class Optimiser(ABC):
    label: ClassVar[str]
    rules: ClassVar[tuple[tuple[str, str], ...]]  # what each symbol becomes, in order
    moment_names: ClassVar[tuple[str, ...]] = ()
    uses: ClassVar[tuple[str, ...]] = ()  # its own settings
    usual_rate: ClassVar[float] = 0.01  # suits most small networks; the doctor starts looking there
    rescales: ClassVar[bool] = False  # whether it divides by the gradient's size, which undoes that size

    def __init__(self, settings: "Train", moments: Floats) -> None:
        self.settings = settings
        self.moments = tuple(moments)
        self.out = np.empty(moments.shape[1], moments.dtype)

    @abstractmethod
    def step(self, g: Floats, rate: float, t: int) -> Floats:
        """The step of this optimiser's t-th update, counted from 1. It is written to `self.out`."""

    def derived(self, moments: Floats, t: int) -> dict[str, float]:
        """For one weight, any symbols of the rules that are neither moments nor the step."""
        return {}

    def blend(self, average: Floats, newest: Floats, keep: float) -> None:
        """average ← keep × average + (1 − keep) × newest"""
        average *= keep
        average += np.multiply(newest, 1 - keep, self.out)

    def over_root(self, top: Floats, squares: Floats, rate: float, epsilon: float) -> Floats:
        """rate × top / (√squares + ε)"""
        out = np.sqrt(squares, self.out)
        out += epsilon
        np.divide(top, out, out)
        out *= rate
        return out


class SGD(Optimiser):
    label = "SGD"
    rules = (("step", "rate × g"),)
    usual_rate = 0.1

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        return np.multiply(g, rate, self.out)


class Momentum(Optimiser):
    """Keras puts the rate inside v, which differs once the rate changes."""

    label = "Momentum"
    rules = (("v", "β × v + g"), ("step", "rate × v"))
    moment_names = ("v",)
    uses = ("momentum",)
    usual_rate = 0.03

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        (v,) = self.moments
        v *= self.settings.momentum
        v += g
        return np.multiply(v, rate, self.out)


class Nesterov(Optimiser):
    """Momentum that looks one step ahead."""

    label = "Nesterov"
    rules = (("v", "β × v + g"), ("step", "rate × (g + β × v)"))
    moment_names = ("v",)
    uses = ("momentum",)
    usual_rate = 0.03

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        (v,) = self.moments
        v *= self.settings.momentum
        v += g
        ahead = np.multiply(v, self.settings.momentum, self.out)
        ahead += g
        return np.multiply(ahead, rate, self.out)


class Adagrad(Optimiser):
    """PyTorch's default ε here is 1e-10."""

    label = "Adagrad"
    rules = (("s", "s + g²"), ("step", "rate × g / (√s + ε)"))
    moment_names = ("s",)
    uses = ("epsilon",)
    usual_rate = 0.1
    rescales = True

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        (s,) = self.moments
        s += np.square(g, self.out)
        return self.over_root(g, s, rate, self.settings.epsilon)


class RMSProp(Optimiser):
    """Keras puts ε under the root."""

    label = "RMSProp"
    rules = (("s", "ρ × s + (1 − ρ) × g²"), ("step", "rate × g / (√s + ε)"))
    moment_names = ("s",)
    uses = ("rho", "epsilon")
    usual_rate = 0.003
    rescales = True

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        (s,) = self.moments
        self.blend(s, np.square(g, self.out), self.settings.rho)
        return self.over_root(g, s, rate, self.settings.epsilon)


class Adam(Optimiser):
    """Averages of the gradient and of its square. m̂ and v̂ make up for m and v starting at zero."""

    label = "Adam"
    rules = (
        ("m", "β₁ × m + (1 − β₁) × g"),
        ("v", "β₂ × v + (1 − β₂) × g²"),
        ("m̂", "m / (1 − β₁^t)"),
        ("v̂", "v / (1 − β₂^t)"),
        ("step", "rate × m̂ / (√v̂ + ε)"),
    )
    moment_names = ("m", "v")
    uses: ClassVar[tuple[str, ...]] = ("beta1", "beta2", "epsilon")
    rescales = True

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        m, v = self.moments
        beta1, beta2 = self.settings.beta1, self.settings.beta2
        self.blend(m, g, beta1)
        self.blend(v, np.square(g, self.out), beta2)
        # Correcting the rate and ε gives the same step as correcting every m and v.
        root = sqrt(1 - beta2**t)
        return self.over_root(m, v, rate * root / (1 - beta1**t), self.settings.epsilon * root)

    def derived(self, moments: Floats, t: int) -> dict[str, float]:
        m, v = moments.tolist()
        return {"m̂": m / (1 - self.settings.beta1**t), "v̂": v / (1 - self.settings.beta2**t)}


class AdamW(Adam):
    """Adam with decoupled weight decay, which `weight_decay` gives to every optimiser here."""

    label = "AdamW"
    uses = (*Adam.uses, "weight_decay")


OPTIMISERS: dict[str, type[Optimiser]] = {
    "sgd": SGD,
    "momentum": Momentum,
    "nesterov": Nesterov,
    "adagrad": Adagrad,
    "rmsprop": RMSProp,
    "adam": Adam,
    "adamw": AdamW,
}
