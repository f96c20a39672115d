"""The sign of each cause. They are looked for only in a run that is already known to be failing.

Each gives its sentence and its rank: a root cause that is certain comes before one that is likely,
and both before a symptom that something else may have brought about.
"""

from collections.abc import Callable
from enum import IntEnum

import numpy as np

from nablab_engine.doctor.burst import STEADY_RATE, loss_after
from nablab_engine.doctor.cures import NO_PENALTIES, usual_rate
from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.findings import Chart, Kind, figure
from nablab_engine.doctor.measure import likeliest
from nablab_engine.nn.heads import SoftmaxHead


class Rank(IntEnum):
    CERTAIN = 0
    LIKELY = 1
    SYMPTOM = 2
    POSSIBLE = 3


Sign = tuple[Rank, str] | None
Signs = dict[Kind, tuple[Callable[[Examination], Sign], Chart]]
PLAIN = ("sgd", "momentum", "nesterov")  # the others rescale the gradient, which undoes its size
UNREGULARISED = NO_PENALTIES | {"model.dropout": 0}


def symmetry(e: Examination) -> Sign:
    if e.had_learned or e.start.clones.max(initial=0) < 1:
        return None
    if not e.now.weight_norms.any():
        return Rank.CERTAIN, "Every weight started at 0, so no gradient reaches any of them and they stay there."
    layer = int(e.start.clones.argmax())
    units = e.run.setup.blueprint.layers[layer].units
    return Rank.CERTAIN, (
        f"All {units} units of layer {layer + 1} started with the same weights, "
        "so they get the same gradient and do the work of one."
    )


def input_scale(e: Examination) -> Sign:
    if e.settings.data.standardize or e.settings.model.input_norm:
        return None
    x = e.sample.x.astype(np.float64)
    if e.run.dataset.source.is_images:
        top = np.abs(x).max()
        return (
            (Rank.CERTAIN, f"The pixels reach {figure(top)}, where the network expects about 1.")
            if top > 30
            else None
        )
    sizes, spreads, names = np.sqrt(np.square(x).mean(axis=0)), x.std(axis=0), e.run.dataset.encoder.names
    # Flags for a category are small when it is rare, and that does no harm.
    varied = np.flatnonzero((spreads > 0) & ~np.isin(x, (0, 1)).all(axis=0))
    if not len(varied):
        return None
    large, small = varied[sizes[varied].argmax()], varied[spreads[varied].argmin()]
    if large != small and sizes[large] > 15 * spreads[small]:
        return Rank.CERTAIN if sizes[large] > 30 * spreads[small] else Rank.LIKELY, (
            f"The inputs are not scaled: {names[large]} is about {figure(sizes[large])} in size, "
            f"while {names[small]} varies by only {figure(spreads[small])}."
        )
    if not 0.05 < sizes[large] < 10:
        return Rank.LIKELY if 0.02 < sizes[large] < 30 else Rank.CERTAIN, (
            f"The inputs are not scaled: {names[large]} is about {figure(sizes[large])} in size, "
            "where the network expects about 1."
        )
    return None


def over_regularized(e: Examination) -> Sign:
    train, dropout = e.settings.train, e.settings.model.dropout
    factor = 1 - e.rate * (train.weight_decay + 2 * train.l2 * (train.optimizer in PLAIN))
    if factor < -1:
        return Rank.CERTAIN, (
            f"The penalty is too strong for this rate: by itself it multiplies every weight by {figure(factor)} "
            "at each step."
        )
    if e.diverged or not any(e.settings.get(key) for key in UNREGULARISED):
        return None
    penalties = {"L2": train.l2, "L1": train.l1, "weight decay": train.weight_decay}
    named = " with ".join(f"{name} {value:g}" for name, value in penalties.items() if value)
    left = float(np.linalg.norm(e.now.weight_norms) / np.linalg.norm(e.start.weight_norms))
    if named and left < 0.4:
        return (
            Rank.CERTAIN,
            f"The penalty is too strong: {named} has shrunk the weights to {figure(left)} of their first size.",
        )
    freed = loss_after(e.run, UNREGULARISED, e.burst_steps)
    if freed < 0.9 * e.unchanged or (named and left < 0.8) or dropout >= 0.6:
        named = " with ".join(filter(None, [named, f"dropout {dropout:g}" if dropout else ""]))
        return Rank.LIKELY if freed < 0.97 * e.unchanged or dropout >= 0.6 else Rank.POSSIBLE, (
            f"Regularisation holds the network back: without {named}, {e.burst_steps} more steps "
            f"give a training loss of {figure(freed)} instead of {figure(e.unchanged)}."
        )
    return None


def exploding(e: Examination) -> Sign:
    if e.had_learned:
        return None
    start = e.start
    growth = start.spreads[-1] / max(e.sample.x.std(), 1)
    if not growth < 12:
        return Rank.CERTAIN if not growth < 50 else Rank.LIKELY, (
            f"The starting weights are too large: the signal grows {figure(growth)}-fold on its way through, "
            f"and gradient norms start at up to {figure(start.grad_norms.max())}."
        )
    if (ratio := start.grad_norms[0] / start.grad_norms[-1]) > 30 and len(start.grad_norms) > 4:
        return (
            Rank.LIKELY,
            f"The gradient explodes on its way back: layer 1 starts with {figure(ratio)} times the last layer's.",
        )
    return None


