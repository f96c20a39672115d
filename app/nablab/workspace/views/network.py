"""The network as a diagram: a picture in each neuron, and the edges between them."""

from typing import Literal, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from nablab.workspace.views import View
from nablab_engine import InputError, Run
from nablab_engine.arrays import Booleans, Floats
from nablab_engine.data.dataset import Dataset
from nablab_engine.probes.boundary import plane_of
from nablab_engine.probes.modes import dropped_units
from nablab_engine.probes.neurons import connections, input_names, unit_outputs, widths
from nablab_engine.training.cost import affordable_side

LARGEST_SIDE = 32
WEIGHTS_SHOWN = 8


class DiagramColumn(TypedDict):
    units: int
    first: int  # the first unit that is shown, counted from 1
    pictures: NDArray[np.uint8]
    edges: Floats | None
    stuck: Booleans | None
    dropped: Booleans | None  # by the next step, for the first example of its batch


class DiagramColumns(TypedDict):
    step: int
    columns: list[DiagramColumn]
    inputs: list[str]


class WeightRow(TypedDict):
    input: int | None  # None for the bias
    name: str | None
    value: float
    gradient: float


class NeuronWeights(TypedDict):
    fan_in: int
    rows: list[WeightRow]
    dead: bool


class Diagram(View):
    units: int = Field(default=8, ge=1, le=64)  # the most that are shown of one hidden layer
    ends: int = Field(default=8, ge=1, le=64)  # the most inputs or outputs that are shown
    side: int = Field(default=16, ge=4, le=LARGEST_SIDE)
    edges: Literal["weights", "gradients"] = "weights"
    around: tuple[int, int] | None = None  # a layer, and a unit of it that must be among those shown
    axes: tuple[int, ...] | None = None

    def look(self, run: Run) -> DiagramColumns:
        """Return a column for each layer, inputs first. Images have no plane, so one example is shown instead."""
        architecture, dataset = run.setup.architecture, run.dataset
        counts, images = widths(architecture), dataset.source.is_images
        room = [self.ends, *[self.units] * (len(counts) - 2), self.ends]
        chosen = [self._shown(layer, count, room[layer]) for layer, count in enumerate(counts)]
        side = min(self.side, affordable_side(architecture))
        x = dataset.validation.x[:1] if images else plane_of(dataset, self.axes).grid(side)
        outputs = unit_outputs(run, x, chosen)
        # The inputs, and activations with a fixed range, are drawn on a fixed scale.
        is_bounded = [True, *(layer.stuck == "saturated" for layer in run.layers)]
        pictures = [
            of_an_image(values) if images else of_a_plane(values, side, least=float(is_bounded[layer]))
            for layer, values in enumerate(outputs[:-1])
        ]
        pictures.append(levels(signed(outputs[-1], dataset).reshape(len(outputs[-1]), -1, 1 if images else side)))

        flat = run.state.weights if self.edges == "weights" else run.next_step().gradient
        edges, stuck = [None, *connections(architecture, flat, chosen)], [None, *run.evaluation().stuck, None]
        dropped = [None, *dropped_units(run)] if architecture.is_random else [None] * len(counts)
        columns = [
            DiagramColumn(
                units=counts[n],
                first=part.start + 1,
                pictures=pictures[n],
                edges=edges[n],
                stuck=stuck[n],
                dropped=dropped[n],
            )
            for n, part in enumerate(chosen)
        ]
        return {"step": run.step, "columns": columns, "inputs": input_names(dataset)[chosen[0]]}

    def _shown(self, layer: int, count: int, room: int) -> slice:
        unit = self.around[1] - 1 if self.around and self.around[0] == layer else 0
        start = max(0, min(unit // room * room, count - room))
        return slice(start, start + room)


def of_a_plane(outputs: Floats, side: int, least: float) -> NDArray[np.uint8]:
    """Scale each unit by its own peak, or by `least` if that is larger, so that a faint unit still shows."""
    pictures = outputs.reshape(len(outputs), -1, side)
    return levels(pictures / np.abs(pictures).max(axis=(1, 2), keepdims=True, initial=least))


def of_an_image(outputs: Floats) -> NDArray[np.uint8]:
    """Put the whole layer on one scale, because a dense unit has only one value."""
    stride = -(-max(outputs.shape[1:3]) // LARGEST_SIDE)
    return levels(outputs[:, ::stride, ::stride, 0] / np.abs(outputs).max())


def signed(predictions: Floats, dataset: Dataset) -> Floats:
    """Put the output on a fixed scale, so that an unsure network looks pale."""
    if dataset.task == "multiclass":
        return predictions
    low, high = (0, 1) if dataset.classes else (dataset.train.y.min(), dataset.train.y.max())
    return (2 * predictions - low - high) / (high - low)


def levels(shares: Floats) -> NDArray[np.uint8]:
    """Turn values from −1 to 1 into bytes from 1 to 255. NaN is drawn as zero."""
    return (np.where(np.isnan(shares), 0, shares).clip(-1, 1) * 127 + 128.5).astype(np.uint8)


class Neuron(View):
    """One unit's bias and some of its incoming weights, with their gradients on the next batch."""

    layer: int = Field(ge=1)
    unit: int = Field(ge=1)
    input: int = Field(default=1, ge=1)  # the first input to show, if enough others follow it

    def look(self, run: Run) -> NeuronWeights:
        layers = run.setup.architecture.layers
        if self.layer > len(layers) or self.unit > layers[self.layer - 1].units:
            raise InputError(f"there is no unit {self.unit} in layer {self.layer}")
        block = layers[self.layer - 1]
        start = max(0, min(self.input - 1, block.fan_in - WEIGHTS_SHOWN))
        inputs = range(start, min(start + WEIGHTS_SHOWN, block.fan_in))
        values, gradients = block.slot.of(run.state.weights), block.slot.of(run.next_step().gradient)
        names = input_names(run.dataset) if self.layer == 1 else []

        def row(index: int, name: str | None) -> WeightRow:
            at = index, self.unit - 1
            return {"input": index + 1 or None, "name": name, "value": values[at], "gradient": gradients[at]}

        weights = [row(index, names[index] if names else None) for index in inputs]
        dead = self.layer < len(layers) and run.evaluation().dead[self.layer - 1][self.unit - 1]
        return {"fan_in": block.fan_in, "rows": [row(-1, "bias"), *weights], "dead": dead}
