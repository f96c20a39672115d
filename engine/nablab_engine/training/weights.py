"""Drawing a network's starting weights."""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.errors import InputError
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.spec import Slot
from nablab_engine.randomness import Stream
from nablab_engine.recipe.pretrained import Pretrained
from nablab_engine.training.pretraining import (
    Body,
    body_of,
    check_body,
    check_fit,
    earlier_recipe,
    earlier_setup,
    unpacked,
)
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State
from nablab_engine.training.trainer import Trainer
from nablab_engine.yielding import yield_point

STEPS_AT_ONCE = 100
MOST_BODIES = 4
BODIES: dict[object, Body] = {}  # the latest that were trained here, so that a rewind need not train them again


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
    if purpose == "weights" and (body := pretrained_body(setup)):
        flat[: len(body.weights)] = body.weights
    return flat


def pretrained_body(setup: Setup) -> Body | None:
    """Read the body that the recipe holds, or train the one that it describes."""
    if not (pretrained := setup.settings.model.pretrained):
        return None
    try:
        if setup.settings.model.weights:
            raise InputError("model.weights is given too; keep one of them")
        check_body(setup.architecture)
        return trained_body(pretrained, setup) if pretrained.numbers is None else unpacked(pretrained, setup)
    except InputError as error:
        raise InputError(f"model.pretrained: {error}") from None


def trained_body(pretrained: Pretrained, setup: Setup) -> Body:
    recipe = earlier_recipe(pretrained, setup)
    key = recipe.model_dump_json(exclude_unset=True), setup.dtype
    if not (body := BODIES.get(key)):
        earlier = earlier_setup(recipe, setup)
        trainer = Trainer(earlier, state := first_state(earlier))
        while state.step < recipe.steps and not state.divergence:
            yield_point()
            trainer.finite_steps(min(recipe.steps - state.step, STEPS_AT_ONCE))
        if len(BODIES) >= MOST_BODIES:
            del BODIES[next(iter(BODIES))]
        body = BODIES[key] = body_of(earlier, state)
    check_fit(body.shapes, setup.architecture)
    return body


def fresh_statistics(setup: Setup) -> Floats:
    if body := pretrained_body(setup):
        return body.statistics.astype(setup.dtype)
    return starting_values([node.statistics for node in setup.architecture.nodes], setup)


def starting_values(nodes: list[dict[str, Slot]], setup: Setup) -> Floats:
    """Make a flat vector in which every array holds its starting value, or 0 if it is still to be drawn."""
    slots = [slot for node in nodes for slot in node.values()]
    return np.array([slot.array.start or 0 for slot in slots], setup.dtype).repeat([slot.size for slot in slots])


def fresh_moments(setup: Setup) -> Floats:
    kinds = OPTIMISERS[setup.settings.train.optimizer].moment_names
    return np.zeros((len(kinds), setup.architecture.parameters), setup.dtype)
