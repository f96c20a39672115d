"""These probes tell what each unit outputs, how the units are joined, and when each was stuck.

Here the inputs count as layer 0. An image's channel counts as one unit, and so does a convolution's filter.
"""

from collections.abc import Sequence

import numpy as np

from nablab_engine.arrays import Booleans, Floats, Integers
from nablab_engine.data.dataset import Dataset
from nablab_engine.nn.architecture import Architecture
from nablab_engine.probes.observed import Observed
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run


def widths(architecture: Architecture) -> list[int]:
    """Return how many units each layer has, from the inputs to the outputs."""
    return [architecture.input_shape[0], *(layer.units for layer in architecture.layers)]


def input_names(dataset: Dataset) -> list[str]:
    """Only a table's inputs have names that are worth showing."""
    return [] if dataset.source.is_images else dataset.encoder.names


@steady_arithmetic()
def unit_outputs(run: Run, x: Floats, chosen: Sequence[slice]) -> list[Floats]:
    """Return each layer's chosen units as an array of (unit, row, column, example). A dense unit is one pixel."""
    parts = []
    for network in run.evaluator.passes(x):
        # A filter is shown before pooling, because pooling may reduce it to a single number.
        hidden = [s.activation.y if s.activation and s.block.spec.makes_maps else s.y for s in network.stages[:-1]]
        values = [s.value.reshape(*(*s.shape, 1, 1)[:3], -1) for s in (network.input, *hidden)]
        values.append(np.atleast_2d(run.setup.objective.predictions(network.output.value).T)[:, None, None])
        parts.append([layer[units].copy() for layer, units in zip(values, chosen, strict=True)])
    return [np.concatenate(layer, axis=-1) for layer in zip(*parts, strict=True)]


def connections(architecture: Architecture, flat: Floats, chosen: Sequence[slice]) -> list[Floats]:
    """Return each layer's weights or gradients between the chosen units, as a matrix of (from, to).

    A channel reaches a unit through many weights, and the largest of them stands for all.
    """
    matrices = []
    for index, (layer, senders) in enumerate(zip(architecture.layers, widths(architecture), strict=False)):
        bundles = layer.weights(flat).reshape(senders, -1, layer.units)[chosen[index], :, chosen[index + 1]]
        if bundles.shape[1] > 1:
            bundles = np.take_along_axis(bundles, np.abs(bundles).argmax(axis=1, keepdims=True), axis=1)
        matrices.append(bundles[:, 0].copy())
    return matrices


def stuck_at(source: Observed, steps: Integers) -> Booleans:
    """Return a row for each step. It marks the hidden units that were dead or saturated when last measured."""
    curve = source.history["stuck_units"]
    rows = curve.values[np.searchsorted(curve.steps, steps, side="right") - 1]
    return np.unpackbits(rows, axis=1, count=sum(layer.units for layer in source.layers[:-1])).astype(bool)
