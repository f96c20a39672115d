"""The backprop microscope."""

from typing import Annotated, TypedDict

from pydantic import Field

from nablab.workspace.views import View
from nablab_engine import Run
from nablab_engine.probes.microscope.calculator import Working
from nablab_engine.probes.microscope.example import Example, Weight
from nablab_engine.probes.microscope.graph import Graph, Wire
from nablab_engine.probes.microscope.tables import SoftmaxTable, nudge_table, softmax_table
from nablab_engine.probes.microscope.update import LossAlongStep, loss_along_step, next_updates
from nablab_engine.probes.microscope.working import Equation, equations, update_lines
from nablab_engine.probes.neurons import input_names

Number = Annotated[int, Field(ge=1)]


class UpdateWorking(TypedDict):
    examples: int
    given: dict[str, float]
    lines: list[tuple[str, Working]]


class Trace(TypedDict):
    """It follows one example through the network and back. A number that has overflowed arrives as null."""

    example: int
    label: float
    weight: Weight
    fan_in: int
    inputs: list[str]  # the data's own names for the graph's first column
    scaled_target: bool
    whole: bool  # the graph shows the whole network, and not only one weight's path
    columns: list[list[Wire]]
    given: dict[str, float]
    equations: list[Equation]
    softmax: SoftmaxTable | None
    nudge: list[tuple[str, str]]
    update: UpdateWorking


class Microscope(View):
    """A choice that is past the last example, layer, unit or input falls back to the last."""

    example: Number = 1
    layer: Number = 1
    unit: Number | None = None  # None follows the layer's weight with the largest gradient
    input: int = Field(default=1, ge=0)
    nudge: float = Field(default=0.001, ge=1e-12, le=10)

    def look(self, run: Run) -> Trace:
        number, layers = min(self.example, len(run.dataset.train)), run.setup.architecture.layers
        example, layer = Example(run, number), min(self.layer, len(layers))
        block = layers[layer - 1]
        if self.unit:
            weight = Weight(layer, min(self.unit, block.units), min(self.input, block.fan_in))
        else:
            weight = example.steepest(layer)
        graph = Graph(example, weight)
        names = {wire.weight: wire.name for wire in graph.wires.values() if wire.weight}
        updates = dict(zip(names.values(), next_updates(run, list(names)), strict=True))
        update, inputs = updates[names[weight]], input_names(run.dataset)
        return {
            "example": number,
            "label": example.label,
            "weight": weight,
            "fan_in": block.fan_in,
            "inputs": inputs if graph.whole else inputs[weight.input - 1 : weight.input] if layer == 1 else [],
            "scaled_target": (run.dataset.target_centre, run.dataset.target_spread) != (0, 1),
            "whole": graph.whole,
            "columns": graph.columns,
            "given": graph.given,
            "equations": equations(graph, updates),
            "softmax": softmax_table(example),
            "nudge": nudge_table(graph, weight, example.nudge(weight, self.nudge)),
            "update": {"examples": update.examples, "given": update.given, "lines": update_lines(update)},
        }


class StepValley(View):
    def look(self, run: Run) -> LossAlongStep:
        return loss_along_step(run)
