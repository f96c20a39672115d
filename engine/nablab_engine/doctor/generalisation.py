"""Two faults of a network that trains well: it learns its rows by heart, or it ignores a rare class."""

import numpy as np

from nablab_engine.doctor.examination import GRACE, Examination
from nablab_engine.doctor.findings import Finding, figure
from nablab_engine.doctor.measure import POINTS, likeliest

RARE = 3  # the commonest class over a rare one


def overfitting(e: Examination) -> Finding | None:
    if e.diverged or e.age < 2 * GRACE or e.loss > 0.7 * e.chance:
        return None
    steps, losses = e.curve("validation_loss", 0)
    best, lately = int(losses.argmin()), float(np.quantile(e.recent("validation_loss"), 0.25))
    rise = lately / losses[best] if lately > max(losses[best] + 0.1 * e.chance, 1.5 * e.loss) else 1
    if e.measure.name == "RMSE":
        has_risen = rise > 1.4 or (rise > 1.2 and lately > 6 * e.loss)
    else:
        # A classifier's loss also grows with confidence alone, so a modest rise needs a second witness.
        has_risen = (rise > 3 and lately > e.chance and e.loss < e.chance / 5) or (rise > 1.3 and predicts_badly(e))
    if has_risen:
        message = (
            f"The network is overfitting: its validation loss has risen from {figure(losses[best])} at step "
            f"{steps[best]:,} to {figure(lately)}, while its training loss is down to {figure(e.loss)}."
        )
        return Finding("overfitting", int(steps[best]), message, "loss")
    if not e.had_time:
        return None
    is_gulf = e.measure.name != "RMSE" and e.held_out.error - e.error > 0.3 + e.measure.luck(
        e.held_out.error, e.run.dataset.validation.y
    )
    if is_gulf or (predicts_badly(e) and e.error < e.baseline.train):
        words, base = e.measure.words, e.baseline
        message = (
            f"The network is overfitting: it gets {words(e.error)} in training but {e.held_out.words} "
            f"in validation, where {base.method} gets {words(base.validation)}."
        )
        return Finding("overfitting", e.run.step, message, "loss")
    return None


def predicts_badly(e: Examination) -> bool:
    """Whether it is behind the baseline on the validation split, by more than the luck of a small one."""
    error = e.held_out.error
    if e.measure.name != "RMSE" and error < POINTS:
        return False
    luck = e.measure.luck(error, e.run.dataset.validation.y)
    return e.measure.shortfall(error - luck, e.baseline.validation) > 0.9


def imbalance(e: Examination) -> Finding | None:
    if e.measure.name != "balanced accuracy" or e.settings.train.balance_classes or e.diverged:
        return None
    if not (e.had_time or (e.age >= 4 * GRACE and e.progress < 0.03)) or e.loss > 1.05 * e.chance:
        return None
    dataset = e.run.dataset
    counts = np.bincount(dataset.train.y.astype(int))
    rare = np.flatnonzero((counts > 0) & (RARE * counts <= counts.max()))
    if not len(rare) or not (e.is_behind or predicts_badly(e)):
        return None
    # The training rows hold more of a rare class, unless the network has learned those by heart.
    split = e.sample if e.is_behind else dataset.validation
    right = likeliest(e.run.machine.evaluator.predict(split.x)) == split.y
    recall, missed = min(((right[split.y == c].mean(), c) for c in rare if c in split.y), default=(1, 0))
    if recall > min(0.7, right.mean() - 0.2):
        return None
    message = (
        f"The classes are unbalanced: accuracy is {right.mean():.0%}, but the network finds only {recall:.0%} "
        f"of class {dataset.classes[missed]}, which is {counts[missed] / counts.sum():.1%} of the rows."
    )
    return Finding("imbalance", e.run.step, message, "boundary")