def vanishing(e: Examination) -> Sign:
    start, now = e.start, e.now
    if e.diverged or e.had_learned or len(now.sizes) < 2 or start.dead.max() > 0.9 or start.clones.max() == 1:
        return None
    was, left = (vitals.spreads[-1] / e.sample.x.std() for vitals in (start, now))
    if not was < 0.01 or leap_of(e):
        return None
    rank = Rank.SYMPTOM if was > 0.002 else Rank.CERTAIN if left < 0.05 else Rank.LIKELY
    if 0 < (ratio := now.grad_norms[0] / now.grad_norms[-1]) < 0.01:
        return rank, f"The gradient vanishes on its way back: layer 1 gets {figure(ratio)} of the last layer's."
    return rank, (
        f"The signal fades on its way through: at the start only {figure(was)} of the inputs' spread reached "
        f"the output, and no gradient norm was above {figure(start.grad_norms.max())}."
    )


def dead_units(e: Examination) -> Sign:
    dead, at_first = e.now.dead, e.start.dead
    if e.diverged or not len(dead) or not (dead.max() >= 0.7 or dead.mean() >= 0.45):
        return None
    layer = int(dead.argmax())
    from_birth = at_first.max() >= 0.7 and e.start.clones.max() < 1
    return Rank.CERTAIN if from_birth else Rank.SYMPTOM, (
        f"{dead[layer]:.0%} of layer {layer + 1}'s units are dead, with no positive input on any training example; "
        f"{at_first[layer]:.0%} were at the start."
    )


def saturated(e: Examination) -> Sign:
    if e.diverged:
        return None
    objective = e.run.setup.objective
    if e.run.dataset.classes and objective.loss_name != "cross_entropy":
        top = (
            e.predictions.max(axis=1)
            if isinstance(objective.head, SoftmaxHead)
            else np.abs(e.predictions - 0.5) + 0.5
        )
        if (stuck := np.mean((top > 0.99) & (likeliest(e.predictions) != e.sample.y))) > 0.1:
            return Rank.CERTAIN if e.start.sizes[-1] > 3 else Rank.SYMPTOM, (
                f"The output is saturated: it is sure and wrong on {stuck:.0%} of the examples, "
                f"and there {objective.loss.label} gives almost no gradient."
            )
    shares = np.maximum(e.now.saturated, 0 if e.had_learned else e.start.saturated)
    if shares.max(initial=0) < 0.3:
        return None
    layer = int(shares.argmax())
    are = "are" if e.now.saturated[layer] == shares[layer] else "started"
    return Rank.CERTAIN if e.start.saturated.max() >= 0.3 else Rank.SYMPTOM, (
        f"{shares[layer]:.0%} of layer {layer + 1}'s units {are} saturated, "
        "on the flat part of their activation, where little gradient passes."
    )


def lr_too_high(e: Examination) -> Sign:
    highest = e.curve("rate", 0)[1].max()
    opening = f"The learning rate {figure(e.rate)} is too high"
    past = f"The learning rate was too high at {figure(highest)}" if highest > 3 * e.rate else opening
    leap = leap_of(e)
    rank = Rank.CERTAIN if highest >= 30 * usual_rate(e.settings.train.optimizer) else Rank.LIKELY
    if e.diverged:
        return rank, f"{past}: {leap or 'the weights grew until they overflowed'}."
    stride = np.median(e.curve("update_ratio", 0)[1], axis=1).max()
    damaged = np.max(e.now.dead + e.now.saturated - e.start.dead - e.start.saturated, initial=0) > 0.4
    if leap and (damaged or stride > 0.3):
        return rank, f"{past}: {leap}."
    if damaged and stride > 0.1:
        return rank, f"{past}: single steps moved the weights by {stride:.0%} and left many units stuck."
    if e.bounce > 0.05 * e.loss or e.loss > 1.02 * e.chance:
        calmer = loss_after(e.run, STEADY_RATE | {"train.lr": e.rate / 10}, e.burst_steps)
        if calmer < 0.93 * e.loss and (calmer < 0.95 * e.unchanged or e.bounce > 0.2 * e.loss):
            return Rank.LIKELY if e.rate > usual_rate(e.settings.train.optimizer) else Rank.SYMPTOM, (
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
    if train.optimizer in PLAIN and 0 < train.clip_norm < norm / 10:
        return (
            Rank.LIKELY,
            f"The steps are too small: clipping cuts the gradient from {figure(norm)} to {train.clip_norm:g}.",
        )
    usual = usual_rate(train.optimizer)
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
    if e.is_linear and base.method != "a linear fit" and e.progress < 0.05:
        return (
            Rank.CERTAIN,
            f"With no bend between its layers the network is linear, which is too simple: {evidence}",
        )
    if frozen := e.settings.train.frozen:
        return Rank.LIKELY, f"With {len(frozen)} of its layers frozen the network underfits: {evidence}"
    rank = Rank.LIKELY if e.is_narrow else Rank.POSSIBLE
    return rank, f"The network underfits{' so far' if e.progress > 0.1 else ''}: {evidence}"


# Among signs of equal rank, the earlier here is the likelier.
SET_UP_SIGNS: Signs = {
    "symmetry": (symmetry, "gradient"),
    "input_scale": (input_scale, "gradient"),
    "over_regularized": (over_regularized, "loss"),
    "saturated": (saturated, "dead"),
    "exploding": (exploding, "gradient"),
    "dead_units": (dead_units, "dead"),
    "vanishing": (vanishing, "gradient"),
}
SIGNS: Signs = SET_UP_SIGNS | {
    "lr_too_high": (lr_too_high, "loss"),
    "lr_too_low": (lr_too_low, "loss"),
    "underfitting": (underfitting, "loss"),
}
