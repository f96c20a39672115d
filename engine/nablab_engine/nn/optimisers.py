"""Optimisers turn the gradient g into the step that is subtracted from the weights.

Each works in place on one flat vector, and follows its paper as PyTorch does. The microscope shows the
equations that stand beside the lines of `step`, and the tests check them against what those lines compute.
"""

from abc import ABC, abstractmethod
from math import sqrt
from typing import ClassVar

import numpy as np

from nablab_engine.arrays import Floats


class Optimiser(ABC):
    label: ClassVar[str]
    moment_names: ClassVar[tuple[str, ...]] = ()  # what it remembers about each weight
    uses: ClassVar[tuple[str, ...]] = ()  # the names of its hyperparameters
    usual_rate: ClassVar[float] = 0.01  # this suits most small networks, so the doctor starts looking there
    rescales: ClassVar[bool] = False  # whether it divides by the gradient's size

    momentum: float
    rho: float
    beta1: float
    beta2: float
    epsilon: float

    def __init__(self, moments: Floats, **hyperparameters: float) -> None:
        """The moments belong to the run's state, and the optimiser updates them there."""
        vars(self).update(hyperparameters)
        self.moments = tuple(moments)
        self.out = np.empty(moments.shape[1], moments.dtype)
        self._number = np.empty((), moments.dtype)

    @abstractmethod
    def step(self, g: Floats, rate: float, t: int) -> Floats:
        """Compute the step of update t, counted from 1, in `self.out`."""

    def number(self, value: float) -> Floats:
        """Hold a number for one use. NumPy takes as long to convert a Python number as to do a small sum."""
        self._number[()] = value
        return self._number

    def average(self, old: Floats, new: Floats, keep: float) -> None:
        """old ← keep × old + (1 − keep) × new"""
        old *= self.number(keep)
        old += np.multiply(self.number(1 - keep), new, out=self.out)

    def over_root(self, rate: float, top: Floats, squares: Floats, epsilon: float) -> Floats:
        """rate × top / (√squares + ε)"""
        out = np.sqrt(squares, out=self.out)
        out += self.number(epsilon)
        np.divide(top, out, out=out)
        out *= self.number(rate)
        return out


class SGD(Optimiser):
    label = "SGD"
    usual_rate = 0.1

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        return np.multiply(self.number(rate), g, out=self.out)  # step ← rate × g


class Momentum(Optimiser):
    """Keras puts the rate inside v, which differs once the rate changes."""

    label = "Momentum"
    moment_names = ("v",)
    uses = ("momentum",)
    usual_rate = 0.03

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        (v,) = self.moments
        np.add(np.multiply(self.momentum, v, out=v), g, out=v)  # v ← β × v + g
        return np.multiply(self.number(rate), v, out=self.out)  # step ← rate × v


class Nesterov(Momentum):
    """This is momentum that looks one step ahead."""

    label = "Nesterov"

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        (v,) = self.moments
        np.add(np.multiply(self.momentum, v, out=v), g, out=v)  # v ← β × v + g
        ahead = np.add(g, np.multiply(self.momentum, v, out=self.out), out=self.out)
        return np.multiply(self.number(rate), ahead, out=self.out)  # step ← rate × (g + β × v)


class Adagrad(Optimiser):
    """PyTorch's default ε here is 1e-10."""

    label = "Adagrad"
    moment_names = ("s",)
    uses = ("epsilon",)
    usual_rate = 0.1
    rescales = True

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        (s,) = self.moments
        s += np.square(g, out=self.out)  # s ← s + g²
        return self.over_root(rate, g, s, self.epsilon)  # step ← rate × g / (√s + ε)


class RMSProp(Optimiser):
    """Keras puts ε under the root."""

    label = "RMSProp"
    moment_names = ("s",)
    uses = ("rho", "epsilon")
    usual_rate = 0.003
    rescales = True

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        (s,) = self.moments
        self.average(s, np.square(g, out=self.out), self.rho)  # s ← ρ × s + (1 − ρ) × g²
        return self.over_root(rate, g, s, self.epsilon)  # step ← rate × g / (√s + ε)


class Adam(Optimiser):
    """m and v average the gradient and its square. They start at zero, and m̂ and v̂ correct for that."""

    label = "Adam"
    moment_names = ("m", "v")
    uses: ClassVar[tuple[str, ...]] = ("beta1", "beta2", "epsilon")
    rescales = True

    def step(self, g: Floats, rate: float, t: int) -> Floats:
        m, v = self.moments
        self.average(m, g, self.beta1)  # m ← β₁ × m + (1 − β₁) × g
        self.average(v, np.square(g, out=self.out), self.beta2)  # v ← β₂ × v + (1 − β₂) × g²
        m_share = 1 - self.beta1**t  # m̂ ← m / (1 − β₁^t)
        v_share = 1 - self.beta2**t  # v̂ ← v / (1 − β₂^t)
        # Every weight has the same two divisors. As the paper suggests, they go into the rate and ε instead.
        rate, epsilon = rate * sqrt(v_share) / m_share, self.epsilon * sqrt(v_share)
        return self.over_root(rate, m, v, epsilon)  # step ← rate × m̂ / (√v̂ + ε)


class AdamW(Adam):
    """This is Adam with decoupled weight decay, which `weight_decay` gives to every optimiser here."""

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
