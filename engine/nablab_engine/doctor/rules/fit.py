"""These rules need the data. They find a network that overfits, ignores a rare class, or underfits."""

import numpy as np

from nablab_engine.doctor.evidence import RunExamination
from nablab_engine.doctor.examination import SETTLING_STEPS
from nablab_engine.doctor.measure import ACCURACY_MARGIN, likeliest
from nablab_engine.doctor.rules import Match, Rank
from nablab_engine.doctor.rules.symptoms import has_fitted, lately, rising_validation_loss

RARE = 3  # a class is rare if the commonest one has this many times its rows


def generalises_badly(e: RunExamination) -> Match:
    if not has_fitted(e):
        return None
    is_rmse = e.measure.name == "RMSE"
    match = rising_validation_loss(e, (1.2 if e.loss < lately(e) / 6 else 1.4) if is_rmse else 1.3)
    if match and (is_rmse or predicts_badly(e)):
        return match
    if not e.had_time:
        return None
    words, base, error = e.measure.words, e.baseline, e.held_out.error
    gap = f"The network is overfitting: it gets {words(e.error)} in training but {words(error)} in validation"
    if predicts_badly(e) and e.error < base.train:
        return Rank.LIKELY, f"{gap}, where {base.method} gets {words(base.validation)}."
    is_wide_gap = e.measure.name != "RMSE" and error - sampling_error(e) > e.error + 0.3
    return (Rank.LIKELY, f"{gap}.") if is_wide_gap else None


def sampling_error(e: RunExamination) -> float:
    """Return how much of the validation error may be due to the choice of rows."""
    return 1.5 * e.measure.standard_error(e.held_out.error, e.dataset.validation.y)


def predicts_badly(e: RunExamination) -> bool:
    """Whether it is behind the baseline on the validation split, by more than the sampling error."""
    error = e.held_out.error
    if e.measure.name != "RMSE" and error < ACCURACY_MARGIN:
        return False
    return e.measure.shortfall(error - sampling_error(e), e.baseline.validation) > 0.8


def imbalance(e: RunExamination) -> Match:
    if e.measure.name != "balanced accuracy" or e.settings.train.balance_classes or e.diverged:
        return None
    if not (e.had_time or (e.age >= SETTLING_STEPS and e.progress < 0.03)) or e.loss > 1.05 * e.chance:
        return None
    dataset = e.dataset
    counts = np.bincount(dataset.train.y.astype(int))
    rare = np.flatnonzero((counts > 0) & (RARE * counts <= counts.max()))
    if not len(rare) or not (e.is_behind or predicts_badly(e)):
        return None
    # The training rows have more examples of a rare class, but they say nothing once they are memorised.
    split = e.sample if e.is_behind else dataset.validation
    right = likeliest(e.predict(split.x)) == split.y
    recall, missed = min(((right[split.y == c].mean(), c) for c in rare if c in split.y), default=(1, 0))
    if recall > min(0.7, right.mean() - 0.2):
        return None
    return Rank.LIKELY, (
        f"The classes are unbalanced: accuracy is {right.mean():.0%}, but the network finds only {recall:.0%} "
        f"of class {dataset.classes[missed]}, which is {counts[missed] / counts.sum():.1%} of the rows."
    )


def underfitting(e: RunExamination) -> Match:
    if e.diverged or not e.is_behind or e.loss > 1.2 * e.chance:
        return None
    base, words = e.baseline, e.measure.words
    evidence = f"it gets {words(e.error)} on its own training data, where {base.method} gets {words(base.train)}."
    if e.is_linear and e.measure.shortfall(base.linear, base.train) > 1 and e.progress < 0.05:
        return Rank.CERTAIN, f"The network is linear, which is too simple: {evidence}"
    if frozen := e.settings.train.frozen:
        return Rank.LIKELY, f"With {len(frozen)} of its layers frozen the network underfits: {evidence}"
    rank = Rank.LIKELY if e.is_narrow else Rank.POSSIBLE
    return rank, f"The network underfits{' so far' if e.progress > 0.1 else ''}: {evidence}"
