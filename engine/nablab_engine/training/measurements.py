"""The readings that describe a run at one step."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.activations import Activation
from nablab_engine.nn.architecture import Block
from nablab_engine.nn.network import Stage
from nablab_engine.training.evaluation import Score
from nablab_engine.training.loop import TrainingLoop
from nablab_engine.training.setup import Setup

Stuck = Literal["dead", "saturated"]


@dataclass(frozen=True)
class LayerInfo:
    """The facts about a weight layer that training does not change."""

    name: str
    units: int
    parameters: int
    activation: str
    stuck: Stuck | None  # the way in which its units can stop learning
    conv: bool = False


@dataclass(frozen=True)
class LayerSignals:
    """A hidden layer's values, with a column for each example."""

    inputs: Floats
    activations: Floats  # what its activation function gives
    outputs: Floats  # what it hands on, after any pooling and residual connection


@dataclass(frozen=True)
class LayerReading:
    units: int
    grad_norm: float
    update_ratio: float
    dead: int
    saturated: int


@dataclass(frozen=True)
class BestReading:
    step: int
    loss: float


@dataclass(frozen=True)
class Measurements:
    step: int
    train: Score
    validation: Score
    best: BestReading | None  # none while no validation loss has been finite
    rate: float
    layers: list[LayerReading]  # one for each weight layer, input first


def describe_layers(setup: Setup) -> list[LayerInfo]:
    *hidden, last = setup.architecture.layers
    layers = [describe_hidden(number, block) for number, block in enumerate(hidden, 1)]
    return [*layers, LayerInfo("out", last.units, last.parameters, setup.objective.head.label, None)]


def describe_hidden(number: int, block: Block) -> LayerInfo:
    built_in = "".join(node.spec.nonlinearity for node in block.nodes)
    name, activation = f"{number} {block.spec.role}".strip(), built_in or block.activation.label
    return LayerInfo(
        name, block.units, block.parameters, activation, stuck_as(block.activation), block.spec.makes_maps
    )


def signals_of(stage: Stage) -> LayerSignals:
    """A layer with no activation function of its own reports its outputs as its activations."""
    tensors = stage.x, stage.activation.y if stage.activation else stage.sums, stage.y
    return LayerSignals(*(tensor.without_padding(tensor.value) for tensor in tensors))


def stuck_as(activation: type[Activation]) -> Stuck | None:
    return "dead" if activation.can_die else "saturated" if activation.saturates_beyond else None


def measure(loop: TrainingLoop, whole: bool) -> Measurements:
    state, found, coming = loop.state, loop.evaluation(), loop.next_step()
    dead, saturated = ([*(int(flags.sum()) for flags in kind), 0] for kind in (found.dead, found.saturated))
    units = [layer.units for layer in loop.setup.architecture.layers]
    readings = zip(units, coming.grad_norms.tolist(), coming.update_ratios.tolist(), dead, saturated, strict=True)

    # This step may fall between two scheduled evaluations, and be better than both.
    candidates = [BestReading(state.best.step, state.best.loss)] if state.best else []
    if np.isfinite(found.validation.loss):
        candidates.append(BestReading(state.step, found.validation.loss))
    best = min(candidates, key=lambda reading: reading.loss, default=None)

    train = loop.evaluator.score(loop.setup.dataset.train) if whole else found.train
    return Measurements(
        state.step, train, found.validation, best, coming.rate, [LayerReading(*r) for r in readings]
    )
