"""These rules read the inputs, units, gradients and updates in the layers of any `Observed`."""

import numpy as np

from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.rules import Rank, Seen
from nablab_engine.doctor.rules.curves import describe_leap
from nablab_engine.figures import figure

HUGE_GRADIENT, TINY_GRADIENT = 100, 0.002  # norms before the first step, for targets of size 1
FADED = 0.01  # the share of the gradient, or of the inputs' spread, that is left at the other end
MOSTLY_DEAD, HALF_DEAD = 0.7, 0.45  # shares of one layer, and of the whole network
OFTEN_SATURATED = 0.3  # the share of one layer
TINY_UPDATE = 1e-4  # the size of a step, as a share of the weights
UNSCALED = 30  # inputs are unscaled if their size is this many times more or less than 1, or than another's


def symmetry(e: Examination) -> Seen | None:
    for layer, signals in zip(e.layers, [] if e.diverged or e.had_learned else e.signals, strict=False):
        a = signals.activations
        # Rounding lets identical units drift a little apart.
        if len(a) > 1 and np.ptp(a[0]) and np.abs(a - a[0]).max() <= 1e-3 * a[0].std():
            message = f"All {layer.units} units of layer {layer.name} give the same output."
            return Seen(Rank.FROM_THE_START, message, "gradient", layer.name)
    return None


def input_scale(e: Examination) -> Seen | None:
    x = e.inputs.astype(np.float64)
    sizes, spreads = np.sqrt(np.square(x).mean(axis=1)), x.std(axis=1)
    # A one-hot input is small when its category is rare. That does no harm, so it is left out.
    varied = np.flatnonzero((spreads > 0) & ~np.isin(x, (0, 1)).all(axis=1))
    if not len(varied):
        return None
    largest, typical = varied[sizes[varied].argmax()], varied[spreads[varied].argsort()[(len(varied) - 1) // 2]]
    names = e.input_names if len(e.input_names) == len(x) else [f"input {n + 1}" for n in range(len(x))]
    if largest != typical and sizes[largest] > UNSCALED * spreads[typical]:
        contrast = f"while {names[typical]} varies by only {figure(spreads[typical])}"
    elif not 1 / UNSCALED < sizes[largest] < UNSCALED:
        contrast = "where the network expects about 1"
    else:
        return None
    message = f"The inputs are not scaled: {names[largest]} is about {figure(sizes[largest])} in size, {contrast}."
    return Seen(Rank.FROM_THE_START, message, "gradient")


def exploding(e: Examination) -> Seen | None:
    norms = e.first("grad_norm")
    if e.had_learned or not (norms > HUGE_GRADIENT * max(e.target_size, 1)).any():
        return None
    layer = int(np.nanargmax(norms))
    message = f"The gradient explodes: at the start, its norm was up to {figure(norms[layer])}."
    return Seen(Rank.FROM_THE_START, message, "gradient", e.layers[layer].name)


def vanishing(e: Examination) -> Seen | None:
    if e.diverged or e.had_learned or len(e.layers) < 2 or describe_leap(e) or dead_units(e):
        return None
    now, name = np.median(e.recent("grad_norm"), axis=0), e.layers[0].name
    rank = Rank.FROM_THE_START if e.first("grad_norm")[0] < TINY_GRADIENT else Rank.AFTER_EFFECT
    if 0 < (ratio := now[0] / now[-1]) < FADED:
        message = f"The gradient vanishes: layer {name} gets {figure(ratio)} of the last layer's."
        return Seen(rank, message, "gradient", name)
    if e.signals and (left := e.signals[-1].outputs.std(axis=-1).mean() / e.inputs.std(axis=1).mean()) < FADED:
        message = f"The signal fades: only {figure(left)} of the inputs' spread reaches the output layer."
        return Seen(rank, message, "gradient")
    return None


def dead_units(e: Examination) -> Seen | None:
    at_first, dead = e.stuck("dead")
    if e.diverged or not len(dead) or not (dead.max() >= MOSTLY_DEAD or dead.mean() >= HALF_DEAD):
        return None
    name = e.layers[int(dead.argmax())].name
    message = f"{dead.max():.0%} of layer {name}'s units are dead."
    return Seen(Rank.FROM_THE_START if at_first.max() >= MOSTLY_DEAD else Rank.AFTER_EFFECT, message, "dead", name)


def saturated(e: Examination) -> Seen | None:
    at_first, now = e.stuck("saturated")
    shares = np.fmax(now, 0 if e.had_learned else at_first)
    if e.diverged or not shares.max(initial=0) >= OFTEN_SATURATED:
        return None
    name, are = e.layers[int(shares.argmax())].name, "are" if now.max() == shares.max() else "started"
    message = f"{shares.max():.0%} of layer {name}'s units {are} saturated, where little gradient passes."
    rank = Rank.FROM_THE_START if at_first.max() >= OFTEN_SATURATED else Rank.AFTER_EFFECT
    return Seen(rank, message, "dead", name)


def not_updating(e: Examination) -> Seen | None:
    still = (e.recent("update_ratio") == 0).all(axis=0) & (e.recent("grad_norm") > 0).all(axis=0)
    if e.diverged or not still.any():
        return None
    name = e.layers[still.argmax()].name
    whose = "" if still.all() else f" of layer {name}"
    return Seen(Rank.ON_THE_WAY, f"The weights{whose} do not move, although they get a gradient.", "gradient", name)


def tiny_steps(e: Examination) -> Seen | None:
    if e.diverged or not 0 < (ratio := np.median(e.recent("update_ratio"), axis=0).max()) < TINY_UPDATE:
        return None
    return Seen(Rank.AFTER_EFFECT, f"Each step moves the weights by at most {figure(ratio)} of their size.")
