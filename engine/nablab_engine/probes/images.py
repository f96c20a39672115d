"""These probes find an image network's mistakes, its first filters and its feature maps."""

from dataclasses import dataclass

import numpy as np

from nablab_engine.arrays import Floats, Integers, by_class
from nablab_engine.errors import InputError
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run


@dataclass(frozen=True)
class Answers:
    """It holds the network's answers for some validation examples, the worst first."""

    positions: Integers  # in the validation split
    true: Floats
    predicted: Floats  # a class's position, or a value
    chance: Floats | None  # the probability that the network gives to the predicted class


def require_images(run: Run) -> None:
    if not run.dataset.source.is_images:
        raise InputError("this data set is not made of images")


@steady_arithmetic()
def worst_first(run: Run, positions: Integers, threshold: float = 0.5) -> Answers:
    """Sort examples by how far a wrong class's logit exceeds the true one's, so that mistakes come first.

    This works for any data that has one target for each example.
    """
    split = run.dataset.validation
    z, true = run.evaluator.outputs(split.x[positions]).astype(np.float64), split.y[positions]
    predictions = run.setup.objective.predictions(z)
    if not run.dataset.classes:
        order = np.argsort(-np.abs(predictions - true), kind="stable")
        return Answers(positions[order], true[order], predictions[order], None)
    z = run.setup.objective.head.logits(z).astype(np.float64)
    if len(z) == 1:
        z = np.stack([np.full_like(true, np.log(threshold) - np.log(1 - threshold)), z[0]])
    named, is_true = z.argmax(axis=0), np.arange(len(z))[:, None] == true
    lead = np.where(is_true, -np.inf, z).max(axis=0) - z.T[is_true.T]
    order = np.lexsort((-lead, named == true))
    return Answers(positions[order], true[order], named[order], by_class(predictions)[order, named[order]])


def first_filters(run: Run) -> Floats:
    """Return the first layer's weights as (unit, channel, row, column). A dense unit's form a whole picture."""
    require_images(run)
    block = run.setup.architecture.layers[0]
    return block.weights(run.state.weights).T.reshape(block.units, *block.spec.receptive_field)


@steady_arithmetic()
def feature_maps(run: Run, position: int) -> list[Floats]:
    """Return each convolution's response to one validation image, before pooling, as (filter, row, column)."""
    x = run.dataset.validation.x
    if position not in range(len(x)):
        raise InputError(f"there are {len(x):,} validation images, counted from 0; got {position}")
    network = next(run.evaluator.passes(x[[position]]))
    signals = [stage.activation.y for stage in network.stages if stage.activation and stage.block.spec.makes_maps]
    return [signal.value.reshape(signal.shape).copy() for signal in signals]
