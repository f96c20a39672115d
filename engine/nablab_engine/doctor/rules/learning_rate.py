"""These rules find a learning rate that is too high or too low. A lookahead at another rate tests them."""

import numpy as np

from nablab_engine.doctor.evidence import RunExamination
from nablab_engine.doctor.lookahead import STEADY_RATE
from nablab_engine.doctor.rules import Match, Rank
from nablab_engine.doctor.rules.symptoms import describe_spike
from nablab_engine.figures import figure


def lr_too_high(e: RunExamination) -> Match:
    highest = e.curve("rate")[1].max()
    opening = f"The learning rate {figure(e.rate)} is too high"
    past = f"The learning rate was too high at {figure(highest)}" if highest > 3 * e.rate else opening
    spike = describe_spike(e)
    usual = e.optimiser.usual_rate
    rank = Rank.CERTAIN if highest >= 30 * usual else Rank.LIKELY
    if e.diverged:
        return rank, f"{past}: {spike or 'the weights grew until they overflowed'}."
    update_ratio = np.median(e.curve("update_ratio")[1], axis=1).max()
    damaged = np.max(e.stuck[1] - e.stuck[0], initial=0) > 0.4
    if spike and (damaged or update_ratio > 0.3):
        return rank, f"{past}: {spike}."
    if damaged and (update_ratio > 0.1 or highest >= 8 * usual):
        return rank, f"{past}: steps moved the weights by up to {update_ratio:.1%}, and left many units stuck."
    if e.bounce > 0.05 * e.loss or e.loss > 1.02 * e.chance:
        slower = e.loss_with(STEADY_RATE | {"train.lr": e.rate / 10})
        if slower < 0.93 * e.loss and (slower < 0.95 * e.loss_unchanged or e.bounce > 0.2 * e.loss):
            return Rank.LIKELY if e.rate > usual else Rank.SYMPTOM, (
                f"{opening}: the loss bounces around {figure(e.loss)}, "
                f"and a tenth of the rate brings it to {figure(slower)} in {e.lookahead_steps} steps."
            )
    return (Rank.POSSIBLE, f"{past}: {spike}.") if spike else None


def lr_too_low(e: RunExamination) -> Match:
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
    loss = e.loss_with(STEADY_RATE | {"train.lr": faster})
    slow = e.rate <= usual / 8
    if loss < 0.95 * min(e.loss_unchanged, e.recent("train_loss").min()):
        return Rank.CERTAIN if e.rate <= usual / 100 else Rank.LIKELY if slow else Rank.SYMPTOM, (
            f"The learning rate {figure(e.rate)} is too low: {e.lookahead_steps} steps at {figure(faster)} "
            f"bring the loss to {figure(loss)} instead of {figure(e.loss_unchanged)}."
        )
    if slow or (e.rate < usual and e.progress > 0.03):
        update_ratio = float(np.median(e.recent("update_ratio")))
        return Rank.SYMPTOM if slow else Rank.POSSIBLE, (
            f"The learning rate {figure(e.rate)} looks too low: a step moves the weights by {figure(update_ratio)} "
            f"of their size, and the loss is still {figure(e.loss)}."
        )
    return None
