"""Runs on the same data are compared by one measure, whatever loss each of them was trained on."""

from dataclasses import dataclass
from math import inf, isfinite, sqrt
from typing import Any, Literal, Self

import numpy as np

from nablab_engine.arrays import Floats, Integers, by_class
from nablab_engine.data.dataset import Dataset
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import Score
from nablab_engine.training.run import Run

UNBALANCED = 1.5  # classes are unbalanced if the commonest has this many times the rows of the rarest
# A run counts as equal to another if it is within five points of accuracy, or a quarter of the RMSE.
ACCURACY_MARGIN, RMSE_MARGIN = 0.05, 0.25


@dataclass(frozen=True)
class Measure:
    """A score is the number that people quote. An error is a score turned round, so that lower is better."""

    name: Literal["accuracy", "balanced accuracy", "RMSE"]

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        if not dataset.classes:
            return cls("RMSE")
        counts = np.unique_counts(dataset.train.y).counts
        return cls("balanced accuracy" if counts.max() > UNBALANCED * counts.min() else "accuracy")

    def error(self, predictions: Floats, y: Floats) -> float:
        if not np.isfinite(predictions).all():
            return inf
        if self.name == "RMSE":
            return float(np.sqrt(np.mean(np.square(predictions - y))))
        return float(np.average(likeliest(predictions) != y, weights=self.importance(y)))

    def chance(self, y: Floats) -> float:
        """The error of the best guess that ignores the inputs."""
        if self.name == "RMSE":
            return float(y.std())
        totals = np.bincount(y.astype(int), self.importance(y))
        return float(1 - totals.max() / totals.sum())

    def brier(self, predictions: Floats, y: Floats) -> float:
        """The Brier score is the squared error of the chances. It separates classifiers of equal accuracy."""
        if self.name == "RMSE":
            return 0.0
        chances = by_class(predictions)
        misses = np.square(chances - (y[:, None] == np.arange(chances.shape[1]))).sum(axis=1) / 2
        return float(np.average(misses, weights=self.importance(y)))

    def importance(self, y: Floats) -> Floats:
        """Return each example's weight. In balanced accuracy, every class has the same total weight."""
        if self.name != "balanced accuracy":
            return np.ones(len(y))
        return 1 / np.bincount(y.astype(int))[y.astype(int)]

    def score(self, error: float) -> float:
        return error if self.name == "RMSE" else 1 - error

    def shortfall(self, error: float, reference: float) -> float:
        """Return how far an error is behind another, in units of the margin above."""
        if not isfinite(reference):
            return -inf if isfinite(error) else 0.0
        return (error - reference) / (
            max(RMSE_MARGIN * reference, 1e-12) if self.name == "RMSE" else ACCURACY_MARGIN
        )

    def standard_error(self, error: float, y: Floats) -> float:
        """Return the uncertainty of an error that was measured on these examples."""
        weights = self.importance(y)
        examples = weights.sum() ** 2 / np.square(weights).sum()
        return sqrt((error**2 / 2 if self.name == "RMSE" else error * (1 - error)) / examples)

    def words(self, error: float) -> str:
        if not isfinite(error):
            return "overflow"
        return f"RMSE {error:.3g}" if self.name == "RMSE" else f"{1 - error:.0%} {self.name}"


@dataclass(frozen=True)
class Outcome:
    """How a run stands on the validation split. A run that has diverged has an infinite error."""

    step: int
    validation: Score
    measure: Measure
    error: float
    brier: float

    @classmethod
    @steady_arithmetic()
    def of(cls, run: Run) -> Self:
        evaluator, split, measure = run.evaluator, run.dataset.validation, Measure.of(run.dataset)
        predictions = evaluator.predict(split.x)
        error = inf if run.status == "diverged" else measure.error(predictions, split.y)
        brier = measure.brier(predictions, split.y) if isfinite(error) else inf
        return cls(run.step, evaluator.score(split), measure, error, brier)

    @property
    def score(self) -> float | None:
        return self.measure.score(self.error) if isfinite(self.error) else None

    @property
    def words(self) -> str:
        return self.measure.words(self.error)

    def plain(self) -> dict[str, Any]:
        return {"step": self.step, "validation": vars(self.validation) | {"score": self.score}}

    def behind(self, other: "Outcome") -> float:
        return self.measure.shortfall(self.error, other.error)

    def matches(self, well_set: "Outcome") -> bool:
        """Whether this run counts as repaired, beside a well-set run on the same data."""
        return isfinite(self.error) and self.behind(well_set) <= 1 + 1e-9


def likeliest(predictions: Floats) -> Integers:
    return by_class(predictions).argmax(axis=1)
