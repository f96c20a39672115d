"""After an overflow, the post-mortem replays the last steps one at a time."""

from dataclasses import dataclass

import numpy as np

from nablab_engine.recipe.changes import Change
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run
from nablab_engine.training.state import Divergence, Quantity

REPLAYED_STEPS = 8


@dataclass(frozen=True)
class Moment:
    """The network after some step. Lists have an entry for each weight layer, input first."""

    step: int
    loss: float
    sums: list[float]  # the root mean square of each layer's sums
    grad_norms: list[float]
    weight_norms: list[float]


@dataclass(frozen=True)
class PostMortem:
    step: int
    layer: int
    quantity: Quantity
    message: str
    moments: list[Moment]
    change: Change | None  # the last change before the overflow


def overflow_in_words(overflow: Divergence) -> str:
    what = "the loss after" if overflow.quantity == "loss" else f"the {overflow.quantity} of"
    return f"Diverged at step {overflow.step:,}: {what} layer {overflow.layer} overflowed first."


@steady_arithmetic()
def post_mortem(run: Run) -> PostMortem | None:
    """Return None unless the run has diverged."""
    if not (overflow := run.divergence):
        return None
    replay = run.fork()
    moments = [moment(replay.seek(step)) for step in range(max(run.step - REPLAYED_STEPS + 1, 0), run.step + 1)]
    change = run.recipe.changes[run.state.applied - 1] if run.state.applied else None
    return PostMortem(
        overflow.step, overflow.layer, overflow.quantity, overflow_in_words(overflow), moments, change
    )


def moment(run: Run) -> Moment:
    loss, coming = run.evaluation().train.loss, run.next_step()
    stages = next(run.evaluator.passes(run.evaluator.sample.x)).stages
    sums = [float(np.sqrt(np.square(stage.sums.value, dtype=np.float64).mean())) for stage in stages]
    return Moment(run.step, loss, sums, coming.grad_norms.tolist(), coming.weight_norms.tolist())
