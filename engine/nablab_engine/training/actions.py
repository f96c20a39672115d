"""What each change does to a run's state."""

from dataclasses import replace

import numpy as np

from nablab_engine.data.generators import is_drawable
from nablab_engine.errors import InputError
from nablab_engine.recipe import REDRAWS, check_live, effect_of
from nablab_engine.recipe.changes import Change
from nablab_engine.recipe.settings import WRONG_MODES
from nablab_engine.training.evaluation import Evaluator
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State
from nablab_engine.training.weights import draw_weights, fresh_moments, fresh_statistics

# After a change to one of these, old validation losses no longer compare with new ones.
CHANGES_THE_LOSS = ("data.", "train.loss", "train.class_weights", "train.balance_classes")
# After a change to one of these, the best weights no longer compute what they did.
CHANGES_THE_OUTPUTS = ("model.activation", "model.residual", "model.causal", "model.padding_mask", *WRONG_MODES)


def check_change(setup: Setup, change: Change) -> None:
    """Refuse a change that does not fit this network or this kind of data."""
    check_live(change)
    if change.action == "weight":
        position_of_weight(setup, change)
    if change.action in ("draw", "erase") and not is_drawable(setup.dataset.source):
        raise InputError("points can be drawn and erased only on generated data with two inputs, or on a curve")


def state_after(state: State, change: Change, before: Setup, after: Setup) -> State:
    """Return the state as it is once a change is made. Any change lets a halted run try again."""
    state = replace(state.copy(), applied=state.applied + 1, changed_at=state.step)
    changed = [
        key for key in before.settings.values_set_by(change) if before.settings.get(key) != after.settings.get(key)
    ]

    if change.action == "redraw" or any(effect_of(key) is REDRAWS for key in changed):
        redraw(state, after, anew=change.action == "redraw")
    elif change.action == "restore_best":
        restore_best(state, after)
    elif change.action == "revive":
        revive(state, after, change.mirror)
    elif change.action == "weight":
        state.weights[position_of_weight(after, change)] = change.value

    if "train.optimizer" in changed:
        clear_moments(state, after)
    if any(key.startswith(CHANGES_THE_LOSS + CHANGES_THE_OUTPUTS) for key in changed):
        state.best = None
    if state.cursor >= len(after.dataset.train):
        state.epoch, state.cursor = state.epoch + 1, 0
    if state.stopped_early or "train.patience" in changed:
        state.waiting_since = state.epoch
    state.stopped_early, state.divergence = False, None
    return state


def clear_moments(state: State, setup: Setup) -> None:
    state.moments, state.updates = fresh_moments(setup), 0


def redraw(state: State, setup: Setup, anew: bool) -> None:
    state.draws += anew
    state.weights, state.statistics = draw_weights(setup, "weights", state.draws), fresh_statistics(setup)
    state.drawn_at, state.best = state.step, None
    clear_moments(state, setup)


def restore_best(state: State, setup: Setup) -> None:
    """Go back to the best weights, unless the present ones are better still."""
    best = state.best
    if best and not Evaluator(setup, state).score(setup.dataset.validation).loss <= best.loss:
        state.weights, state.statistics = best.weights.copy(), best.statistics.copy()
        clear_moments(state, setup)


def revive(state: State, setup: Setup, mirror: bool) -> None:
    """Redraw the incoming weights of every dead unit, with a bias of 0 and no momentum."""
    fresh = draw_weights(setup, "revive", state.applied)
    # The layers are taken one at a time, since reviving a layer changes what the next one is given.
    for index, layer in enumerate(setup.architecture.layers[:-1]):
        dead = Evaluator(setup, state).evaluate().dead[index]
        if not dead.any():
            continue
        layer.biases(fresh).fill(0)
        for slot in layer.slots:
            np.copyto(slot.of(state.weights), slot.of(fresh), where=dead)
            for moments in state.moments:
                np.copyto(slot.of(moments), 0, where=dead)
        if mirror:
            # A fresh unit can be off for every example too. Negating its last parameters turns it on.
            dead = Evaluator(setup, state).evaluate().dead[index]
            last = next(node for node in reversed(layer.nodes) if node.parameters)
            for slot in last.parameters.values():
                np.negative(slot.of(state.weights), out=slot.of(state.weights), where=dead)


def position_of_weight(setup: Setup, change: Change) -> int:
    """Find the place in the flat vector of the weight that a change names."""
    assert change.layer
    assert change.unit
    layers = setup.architecture.layers
    if change.layer > len(layers):
        raise InputError(f"there is no layer {change.layer}; the network has {len(layers)}")
    layer = layers[change.layer - 1]
    rows, units = layer.slot.array.shape
    if change.unit > units or (change.input or 0) > layer.fan_in:
        raise InputError(f"layer {change.layer} has {units} units with {layer.fan_in} inputs each")
    if (row := change.input - 1 if change.input else layer.fan_in) == rows:
        raise InputError(f"layer {change.layer} has no biases")
    return layer.slot.start + row * units + change.unit - 1
