"""Loss functions. Each has its gradient directly under its value.

Both take the last layer's sums z and the targets y, with a column for each example.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.heads import Head, clipped


class Loss(ABC):
    label: ClassVar[str]
    power: ClassVar[int] = 2  # doubling the target's units multiplies the loss by 2 to this power

    def __init__(self, head: Head) -> None:
        self.head = head

    @abstractmethod
    def value(self, z: Floats, y: Floats) -> Floats:
        """The loss of each example."""

    @abstractmethod
    def gradient(self, z: Floats, y: Floats, out: Floats) -> Floats:
        """The gradient of each example's loss with respect to its z. It may be written to `out`."""

    def best_guess(self, y: Floats, weights: Floats) -> Floats:
        """The one prediction that suits all these targets best."""
        return np.average(y, axis=1, weights=weights, keepdims=True)


class CrossEntropy(Loss):
    """−log of the chance given to the right class. It is computed from z, since p may round to 0."""

    label = "Cross-entropy"

    def value(self, z: Floats, y: Floats) -> Floats:
        if len(z) == 1:
            against = z[0] * (1 - 2 * y[0])  # the logit of the wrong class
            return np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against)))
        shifted = z - z.max(axis=0)
        return np.log(add_rows(np.exp(shifted))) - add_rows(shifted * y)

    def gradient(self, z: Floats, y: Floats, out: Floats) -> Floats:
        """p − y: the head's slope cancels, so a confident mistake gets a full push."""
        return np.subtract(self.head.forward(z, out=out), y, out=out)


class ClippedCrossEntropy(Loss):
    """Cross-entropy on a head that does not give chances. Its p is clipped and scaled until it looks like them."""

    label = CrossEntropy.label

    def value(self, z: Floats, y: Floats) -> Floats:
        chances = self.head.probabilities(self.head.forward(z, out=np.empty_like(z)))
        return -np.log(add_rows(chances * y) if len(z) > 1 else np.where(y[0], chances[0], 1 - chances[0]))

    def gradient(self, z: Floats, y: Floats, out: Floats) -> Floats:
        p = self.head.forward(z, out=out)
        return self.head.backward(z, p, self.gradient_at(p, y))

    def gradient_at(self, p: Floats, y: Floats) -> Floats:
        """∂L/∂p. It is 0 where p was clipped, so the worst mistakes give no push at all."""
        q = clipped(p)
        return (q == p) * (1 / add_rows(q) - y / q if len(p) > 1 else (1 - y) / (1 - q) - y / q)


class Distance(Loss):
    """A penalty on how far each p is from its y, averaged over the outputs."""

    rules: ClassVar[tuple[str, str]]  # the penalty and its slope, as the page shows them

    @abstractmethod
    def penalty(self, p: Floats, y: Floats) -> Floats: ...

    @abstractmethod
    def slope(self, p: Floats, y: Floats) -> Floats: ...

    def value(self, z: Floats, y: Floats) -> Floats:
        return add_rows(self.penalty(self.head.forward(z, out=np.empty_like(z)), y)) / len(z)

    def gradient(self, z: Floats, y: Floats, out: Floats) -> Floats:
        p = self.head.forward(z, out=out)
        gradient = self.head.backward(z, p, self.slope(p, y))
        return gradient if len(z) == 1 else gradient / len(z)


class MSE(Distance):
    label = "MSE"
    rules = ("({p} − {y})²", "2 × ({p} − {y})")

    def penalty(self, p: Floats, y: Floats) -> Floats:
        return np.square(p - y)

    def slope(self, p: Floats, y: Floats) -> Floats:
        error = p - y
        return error + error


class HalfMSE(Distance):
    label = "Half MSE"
    rules = ("½ × ({p} − {y})²", "({p} − {y})")

    def penalty(self, p: Floats, y: Floats) -> Floats:
        return np.square(p - y) / 2

    def slope(self, p: Floats, y: Floats) -> Floats:
        return p - y


class MAE(Distance):
    label = "MAE"
    rules = ("abs({p} − {y})", "sign({p} − {y})")
    power = 1

    def penalty(self, p: Floats, y: Floats) -> Floats:
        return np.abs(p - y)

    def slope(self, p: Floats, y: Floats) -> Floats:
        return np.sign(p - y)

    def best_guess(self, y: Floats, weights: Floats) -> Floats:
        """The median."""
        return np.quantile(y, 0.5, axis=1, weights=weights, method="inverted_cdf", keepdims=True)


class Huber(Distance):
    """Half MSE for errors up to 1, and a straight line beyond."""

    label = "Huber"
    rules = ("huber({p} − {y})", "clip({p} − {y}, −1, 1)")

    def penalty(self, p: Floats, y: Floats) -> Floats:
        capped = self.slope(p, y)
        return capped * (p - y - capped / 2)

    def slope(self, p: Floats, y: Floats) -> Floats:
        return (p - y).clip(-1, 1)


def add_rows(values: Floats) -> Floats:
    """Add up each column, always in one order. NumPy's `sum` rounds differently when there is one column."""
    return sum(values[1:], start=values[0])


LOSSES: dict[str, type[Loss]] = {
    "cross_entropy": CrossEntropy,
    "mse": MSE,
    "half_mse": HalfMSE,
    "mae": MAE,
    "huber": Huber,
}


def loss_for(name: str, head: Head, outputs: int) -> Loss:
    is_clipped = name == "cross_entropy" and not head.takes_logits(outputs)
    return ClippedCrossEntropy(head) if is_clipped else LOSSES[name](head)
