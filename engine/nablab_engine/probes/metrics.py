"""How good the predictions are, by measures other than the loss. The definitions are scikit-learn's."""

from dataclasses import dataclass
from math import nan
from typing import Literal

import numpy as np

from nablab_engine.arrays import Booleans, Floats, Integers, chunks
from nablab_engine.data.dataset import Split
from nablab_engine.errors import InputError
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run

SplitName = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class Ranking:
    """The ROC and precision–recall curves of one class against the rest, with a point for each distinct score."""

    false_alarms: Floats  # the share of other examples that are flagged; the ROC curve is recall against this
    recall: Floats
    precision: Floats
    auc: float  # NaN if the class, or every other, is absent
    average_precision: float


@dataclass(frozen=True)
class ClassMetrics:
    """Precision, recall and F1 are those of class 1, or with more classes their plain mean. 0/0 counts as 0."""

    accuracy: float
    balanced_accuracy: float
    precision: float
    recall: float
    f1: float
    baseline: float  # the accuracy of always naming the commonest training class
    confusion: Integers  # a row for each true class, a column for each predicted one
    ranking: Ranking


@dataclass(frozen=True)
class RegressionMetrics:
    mse: float
    mae: float
    median_error: float
    r2: float
    baseline: float  # the MSE of always predicting the training mean
    true: Floats
    predicted: Floats


def metrics(
    run: Run, split: SplitName | Split = "validation", threshold: float = 0.5, positive: int = 1
) -> ClassMetrics | RegressionMetrics:
    """Score a split. Of two classes, 1 is predicted where its chance is above `threshold`.

    The curves are those of the class `positive`. A sequence with a target at each position counts once for each.
    """
    rows: Split = getattr(run.dataset, split) if isinstance(split, str) else split
    if not len(rows):
        raise InputError("that split has no rows; give it a share in data.split")
    if not 0 < threshold < 1:
        raise InputError(f"a threshold is between 0 and 1; got {threshold:g}")
    classes, objective, train = len(run.dataset.classes), run.setup.objective, run.dataset.train
    if classes and positive not in range(classes):
        raise InputError(f"a class is a whole number from 0 to {classes - 1}; got {positive}")

    with steady_arithmetic():
        z = run.evaluator.outputs(rows.x)
        if not classes:
            return regression_metrics(rows.y, objective.predictions(z.astype(np.float64)), float(train.y.mean()))
        if classes == 2:
            logits = objective.head.logits(z.astype(np.float64))[0]
            # Different logits can round to the same chance, so the threshold is turned into a logit.
            cut = np.log(threshold) - np.log(1 - threshold)
            named, scores = (logits > cut).astype(int), logits if positive else -logits
        else:
            named, scores = np.empty(len(rows.y), int), np.empty(len(rows.y))
            for chunk in chunks(len(rows.y), classes):
                part = z[:, chunk].astype(np.float64)
                named[chunk] = objective.head.logits(part).argmax(axis=0)
                scores[chunk] = objective.predictions(part)[:, positive]
        y, commonest = rows.y.astype(int), int(np.bincount(train.y.astype(int)).argmax())
        confusion = np.bincount(y * classes + named, minlength=classes**2).reshape(classes, classes)
        return class_metrics(confusion, commonest, rank(y == positive, scores))


def class_metrics(confusion: Integers, commonest: int, ranking: Ranking) -> ClassMetrics:
    right, actual, named = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    counted = [1] if len(confusion) == 2 else np.flatnonzero(actual + named)
    recall = right / np.maximum(actual, 1)
    return ClassMetrics(
        accuracy=float(right.sum() / actual.sum()),
        balanced_accuracy=float(recall[actual > 0].mean()),
        precision=float((right / np.maximum(named, 1))[counted].mean()),
        recall=float(recall[counted].mean()),
        f1=float((2 * right / np.maximum(actual + named, 1))[counted].mean()),
        baseline=float(actual[commonest] / actual.sum()),
        confusion=confusion,
        ranking=ranking,
    )


def rank(wanted: Booleans, scores: Floats) -> Ranking:
    """No threshold can separate examples with equal scores, so each tie is one straight step of the curves."""
    _, level = np.unique(-scores, return_inverse=True)
    flagged = np.cumsum(np.bincount(level))
    hits = np.cumsum(np.bincount(level, weights=wanted))
    positives, negatives = hits[-1], flagged[-1] - hits[-1]
    # Each curve starts at a threshold so high that nothing is flagged.
    false_alarms = np.append(0, (flagged - hits) / max(negatives, 1))
    recall, precision = np.append(0, hits / max(positives, 1)), np.append(1, hits / flagged)
    auc = float(np.trapezoid(recall, false_alarms)) if positives and negatives else nan
    return Ranking(false_alarms, recall, precision, auc, float(np.diff(recall) @ precision[1:]))


def regression_metrics(true: Floats, predicted: Floats, training_mean: float) -> RegressionMetrics:
    error = np.abs(predicted - true)
    mse, variance = float(np.mean(error**2)), float(true.var())
    return RegressionMetrics(
        mse=mse,
        mae=float(error.mean()),
        median_error=float(np.median(error)),
        r2=1 - mse / variance if variance else nan,
        baseline=float(np.mean((true - training_mean) ** 2)),
        true=true,
        predicted=predicted,
    )
