"""These rules find what goes wrong only with sequences."""

import numpy as np

from nablab_engine.doctor.rules import Rank, Seen
from nablab_engine.doctor.run_examination import RunExamination
from nablab_engine.figures import figure

FADED = 1e-3  # the share of the gradient that is left at the first position


def leak(e: RunExamination) -> Seen | None:
    if not e.run.setup.sees_its_targets:
        return None
    message = (
        "Each position is asked for the next symbol, and attention can read that symbol. "
        "So the scores, even in validation, say nothing about how well the network predicts."
    )
    return Seen(Rank.FROM_THE_START, message)


def vanishing_through_time(e: RunExamination) -> Seen | None:
    """With a target at every position, each has a gradient of its own, so nothing can be seen to fade."""
    if e.diverged or e.dataset.source.sequences != "one" or e.run.settings.model.recurrent == "none":
        return None
    embedded = e.run.step_on_copy().network.stages[0].sums
    norms = np.sqrt(np.square(embedded.by_position(embedded.grad), dtype=np.float64).sum(axis=(0, 1)))
    if not norms[0] < FADED * norms.max():
        return None
    share, position = figure(norms[0] / norms.max()), norms.argmax() + 1
    message = f"The gradient vanishes through time: position 1 gets {share} of what position {position} gets."
    return Seen(Rank.FROM_THE_START, message, "gradient")
