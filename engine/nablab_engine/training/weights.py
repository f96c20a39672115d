"""Drawing a network's starting weights."""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.spec import Slot
from nablab_engine.randomness import Stream
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State


def first_state(setup: Setup) -> State:
    """The state at step 0."""
    return State(draw_weights(setup, "weights", 0), fresh_statistics(setup), fresh_moments(setup))


def draw_weights(setup: Setup, purpose: str, draw: int) -> Floats:
    """Each layer has its own random numbers, so a new gain rescales the very same weights."""
    model, architecture = setup.settings.model, setup.architecture
    flat = starting_values([node.parameters for node in architecture.nodes], setup)
    stream = Stream(setup.settings.seed, purpose)
    for index, layer in enumerate(architecture.layers):
        if model.weights and (purpose, draw) == ("weights", 0):
            layer.slot.of(flat)[...] = model.weights[index]
            continue
        gain = model.init_gain * (model.output_gain if layer is architecture.layers[-1] else 1)
        for name, drawn in layer.spec.draw(INITIALISERS[model.init], stream.at(draw * 256 + index)).items():
            slot = layer.first.parameters[name]
            slot.of(flat)[...] = gain * drawn if slot.array.start is None else slot.array.start + drawn
    return flat


def fresh_statistics(setup: Setup) -> Floats:
    return starting_values([node.statistics for node in setup.architecture.nodes], setup)


def starting_values(nodes: list[dict[str, Slot]], setup: Setup) -> Floats:
    """Make a flat vector in which every array holds its starting value, or 0 if it is still to be drawn."""
    slots = [slot for node in nodes for slot in node.values()]
    return np.array([slot.array.start or 0 for slot in slots], setup.dtype).repeat([slot.size for slot in slots])


def fresh_moments(setup: Setup) -> Floats:
    kinds = OPTIMISERS[setup.settings.train.optimizer].moment_names
    return np.zeros((len(kinds), setup.architecture.parameters), setup.dtype)
