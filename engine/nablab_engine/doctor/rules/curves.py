"""These rules read the loss curves of any `Observed`."""

import numpy as np

from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.rules import Rank, Seen
from nablab_engine.figures import figure

LEAP = 3  # a loss has leapt if it went this many times above both chance and its earlier low
CLEAR_RISE = 3  # a classifier's validation loss can grow by less than this factor from confidence alone


def unstable_loss(e: Examination) -> Seen | None:
    if words := describe_leap(e):
        return Seen(Rank.ON_THE_WAY, words)
    if e.is_bouncing:
        return Seen(Rank.ON_THE_WAY, f"The training loss bounces around {figure(e.loss)}.")
    return None


def describe_leap(e: Examination) -> str | None:
    steps, losses = e.curve("train_loss")
    before = np.minimum.accumulate(losses)
    rises = np.where(np.isfinite(losses), losses / np.maximum(before, e.chance), 0)
    peak = int(rises.argmax())
    is_forgotten = not e.diverged and e.loss < before[peak] and e.is_improving
    if is_forgotten or not rises[peak] > LEAP:
        return None
    return f"The training loss leapt from {figure(before[peak])} to {figure(losses[peak])} by step {steps[peak]:,}."


def overfitting(e: Examination) -> Seen | None:
    is_clear = e.has_fitted and e.validation_loss > e.chance and e.loss < e.chance / 5
    return rising_validation_loss(e, CLEAR_RISE) if is_clear else None


def rising_validation_loss(e: Examination, factor: float) -> Seen | None:
    steps, losses = e.curve("validation_loss")
    best = int(losses.argmin())
    if not e.validation_loss > max(losses[best] + 0.1 * e.chance, 1.5 * e.loss, factor * losses[best]):
        return None
    return Seen(
        Rank.ON_THE_WAY,
        f"The validation loss has risen from {figure(losses[best])} at step {steps[best]:,} to "
        f"{figure(e.validation_loss)}, while the training loss is down to {figure(e.loss)}.",
    )
