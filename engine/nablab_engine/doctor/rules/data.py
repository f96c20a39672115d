"""These rules need a recipe. Most compare a run's predictions with its targets, or with a baseline."""

import numpy as np

from nablab_engine.arrays import Floats, by_class
from nablab_engine.doctor.examination import SETTLING_STEPS
from nablab_engine.doctor.measure import likeliest
from nablab_engine.doctor.rules import Rank, Seen
from nablab_engine.doctor.rules.curves import rising_validation_loss
from nablab_engine.doctor.run_examination import RunExamination
from nablab_engine.figures import figure
from nablab_engine.nn.heads import SoftmaxHead, SoftmaxTwiceHead
from nablab_engine.nn.losses import ClippedCrossEntropy
from nablab_engine.nn.optimisers import OPTIMISERS

MANY = 0.1  # a share of the examples
LARGE_TARGET = 100
RARE = 3  # a class is rare if the commonest one has this many times its rows
VERY_RARE, FEW_ROWS = 0.025, 3  # a share of the training rows, and a count of validation rows


def output_mismatch(e: RunExamination) -> Seen | None:
    head, outputs = e.objective.head, e.dataset.outputs
    if isinstance(head, SoftmaxHead) and outputs == 1:
        message = "The output is always 1, because softmax has only one unit to share it between."
    elif isinstance(head, SoftmaxTwiceHead):
        most = np.e / (np.e + outputs - 1)
        message = f"No class can get a chance above {most:.0%}, because softmax is applied twice."
    elif (outside := share_outside(e.objective.targets(e.sample.y), *head.bounds)) > MANY:
        message = f"{outside:.0%} of the targets are values that a {head.label} output cannot give."
    elif isinstance(e.objective.loss, ClippedCrossEntropy) and (e.is_failing or e.is_struggling):
        message = f"Cross-entropy needs chances, and a {head.label} output does not give them."
    else:
        return None
    return Seen(Rank.FROM_THE_START, message, where=e.layers[-1].name)


def share_outside(values: Floats, low: float, high: float) -> float:
    return float(np.mean((values < low) | (values > high)))


def target_scale(e: RunExamination) -> Seen | None:
    size = e.target_size
    if not size or 1 / LARGE_TARGET < size < LARGE_TARGET:
        return None
    message = f"The targets are not scaled: they are about {figure(size)} in size, where the network gives about 1."
    return Seen(Rank.FROM_THE_START, message)


def overshooting_penalty(e: RunExamination) -> Seen | None:
    """A penalty should shrink the weights, but its step can carry them past 0 and further out than they were."""
    train = e.run.settings.train
    factor = 1 - train.lr * (train.weight_decay + 2 * train.l2 * (not OPTIMISERS[train.optimizer].rescales))
    message = f"At this rate, the penalty by itself multiplies every weight by {figure(factor)} at each step."
    return Seen(Rank.FROM_THE_START, message) if factor < -1 else None


def zero_weights(e: RunExamination) -> Seen | None:
    coming = e.run.next_step()
    if e.had_learned or coming.weight_norms.any() or coming.grad_norms.any() or e.first("grad_norm").any():
        return None
    message = "Every weight started at 0, so no gradient reaches any of them and they stay there."
    return Seen(Rank.FROM_THE_START, message, "gradient")


def saturated_output(e: RunExamination) -> Seen | None:
    if e.diverged or not e.dataset.classes or e.objective.loss_name == "cross_entropy":
        return None
    is_sure = by_class(e.predictions).max(axis=1) > 0.99
    if (stuck := np.mean(is_sure & (likeliest(e.predictions) != e.sample.y))) <= MANY:
        return None
    message = f"The output is sure and wrong on {stuck:.0%} of the examples."
    return Seen(Rank.AFTER_EFFECT if e.had_learned else Rank.FROM_THE_START, message, "gradient")


def imbalance(e: RunExamination) -> Seen | None:
    if e.measure.name != "balanced accuracy" or e.diverged or e.loss > 1.05 * e.chance:
        return None
    if not (e.had_time or (e.age >= SETTLING_STEPS and e.progress < 0.03)):
        return None
    classes, validation = e.dataset.classes, e.dataset.validation
    counts = np.bincount(e.dataset.train.y.astype(int), minlength=len(classes))
    rare = np.flatnonzero((counts > 0) & (RARE * counts <= counts.max()))
    fewest = int(counts.argmin())
    held = np.count_nonzero(validation.y == fewest)
    if len(classes) == 2 and counts[fewest] < VERY_RARE * counts.sum() and held < FEW_ROWS:
        message = (
            f"Class {classes[fewest]} has only {counts[fewest]:,} of the {counts.sum():,} training rows, and "
            f"{held} in validation, so the validation score says little about it."
        )
        return Seen(Rank.ON_THE_WAY, message, "boundary")
    # The training rows have more examples of a rare class, but they say nothing once they are memorised.
    for split in (e.sample, validation):
        right = likeliest(e.run.evaluator.predict(split.x)) == split.y
        recall, missed = min(((right[split.y == c].mean(), c) for c in rare if c in split.y), default=(1, 0))
        if recall <= min(0.7, right.mean() - 0.2) and (e.is_behind or e.predicts_badly):
            message = (
                f"Accuracy is {right.mean():.0%}, but the network finds only {recall:.0%} of class "
                f"{classes[missed]}, which is {counts[missed] / counts.sum():.1%} of the rows."
            )
            return Seen(Rank.ON_THE_WAY, message, "boundary")
    return None


def overfitting(e: RunExamination) -> Seen | None:
    if not e.has_fitted:
        return None
    is_regression = e.measure.name == "RMSE"
    factor = (1.2 if e.loss < e.validation_loss / 6 else 1.4) if is_regression else 1.3
    if (seen := rising_validation_loss(e, factor)) and (is_regression or e.predicts_badly):
        return seen
    if not e.had_time:
        return None
    words, base, held_out = e.measure.words, e.baseline, e.held_out
    gap = f"The network gets {words(e.error)} in training but {held_out.words} in validation"
    if e.predicts_badly and e.error < base.train:
        return Seen(Rank.ON_THE_WAY, f"{gap}, where {base.method} gets {words(base.validation)}.")
    is_wide = not is_regression and e.validation_error_at_least > e.error + 0.3
    return Seen(Rank.ON_THE_WAY, f"{gap}.") if is_wide else None


def too_few_steps(e: RunExamination) -> Seen | None:
    if e.diverged or not e.is_behind or e.is_bouncing or not e.is_improving:
        return None
    return Seen(Rank.RESULT, f"The loss is still falling: {shortfall_in_words(e)}")


def underfitting(e: RunExamination) -> Seen | None:
    if e.diverged or too_few_steps(e):
        return None
    if e.is_behind:
        return Seen(Rank.RESULT, f"The fit is poor: {shortfall_in_words(e)}")
    if not e.only_guesses or overfitting(e):
        return None
    guess = e.measure.chance(e.dataset.validation.y)
    message = f"The network gets {e.held_out.words} in validation, where guessing gets {e.measure.words(guess)}."
    return Seen(Rank.RESULT, message)


def shortfall_in_words(e: RunExamination) -> str:
    base, words = e.baseline, e.measure.words
    return f"the network gets {words(e.error)} on its training rows, where {base.method} gets {words(base.train)}."
