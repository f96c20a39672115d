"""A network's body is every layer but the output. A run may start from a body that was trained before."""

from base64 import b64decode, b64encode
from math import prod
from typing import NamedTuple

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.loading import load_source, resolve
from nablab_engine.errors import InputError
from nablab_engine.nn.architecture import Architecture
from nablab_engine.recipe import REDRAWS, SETTINGS, Recipe, effect_of
from nablab_engine.recipe.defaults import usual_data, with_defaults, with_usual_values
from nablab_engine.recipe.pretrained import MOST_NUMBERS, Pretrained
from nablab_engine.training.cost import input_shape
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State

STORED = np.dtype("<f4")
# An earlier training is done before the run's first step, so it must be short.
MOST_STEPS, MOST_MULTIPLICATIONS = 10_000, 3_000_000_000


class Body(NamedTuple):
    shapes: tuple[tuple[int, ...], ...]
    weights: Floats  # the start of a state's flat vector, since the output layer comes last
    statistics: Floats


def body_size(architecture: Architecture) -> int:
    return architecture.layers[-1].slot.start


def body_of(setup: Setup, state: State) -> Body:
    return Body(body_shapes(setup.architecture), state.weights[: body_size(setup.architecture)], state.statistics)


def body_shapes(architecture: Architecture) -> tuple[tuple[int, ...], ...]:
    """A body fits any network that has the same shapes: that of its input, and then those of its arrays."""
    nodes = architecture.nodes[: architecture.nodes.index(architecture.layers[-1].first)]
    slots = [slot for node in nodes for slot in (*node.parameters.values(), *node.statistics.values())]
    return architecture.input_shape, *(slot.array.shape for slot in slots)


def check_body(architecture: Architecture) -> None:
    if len(architecture.layers) == 1:
        raise InputError("this network has no hidden layer, so a new output layer would leave nothing of it")
    if (count := body_size(architecture) + architecture.statistics) > MOST_NUMBERS:
        raise InputError(f"these layers hold {count:,} numbers, and pretrained ones may hold {MOST_NUMBERS:,}")


def check_fit(shapes: tuple[tuple[int, ...], ...], architecture: Architecture) -> None:
    own = body_shapes(architecture)
    if shapes[:1] != own[:1]:
        old, new = ("×".join(map(str, each[0])) if each else "no" for each in (shapes, own))
        raise InputError(f"these layers read {old} inputs, and the data has {new}")
    if shapes != own:
        raise InputError("these layers have other shapes than this network's")


def packed(setup: Setup, state: State, source: str = "") -> Pretrained:
    """Write a state's body into a recipe, so that it is the same on every machine."""
    check_body(setup.architecture)
    shapes, *arrays = body_of(setup, state)
    numbers = b64encode(np.concatenate(arrays).astype(STORED).tobytes()).decode()
    return Pretrained(steps=state.steps_trained, source=source, shapes=shapes, numbers=numbers)


def unpacked(pretrained: Pretrained, setup: Setup) -> Body:
    architecture = setup.architecture
    check_fit(pretrained.shapes, architecture)
    try:
        numbers = np.frombuffer(b64decode(pretrained.numbers or "", validate=True), STORED)
    except ValueError:
        numbers = np.empty(0, STORED)
    if len(numbers) != body_size(architecture) + architecture.statistics or not np.isfinite(numbers).all():
        raise InputError("its numbers are cut off or damaged")
    return Body(pretrained.shapes, *np.split(numbers, [body_size(architecture)]))


def earlier_recipe(pretrained: Pretrained, later: Setup) -> Recipe:
    """It has the run's network. Whatever else `set` leaves out has its default, as in any recipe."""
    settings, source = later.settings, later.dataset.source
    if pretrained.set.get("data.name") == settings.data.name and not (source.generated or source.digest):
        raise InputError(f"training on {settings.data.name} first would give away the run's own validation rows")
    kept = (key for key in SETTINGS if key.startswith("model.") and effect_of(key) is not REDRAWS)
    network = {key: settings.get(key) for key in kept if key not in ("model.pretrained", "model.output")}
    seed = settings.seed ^ 2**31  # it generates other rows, so none of the run's validation rows is trained on
    return Recipe().updated(network | pretrained.set | {"seed": seed, "steps": pretrained.steps})


def earlier_setup(recipe: Recipe, later: Setup) -> Setup:
    recipe = with_defaults(recipe, usual_data(recipe))
    source = load_source(recipe.data, recipe.seed)
    shape = input_shape(source, recipe.data)
    if source.is_images:  # large pictures are refused before any is prepared
        check_fit((shape, *body_shapes(later.architecture)[1:]), later.architecture)
    recipe = with_usual_values(recipe, source, prod(shape))
    settings = recipe.start.model_copy(update={"data": resolve(recipe.data, source)})
    setup = Setup.build(settings, source, later.dtype)
    check_fit(body_shapes(setup.architecture), later.architecture)
    most = min(MOST_STEPS, MOST_MULTIPLICATIONS // (setup.architecture.multiplications * setup.batch_size))
    if recipe.steps > most:
        raise InputError(f"this network may be trained for {most:,} steps before its run; got {recipe.steps:,}")
    return setup
