"""These rules find faults in the initialisation, the inputs and the penalties of a run that is doing badly."""

import numpy as np

from nablab_engine.arrays import Floats, by_class
from nablab_engine.doctor.cures import NO_PENALTIES
from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.measure import likeliest
from nablab_engine.doctor.rules import Match, Rank
from nablab_engine.doctor.rules.learning_rate import describe_spike
from nablab_engine.figures import figure

UNREGULARISED = NO_PENALTIES | {"model.dropout": 0}
SURVEYED_VALUES = 1_000_000


def symmetry(e: Examination) -> Match:
    if e.had_learned or e.start.identical.max(initial=0) < 1:
        return None
    if not (e.now.weight_norms.any() or e.now.grad_norms.any()):
        return Rank.CERTAIN, "Every weight started at 0, so no gradient reaches any of them and they stay there."
    layer = int(e.start.identical.argmax())
    units = e.layers[layer].units
    return Rank.CERTAIN, (
        f"All {units} units of layer {layer + 1} started with the same weights, "
        "so they get the same gradient and do the work of one."
    )


def some_rows(e: Examination) -> Floats:
    """Return the sample's inputs. If they are very wide, return fewer rows, so that a copy stays small."""
    return e.sample.x[:: 1 + e.sample.x.size // SURVEYED_VALUES]


def input_scale(e: Examination) -> Match:
    if e.settings.data.standardize or e.settings.model.input_norm:
        return None
    x = some_rows(e).astype(np.float64)
    if e.dataset.source.is_images:
        top = np.abs(x).max()
        message = f"The pixels reach {figure(top)}, where the network expects about 1."
        return (Rank.CERTAIN, message) if top > 30 else None
    sizes, spreads, names = np.sqrt(np.square(x).mean(axis=0)), x.std(axis=0), e.dataset.encoder.names
    # A one-hot column is small when its category is rare. That does no harm, so it is left out.
    varied = np.flatnonzero((spreads > 0) & ~np.isin(x, (0, 1)).all(axis=0))
    if not len(varied):
        return None
    large, small = varied[sizes[varied].argmax()], varied[spreads[varied].argmin()]
    opening = f"The inputs are not scaled: {names[large]} is about {figure(sizes[large])} in size"
    if large != small and (ratio := sizes[large] / spreads[small]) > 15:
        rank = Rank.CERTAIN if ratio > 30 else Rank.LIKELY
        return rank, f"{opening}, while {names[small]} varies by only {figure(spreads[small])}."
    if 0.05 < sizes[large] < 10:
        return None
    rank = Rank.LIKELY if 0.02 < sizes[large] < 30 else Rank.CERTAIN
    return rank, f"{opening}, where the network expects about 1."


def over_regularized(e: Examination) -> Match:
    train, dropout = e.settings.train, e.settings.model.dropout
    factor = 1 - e.rate * (train.weight_decay + 2 * train.l2 * (not e.optimiser.rescales))
    if factor < -1:
        return Rank.CERTAIN, (
            f"The penalty is too strong for this rate: by itself it multiplies every weight by {figure(factor)} "
            f"at each step{', before any momentum' if 'momentum' in e.optimiser.uses else ''}."
        )
    if e.diverged or not any(e.settings.get(key) for key in UNREGULARISED):
        return None
    penalties = {"L2": train.l2, "L1": train.l1, "weight decay": train.weight_decay}
    named = " with ".join(f"{name} {value:g}" for name, value in penalties.items() if value)
    left = float(np.linalg.norm(e.now.weight_norms) / np.linalg.norm(e.start.weight_norms))
    shrunk = f"{named} has shrunk the weights to {figure(left)} of their first size."
    if named and left < 0.4:
        return Rank.CERTAIN, f"The penalty is too strong: {shrunk}"
    freed = e.loss_with(UNREGULARISED)
    is_suspect = (named and left < 0.8) or dropout >= 0.6
    if freed < (0.97 if is_suspect else 0.9) * e.loss_unchanged:
        named = " with ".join(filter(None, [named, f"dropout {dropout:g}" if dropout else ""]))
        return Rank.LIKELY, (
            f"Regularisation holds the network back: without {named}, {e.lookahead_steps} more steps "
            f"give a training loss of {figure(freed)} instead of {figure(e.loss_unchanged)}."
        )
    if dropout >= 0.6:
        return Rank.LIKELY, f"Dropout is too strong: each step drops {dropout:.0%} of the units."
    return (Rank.POSSIBLE, f"The penalty may be too strong: {shrunk}") if is_suspect else None


def exploding(e: Examination) -> Match:
    if e.had_learned:
        return None
    start = e.start
    growth = start.spreads[-1] / max(some_rows(e).std(), 1)
    if not growth < 12:
        return Rank.CERTAIN if not growth < 50 else Rank.LIKELY, (
            f"The starting weights are too large: the signal grows {figure(growth)}-fold on its way through, "
            f"and gradient norms start at up to {figure(start.grad_norms.max())}."
        )
    if (ratio := start.grad_norms[0] / start.grad_norms[-1]) > 30 and len(start.grad_norms) > 4:
        return Rank.LIKELY, f"The gradient explodes on its way back: layer 1 gets {figure(ratio)} times the last's."
    return None


def vanishing(e: Examination) -> Match:
    start, now = e.start, e.now
    if e.diverged or e.had_learned or len(now.rms) < 2 or start.dead.max() > 0.9 or start.identical.max() == 1:
        return None
    was, left = (each.spreads[-1] / some_rows(e).std() for each in (start, now))
    if not was < 0.01 or describe_spike(e):
        return None
    rank = Rank.SYMPTOM if was > 0.002 else Rank.CERTAIN if left < 0.05 else Rank.LIKELY
    if 0 < (ratio := now.grad_norms[0] / now.grad_norms[-1]) < 0.01:
        return rank, f"The gradient vanishes on its way back: layer 1 gets {figure(ratio)} of the last layer's."
    return rank, (
        f"The signal fades on its way through: at the start only {figure(was)} of the inputs' spread reached "
        f"the output, and no gradient norm was above {figure(start.grad_norms.max())}."
    )


def dead_units(e: Examination) -> Match:
    dead, at_first = e.now.dead, e.start.dead
    if e.diverged or not len(dead) or not (dead.max() >= 0.7 or dead.mean() >= 0.45):
        return None
    layer = int(dead.argmax())
    from_the_start = at_first.max() >= 0.7 and e.start.identical.max() < 1
    return Rank.CERTAIN if from_the_start else Rank.SYMPTOM, (
        f"{dead[layer]:.0%} of layer {layer + 1}'s units are dead, with no positive sum on any training example; "
        f"{at_first[layer]:.0%} were at the start."
    )


def saturated(e: Examination) -> Match:
    if e.diverged:
        return None
    objective = e.objective
    if e.dataset.classes and objective.loss_name != "cross_entropy":
        top = by_class(e.predictions).max(axis=1)
        if (stuck := np.mean((top > 0.99) & (likeliest(e.predictions) != e.sample.y))) > 0.1:
            return Rank.CERTAIN if e.start.rms[-1] > 3 else Rank.SYMPTOM, (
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
