"""These rules need a recipe. They find faults in the weights, the inputs, the penalties and the loss."""

import numpy as np

from nablab_engine.arrays import by_class
from nablab_engine.doctor.cures import NO_PENALTIES
from nablab_engine.doctor.evidence import RunExamination
from nablab_engine.doctor.measure import likeliest
from nablab_engine.doctor.rules import Match, Rank
from nablab_engine.figures import figure

UNREGULARISED = NO_PENALTIES | {"model.dropout": 0}
SURVEYED_VALUES = 1_000_000


def zero_weights(e: RunExamination) -> Match:
    coming = e.run.next_step()
    if e.had_learned or coming.weight_norms.any() or coming.grad_norms.any():
        return None
    return Rank.CERTAIN, "Every weight started at 0, so no gradient reaches any of them and they stay there."


def input_scale(e: RunExamination) -> Match:
    if e.settings.data.standardize or e.settings.model.input_norm:
        return None
    x = e.sample.x[:: 1 + e.sample.x.size // SURVEYED_VALUES].astype(np.float64)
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


def over_regularized(e: RunExamination) -> Match:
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
    now, at_first = (run.next_step().weight_norms for run in (e.run, e.run.at_initialisation()))
    left = float(np.linalg.norm(now) / np.linalg.norm(at_first))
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


def saturated_output(e: RunExamination) -> Match:
    if e.diverged or not e.dataset.classes or e.objective.loss_name == "cross_entropy":
        return None
    predictions = e.predict(e.sample.x)
    stuck = np.mean((by_class(predictions).max(axis=1) > 0.99) & (likeliest(predictions) != e.sample.y))
    if stuck <= 0.1:
        return None
    return Rank.SYMPTOM if e.had_learned else Rank.CERTAIN, (
        f"The output is saturated: it is sure and wrong on {stuck:.0%} of the examples, "
        f"and there {e.objective.loss.label} gives almost no gradient."
    )
