"""A run's record stays small however long it is, and loses nothing that matters."""

import numpy as np
import pytest

from nablab_engine import Run
from nablab_engine.training.checkpoints import BUDGET_BYTES, MOST, Checkpoints
from nablab_engine.training.curves import CAPACITY, Curve
from nablab_engine.training.state import State
from tests.engine.runs import SMALL


def noisy_curve(length, pieces, spikes=()):
    steps, values = np.arange(length), np.random.default_rng(0).random(length)
    for step, value in spikes:
        values[step] = value
    curve = Curve(steps[:0], values[:0])
    for piece in np.array_split(steps, pieces):
        curve.extend(piece, values[piece])
    return curve, values


def test_a_million_steps_fit_and_keep_spikes_one_step_wide():
    curve, values = noisy_curve(1_000_000, 100, [(12_345, 50), (777_777, -50), (400_000, np.inf)])
    assert len(curve) <= CAPACITY
    assert {0, 12_345, 400_000, 777_777, 999_999} <= set(curve.steps.tolist())
    assert np.array_equal(curve.values, values[curve.steps])
    assert 0 < np.diff(curve.steps.astype(int)).min() <= np.diff(curve.steps).max() < 1_000_000 / 50


def test_thinning_does_not_depend_on_how_the_rows_arrive():
    at_once, values = noisy_curve(5000, 1)
    one_by_one = Curve(np.arange(0), values[:0])
    for step, value in enumerate(values):
        one_by_one.append(step, value)
    assert np.array_equal(at_once.steps, one_by_one.steps)
    assert np.array_equal(at_once.steps, noisy_curve(5000, 37)[0].steps)


def test_a_curve_with_a_column_for_each_layer_keeps_the_extremes_of_all():
    values = np.ones((9000, 3))
    values[100, 2], values[4000, 0], values[6000, 1] = 1e30, 1e-30, np.nan
    assert {100, 4000, 6000} <= set(Curve(np.arange(9000), values).steps.tolist())


def test_a_spike_in_a_real_run_survives():
    spike = [
        {"step": 500, "action": "weight", "layer": 3, "unit": 1, "value": 1000},
        {"step": 501, "action": "weight", "layer": 3, "unit": 1, "value": 0},
    ]
    curve = Run(SMALL | {"changes": spike}).seek(6000).history["batch_loss"]
    assert len(curve) <= CAPACITY
    assert curve.steps[curve.values > 50].tolist() == [501]


@pytest.mark.parametrize("parameters", [10, 100_000])
def test_checkpoints_stay_under_budget_and_evenly_spaced(parameters):
    weights = np.zeros(parameters, np.float32)
    state, kept = State(weights, weights[:0], np.stack([weights, weights])), Checkpoints()
    for state.step in range(256, 1_000_000, 256):
        kept.offer(state)
    steps = [0, *(checkpoint.step for checkpoint in kept)]
    room = min(MOST, BUDGET_BYTES // state.nbytes)
    assert room / 2 - 1 <= len(steps) - 1 <= room
    assert len(set(np.diff(steps))) == 1
    assert state.step - steps[-1] < steps[1]


def test_a_long_run_that_is_cut_short_has_close_checkpoints_again(monkeypatch):
    monkeypatch.setattr("nablab_engine.training.checkpoints.MOST", 4)
    run = Run(SMALL).seek(3000).seek(10).change({"train.lr": 0.1}).seek(600)
    assert [state.step for state in run.checkpoints] == [256, 512]
