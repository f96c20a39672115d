"""Drawing a network's starting weights."""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.randomness import Stream
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State


def first_state(setup: Setup) -> State:
    """The state at step 0."""
    return State(draw_weights(setup, "weights", 0), fresh_statistics(setup), fresh_moments(setup))


def draw_weights(setup: Setup, purpose: str, draw: int) -> Floats:
    """Each layer has its own random numbers, so a new gain rescales the very same weights."""
    model, layers = setup.settings.model, setup.blueprint.layers
    flat = np.zeros(setup.blueprint.parameters, setup.dtype)
    stream = Stream(setup.settings.seed, purpose)
    for index, layer in enumerate(layers):
        if model.weights and (purpose, draw) == ("weights", 0):
            layer.slot.of(flat)[...] = model.weights[index]
            continue
        rng, shape = stream.at(draw * 256 + index), (layer.fan_in, layer.units)
        layer.weights(flat)[...] = model.init_gain * INITIALISERS[model.init].draw(rng, shape, layer.fan_out)
        layer.biases(flat).fill(model.output_bias if layer is layers[-1] else model.bias)
    for norm in setup.blueprint.norms:
        norm.parameters.of(flat)[0] = 1
    return flat


def fresh_statistics(setup: Setup) -> Floats:
    """Means of 0 and variances of 1."""
    flat = np.zeros(setup.blueprint.statistics, setup.dtype)
    for norm in setup.blueprint.norms:
        norm.running.of(flat)[1] = 1
    return flat


def fresh_moments(setup: Setup) -> Floats:
    kinds = OPTIMISERS[setup.settings.train.optimizer].moment_names
    return np.zeros((len(kinds), setup.blueprint.parameters), setup.dtype)
