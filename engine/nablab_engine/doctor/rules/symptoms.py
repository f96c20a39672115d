"""These rules say what the curves and readings show. They read only an `Observed`, and blame no setting."""

import numpy as np

from nablab_engine.doctor.examination import FEWEST_STEPS, Examination
from nablab_engine.doctor.rules import Match, Rank
from nablab_engine.figures import figure


def symmetry(e: Examination) -> Match:
    for layer, signals in zip(e.layers, [] if e.diverged or e.had_learned else e.signals, strict=False):
        a = signals.activations
        # Rounding lets identical units drift a little apart.
        if len(a) > 1 and np.ptp(a[0]) and np.abs(a - a[0]).max() <= 1e-3 * a[0].std():
            return Rank.CERTAIN, f"All {layer.units} units of layer {layer.name} give the same output."
    return None


def exploding(e: Examination) -> Match:
    if not e.had_learned and (largest := e.first("grad_norm").max()) > 100:
        return Rank.CERTAIN, f"The gradient explodes: before any step, its norm was up to {figure(largest)}."
    return None


def vanishing(e: Examination) -> Match:
    if e.diverged or e.had_learned or not e.signals or describe_spike(e) or dead_units(e):
        return None
    at_first, now = e.first("grad_norm"), np.median(e.recent("grad_norm"), axis=0)
    rank = Rank.CERTAIN if at_first[0] < 0.002 else Rank.SYMPTOM
    if 0 < (ratio := now[0] / now[-1]) < 0.01:
        return rank, f"The gradient vanishes: layer {e.layers[0].name} gets {figure(ratio)} of the last layer's."
    entering, leaving = (values.std(axis=1).mean() for values in (e.signals[0].inputs, e.signals[-1].outputs))
    if (left := leaving / entering) < 0.01:
        return rank, f"The signal fades: only {figure(left)} of the inputs' spread reaches the output layer."
    return None


def dead_units(e: Examination) -> Match:
    at_first, dead = e.stuck[0], e.stuck[1] * [layer.stuck == "dead" for layer in e.layers[:-1]]
    if e.diverged or not len(dead) or not (dead.max() >= 0.7 or dead.mean() >= 0.45):
        return None
    layer = int(dead.argmax())
    return Rank.CERTAIN if at_first.max() >= 0.7 else Rank.SYMPTOM, (
        f"{dead[layer]:.0%} of layer {e.layers[layer].name}'s units are dead, with no positive sum on any example."
    )


def saturated(e: Examination) -> Match:
    at_first, now = np.array(e.stuck) * [layer.stuck == "saturated" for layer in e.layers[:-1]]
    shares = np.fmax(now, 0 if e.had_learned else at_first)
    if e.diverged or not shares.max(initial=0) >= 0.3:
        return None
    layer = int(shares.argmax())
    are = "are" if now[layer] == shares[layer] else "started"
    return Rank.CERTAIN if at_first.max() >= 0.3 else Rank.SYMPTOM, (
        f"{shares[layer]:.0%} of layer {e.layers[layer].name}'s units {are} saturated, "
        "on the flat part of their activation, where little gradient passes."
    )


def unstable_loss(e: Examination) -> Match:
    words = describe_spike(e) or (e.is_bouncing and f"the loss bounces around {figure(e.loss)}")
    return (Rank.SYMPTOM, f"Training is unstable: {words}.") if words else None


def describe_spike(e: Examination) -> str | None:
    """Describe the training loss's greatest rise, if it went far above both its earlier low and chance."""
    steps, losses = e.curve("train_loss")
    before = np.minimum.accumulate(losses)
    rises = np.where(np.isfinite(losses), losses / np.maximum(before, e.chance), 0)
    peak = int(rises.argmax())
    if not rises[peak] > 3:
        return None
    return f"the loss leapt from {figure(before[peak])} to {figure(losses[peak])} by step {steps[peak]:,}"


def tiny_steps(e: Examination) -> Match:
    if e.diverged or not 0 < (ratio := np.median(e.recent("update_ratio"), axis=0).max()) < 1e-4:
        return None
    return Rank.POSSIBLE, f"The steps are tiny: each moves the weights by {figure(ratio)} of their size at most."


def overfitting(e: Examination) -> Match:
    """A classifier's loss also grows with confidence alone, so the curves prove only a large rise."""
    is_clear = has_fitted(e) and lately(e) > e.chance and e.loss < e.chance / 5
    return rising_validation_loss(e, 3) if is_clear else None


def has_fitted(e: Examination) -> bool:
    return not e.diverged and e.age >= 2 * FEWEST_STEPS and e.loss <= 0.7 * e.chance


def lately(e: Examination) -> float:
    return float(np.quantile(e.recent("validation_loss"), 0.25))


def rising_validation_loss(e: Examination, factor: float) -> Match:
    steps, losses = e.curve("validation_loss")
    best = int(losses.argmin())
    if not lately(e) > max(losses[best] + 0.1 * e.chance, 1.5 * e.loss, factor * losses[best]):
        return None
    return Rank.LIKELY, (
        f"The network is overfitting: its validation loss has risen from {figure(losses[best])} at step "
        f"{steps[best]:,} to {figure(lately(e))}, while its training loss is down to {figure(e.loss)}."
    )
