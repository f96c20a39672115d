"""What a standard loss was given, in one form for every framework, and how good it is beside a guess."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from nablab.watch.recorder.samples import Array

Expected = Literal[
    "logits", "log-probabilities", "probabilities", "binary logits", "binary probabilities", "values"
]
TINY = 1e-7


@dataclass
class Prediction:
    loss: str  # the name of the loss function
    expects: Expected
    output: Array  # by row and column
    target: Array  # a class for each row, or the same shape as the output
    activation: str = ""  # the last function that was applied to the output, if that is known
    where: str = ""
    earlier: str = ""  # a function that was applied straight before that one

    @property
    def is_binary(self) -> bool:
        return self.expects.startswith("binary")

    @property
    def has_classes(self) -> bool:
        """Whether each row belongs to one of the columns."""
        return not self.is_binary and self.expects != "values"

    @cached_property
    def labels(self) -> Array | None:
        """Each row's class, unless the targets are not classes."""
        if self.target.ndim == 1:
            return self.target
        if self.has_classes:
            return self.target.argmax(axis=1)
        is_flag = self.target.shape[1] == 1 and ((self.target == 0) | (self.target == 1)).all()
        return self.target[:, 0].astype(int) if is_flag and self.is_binary else None

    @cached_property
    def logits(self) -> Array:
        if self.expects == "probabilities":
            return np.log(self.output.clip(TINY))
        if self.expects == "binary probabilities":
            chance = self.output.astype(float).clip(TINY, 1 - TINY)
            return np.log(chance / (1 - chance))
        return self.output

    def error(self) -> float:
        """Return the mean loss, less the part that even a perfect prediction would have."""
        z, y = self.logits.astype(float), self.target
        if self.expects == "values":
            return float(np.square(z - y).mean())
        if self.is_binary:
            return float((np.logaddexp(0, z) - y * z - entropy(y) - entropy(1 - y)).mean())
        z -= z.max(axis=1, keepdims=True)
        surprise = np.log(np.exp(z).sum(axis=1, keepdims=True)) - z
        if y.ndim == 1:
            return float(surprise[np.arange(len(y)), y].sum()) / len(y)
        return float((y * surprise - entropy(y)).sum(axis=1).mean())


def entropy(shares: Array) -> Array:
    return -shares * np.log(np.maximum(shares, TINY))


class Targets:
    """The targets so far. They give the error of the best guess that ignores the inputs."""

    def __init__(self) -> None:
        self.rows, self.sums, self._squares, self._floor = 0, np.zeros(0), np.zeros(0), 0.0

    def add(self, seen: Prediction) -> None:
        y, columns = seen.target, seen.output.shape[1]
        if len(self.sums) != columns:
            self.rows, self.sums, self._squares, self._floor = 0, np.zeros(columns), np.zeros(columns), 0.0
        if y.ndim == 1:
            self.sums += np.bincount(y, minlength=columns)
        elif np.isfinite(y := y.astype(float)).all():
            self.sums += y.sum(axis=0)
            if seen.expects == "values":
                self._squares += np.square(y).sum(axis=0)
            else:
                self._floor += (entropy(y) + (entropy(1 - y) if seen.is_binary else 0)).sum()
        else:
            return
        self.rows += len(y)

    @property
    def means(self) -> Array:
        return self.sums / self.rows

    @property
    def variances(self) -> Array:
        return (self._squares / self.rows - self.means**2).clip(0)

    def chance(self, seen: Prediction) -> float:
        if seen.expects == "values":
            return float(self.variances.mean())
        if seen.is_binary:
            return float((entropy(self.means) + entropy(1 - self.means)).sum() - self._floor / self.rows) / len(
                self.sums
            )
        return float(entropy(self.means).sum() - self._floor / self.rows)

    def loss_of_chance(self, seen: Prediction) -> float:
        chance = self.chance(seen) if self.rows else 0.0
        means = self.means
        return seen.error() / chance if chance > 1e-5 * float(means.dot(means)) / len(means) else np.nan
