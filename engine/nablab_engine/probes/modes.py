"""Dropout and batch norm act one way in training and another in predicting. These probes show both ways."""

from dataclasses import dataclass

from nablab_engine.arrays import Booleans, Floats
from nablab_engine.nn.dropout import Dropout
from nablab_engine.nn.norms import BatchNorm
from nablab_engine.recipe.settings import WRONG_MODES
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import Score
from nablab_engine.training.inspection import Inspectable


@dataclass(frozen=True)
class NormReading:
    """Each array has an entry for each unit or channel."""

    layer: int  # counted from 1; the norm on the inputs is 0
    examples: int  # in the next batch
    is_measured: bool  # a batch that gives a unit one value is normalised by the running statistics
    gamma: Floats
    beta: Floats
    batch_mean: Floats
    batch_variance: Floats
    running_mean: Floats
    running_variance: Floats


def in_mode(run: Inspectable, *left_training: str) -> Inspectable:
    """Return the same weights in a network that has only these of `WRONG_MODES` on. It is for reading."""
    settings = run.settings.updated({key: key in left_training for key in WRONG_MODES})
    return run if settings == run.settings else Inspectable(run.setup.changed(settings), run.state)


@steady_arithmetic()
def validation_in_mode(run: Inspectable, *left_training: str) -> Score:
    return in_mode(run, *left_training).evaluator.score(run.dataset.validation)


@steady_arithmetic()
def dropped_units(run: Inspectable) -> list[Booleans | None]:
    """For each layer, mark the units that the next step drops for the first example of its batch.

    A layer gets None if it has no dropout, or if its dropout takes single pixels and not whole units.
    """
    network, dropped = run.step_on_copy().network, list[Booleans | None]()
    for block in run.setup.architecture.layers:
        masks = [layer.mask for node in block.nodes if isinstance(layer := network.layers.get(node), Dropout)]
        dropped.append(masks[0][:, 0] == 0 if masks and not block.spec.makes_maps else None)
    return dropped


@steady_arithmetic()
def batch_norms(run: Inspectable) -> list[NormReading]:
    """Read each batch norm as it is now, beside what it will measure on the next batch."""
    network, readings = run.step_on_copy().network, []
    numbers = {node: n for n, block in enumerate(run.setup.architecture.layers, 1) for node in block.nodes}
    for node, layer in network.layers.items():
        if isinstance(layer, BatchNorm):
            gamma, beta = (slot.of(run.state.weights).copy() for slot in node.parameters.values())
            running = (slot.of(run.state.statistics).copy() for slot in node.statistics.values())
            batch = layer.mean.flatten(), layer.variance.flatten()
            where = numbers.get(node, 0), layer.x.value.shape[1], layer.measured
            readings.append(NormReading(*where, gamma, beta, *batch, *running))
    return readings
