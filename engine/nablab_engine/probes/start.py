"""These probes tell whether a network has started well: its first loss, and the gradient at its activations."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from math import log

from nablab_engine.arrays import Floats, by_class
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import Evaluator
from nablab_engine.training.inspection import Inspectable
from nablab_engine.training.run import Run
from nablab_engine.training.weights import draw_weights, first_state


@dataclass(frozen=True)
class Start:
    """The network as it was when its weights were last drawn, on the training rows that are watched."""

    step: int
    loss: float
    chance: float  # the loss of the best guess that ignores the inputs
    classes: int
    even: float | None  # ln(classes), the cross-entropy of giving each class the same chance; None for other losses
    confidence: float | None  # the mean chance that it gives to its likeliest class


@steady_arithmetic()
def start_of(run: Run) -> Start:
    state = run.state
    made = bisect_right(run.recipe.changes, state.drawn_at, hi=state.applied, key=lambda change: change.step)
    setup = run.setup if made == state.applied else run.first_setup.changed(run.settings_log[made])
    drawn = replace(first_state(setup), weights=draw_weights(setup, "weights", state.draws), step=state.drawn_at)
    evaluator, objective, classes = Evaluator(setup, drawn), setup.objective, len(setup.dataset.classes)
    is_plain = objective.loss_name == "cross_entropy" and objective.class_weights is None
    return Start(
        step=state.drawn_at,
        loss=evaluator.score(evaluator.sample).loss,
        chance=objective.chance(),
        classes=classes,
        even=log(classes) if is_plain else None,
        confidence=float(by_class(evaluator.predict(evaluator.sample.x)).max(axis=1).mean()) if classes else None,
    )


@steady_arithmetic()
def activation_gradients(run: Inspectable) -> list[Floats]:
    """Return ∂L/∂a for each hidden layer on the next batch, where L is the batch's mean loss.

    As in `signals`, a layer with no activation function of its own gives the gradient at its outputs.
    """
    stages = run.step_on_copy().network.stages[:-1]
    tensors = [stage.activation.y if stage.activation else stage.sums for stage in stages]
    return [tensor.without_padding(tensor.grad).copy() for tensor in tensors]
