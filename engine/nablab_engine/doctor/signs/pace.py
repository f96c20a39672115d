"""Steps that are too long or too short, tested by a burst at another rate; and too small a network."""

import numpy as np

from nablab_engine.doctor.burst import STEADY_RATE, loss_after
from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.signs import Rank, Sign
from nablab_engine.figures import figure


def lr_too_high(e: Examination) -> Sign:
    highest = e.curve("rate", 0)[1].max()
    opening = f"The learning rate {figure(e.rate)} is too high"
    past = f"The learning rate was too high at {figure(highest)}" if highest > 3 * e.rate else opening
    leap = leap_of(e)
    usual = e.optimiser.usual_rate
    rank = Rank.CERTAIN if highest >= 30 * usual else Rank.LIKELY
    if e.diverged:
        return rank, f"{past}: {leap or 'the weights grew until they overflowed'}."
    stride = np.median(e.curve("update_ratio", 0)[1], axis=1).max()
    damaged = np.max(e.now.dead + e.now.saturated - e.start.dead - e.start.saturated, initial=0) > 0.4
    if leap and (damaged or stride > 0.3):
        return rank, f"{past}: {leap}."
    if damaged and (stride > 0.1 or highest >= 8 * usual):
        return rank, f"{past}: steps moved the weights by up to {stride:.1%}, and left many units stuck."
    if e.bounce > 0.05 * e.loss or e.loss > 1.02 * e.chance:
        calmer = loss_after(e.run, STEADY_RATE | {"train.lr": e.rate / 10}, e.burst_steps)
        if calmer < 0.93 * e.loss and (calmer < 0.95 * e.unchanged or e.bounce > 0.2 * e.loss):
            return Rank.LIKELY if e.rate > usual else Rank.SYMPTOM, (
                f"{opening}: the loss bounces around {figure(e.loss)}, "
                f"and a tenth of the rate brings it to {figure(calmer)} in {e.burst_steps} steps."
            )
    return (Rank.POSSIBLE, f"{past}: {leap}.") if leap else None


def leap_of(e: Examination) -> str | None:
    """The training loss's greatest rise, if that took it far above where it had been, and above chance."""
    steps, losses = e.curve("train_loss", 0)
    before = np.minimum.accumulate(losses)
    rises = np.where(np.isfinite(losses), losses / np.maximum(before, e.chance), 0)
    peak = int(rises.argmax())
    if not rises[peak] > 3:
        return None
    return f"the loss leapt from {figure(before[peak])} to {figure(losses[peak])} by step {steps[peak]:,}"


def lr_too_low(e: Examination) -> Sign:
    if e.diverged:
        return None
    train = e.settings.train
    norm = float(np.linalg.norm(np.median(e.recent("grad_norm"), axis=0)))
    if not e.optimiser.rescales and 0 < train.clip_norm < norm / 10:
        cut = f"clipping cuts the gradient from {figure(norm)} to {train.clip_norm:g}"
        return Rank.LIKELY, f"The steps are too small: {cut}."
    usual = e.optimiser.usual_rate
    faster = max(min(10 * e.rate, 3 * usual), usual)
    if faster < 2 * e.rate:
        return None
    loss = loss_after(e.run, STEADY_RATE | {"train.lr": faster}, e.burst_steps)
    slow = e.rate <= usual / 8
    if loss < 0.95 * min(e.unchanged, e.recent("train_loss").min()):
        return Rank.CERTAIN if e.rate <= usual / 100 else Rank.LIKELY if slow else Rank.SYMPTOM, (
            f"The learning rate {figure(e.rate)} is too low: {e.burst_steps} steps at {figure(faster)} "
            f"bring the loss to {figure(loss)} instead of {figure(e.unchanged)}."
        )
    if slow or (e.rate < usual and e.progress > 0.03):
        stride = float(np.median(e.recent("update_ratio")))
        return Rank.SYMPTOM if slow else Rank.POSSIBLE, (
            f"The learning rate {figure(e.rate)} looks too low: a step moves the weights by {figure(stride)} "
            f"of their size, and the loss is still {figure(e.loss)}."
        )
    return None


def underfitting(e: Examination) -> Sign:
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
