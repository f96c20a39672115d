"""Runs on the same data are compared by one measure, whatever loss each of them was trained on."""

from dataclasses import dataclass
from math import inf, isfinite, sqrt
from typing import Any, Literal, Self
from zlib import crc32

import numpy as np

from nablab_engine.arrays import Floats, Integers, by_class
from nablab_engine.data.dataset import Dataset
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import Score
from nablab_engine.training.run import Run

UNBALANCED = 1.5  # classes are unbalanced if the commonest has this many times the rows of the rarest
# A run counts as equal to another if it is within five points of accuracy, or a quarter of the RMSE.
ACCURACY_MARGIN, RMSE_MARGIN = 0.05, 0.25
NEGLIGIBLE = 0.05  # a difference in RMSE must also be this share of the targets' spread
CHECKED_ROWS = 16


@dataclass(frozen=True)
class Measure:
    """A score is the number that people quote. An error is a score turned round, so that lower is better."""

    name: Literal["accuracy", "balanced accuracy", "RMSE"]
    least_margin: float = ACCURACY_MARGIN

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        if not dataset.classes:
            return cls("RMSE", max(NEGLIGIBLE * float(dataset.validation.y.std()), 1e-12))
        if dataset.source.is_sequences:  # a rare letter matters no more than a common one
            return cls("accuracy")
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
        return (error - reference) / max(RMSE_MARGIN * reference * (self.name == "RMSE"), self.least_margin)

    def examples(self, y: Floats) -> float:
        """Return how many examples of equal weight would measure an error as exactly as these do."""
        weights = self.importance(y)
        return float(weights.sum() ** 2 / np.square(weights).sum())

    def standard_error(self, error: float, examples: float) -> float:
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
    examples: float
    rows: int  # a checksum that tells one set of validation rows from another

    @classmethod
    @steady_arithmetic()
    def of(cls, run: Run) -> Self:
        evaluator, split, measure = run.evaluator, run.dataset.validation, Measure.of(run.dataset)
        predictions = evaluator.predict(split.x)
        error = inf if run.status == "diverged" else measure.error(predictions, split.y)
        rows = crc32(split.y.tobytes() + run.dataset.source.inputs[split.rows[:CHECKED_ROWS]].tobytes())
        return cls(run.step, evaluator.score(split), measure, error, measure.examples(split.y), rows)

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

    def uncertainty(self, other: "Outcome") -> float:
        """Return the standard error of a result halfway between these two. An overflow is no matter of luck."""
        error = (self.error + other.error) / 2
        return self.measure.standard_error(error, min(self.examples, other.examples)) if isfinite(error) else 0.0

    def matches(self, well_set: "Outcome") -> bool:
        """Whether this run counts as repaired, beside a well-set run on the same data."""
        return isfinite(self.error) and self.behind(well_set) <= 1 + 1e-9


def likeliest(predictions: Floats) -> Integers:
    return by_class(predictions).argmax(axis=1)
