"""What a run does with changes, its best weights, its patience and its past."""

import itertools
import time

import numpy as np
import pytest

from nablab_engine import Change, InputError, Recipe, Run, limits
from tests.engine.runs import SMALL, bits, curves


def small(settings=None, changes=()):
    return Run(Recipe.check(SMALL).updated({**(settings or {}), "changes": changes}))


def same(one, other):
    return np.array_equal(one, other)


@pytest.mark.parametrize(
    "change",
    [
        {"train.lr": 0.5},
        {"train.batch_size": 3},
        {"train.loss": "mse"},
        {"train.clip_norm": 0.1},
        {"model.activation": "tanh"},
        {"model.dropout": 0.5},
        {"model.residual": 1},
        {"data.noise": 0.5},
        {"data.samples": 21},
        {"data.standardize": False},
    ],
    ids=str,
)
def test_a_live_change_keeps_weights_and_moments_and_then_takes_effect(change):
    run = small().advance(30)
    unchanged = run.fork()
    run.change(change)
    assert same(run.state.weights, unchanged.state.weights)
    assert same(run.state.moments, unchanged.state.moments)
    assert run.recipe.changes == (Change(step=30, set=change),)
    assert not same(run.advance(1).state.weights, unchanged.advance(1).state.weights)


def test_a_change_comes_after_its_step_and_before_the_next():
    run = small(changes=[{"step": 5, "set": {"train.lr": 0}}]).seek(9)
    assert same(run.state.weights, small().seek(5).state.weights)


def test_changes_at_one_step_apply_in_order():
    typed = {"step": 3, "action": "weight", "layer": 3, "unit": 1, "value": 7}
    redraw = {"step": 3, "action": "redraw"}
    assert small(changes=[redraw, typed]).seek(3).state.weights[-1] == 7
    assert small(changes=[typed, redraw]).seek(3).state.weights[-1] == 0


def test_a_new_optimiser_keeps_the_weights_and_starts_fresh_moments():
    run = small().advance(30)
    weights = run.state.weights.copy()
    run.change({"train.optimizer": "momentum"})
    assert same(run.state.weights, weights)
    assert same(run.state.moments, np.zeros((1, len(weights))))
    assert run.state.updates == 0


@pytest.mark.parametrize("change", [{"model.init": "xavier"}, {"model.init_gain": 3}, {"model.bias": -1}], ids=str)
def test_a_new_initialisation_redraws_from_the_same_random_numbers_and_the_curves_go_on(change):
    run = small().advance(30).change(change)
    assert same(run.state.weights, small(change).state.weights)
    assert not run.state.moments.any()
    assert same(run.advance(5).history["batch_loss"].steps, np.arange(1, 36))


def test_each_redraw_gives_other_weights():
    run = small()
    draws = [run.state.weights.tobytes()] + [run.act("redraw").state.weights.tobytes() for _ in range(2)]
    assert len(set(draws)) == 3


def test_a_typed_weight_is_the_one_named():
    run = small().act("weight", layer=2, unit=3, input=4, value=2.5)
    assert run.setup.architecture.layers[1].weights(run.state.weights)[3, 2] == 2.5
    assert np.count_nonzero(run.state.weights != small().state.weights) == 1


def test_revive_redraws_only_dead_units():
    run = small({"model.hidden": [6]}).act("weight", layer=1, unit=2, value=-1000)
    layer, before = run.setup.architecture.layers[0], run.state.weights.copy()
    assert run.measure().layers[0].dead == 1
    run.act("revive")
    assert run.measure().layers[0].dead == 0
    assert np.flatnonzero(layer.slot.of(run.state.weights != before).any(axis=0)).tolist() == [1]


def test_drawing_and_erasing_move_no_row_between_splits():
    run = small()
    before = run.dataset
    run.act("draw", points=[(5, 5, 1), (-5, 5, 0)])
    assert same(run.dataset.train.rows, [*before.train.rows, 60, 61])
    assert same(run.dataset.validation.rows, before.validation.rows)
    run.act("erase", points=[(5, 5, 0.1)])
    assert run.settings.data.points == ((-5, 5, 0),)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"set": {"model.hidden": [9]}}, "model.hidden starts a new run"),
        ({"set": {"data.split": [0.5, 0.5, 0]}}, "data.split starts a new run"),
        ({"set": {"train.lr": -1}}, "train.lr: should be greater than or equal to 0"),
        ({"set": {"train.rate": 1}}, "unknown key"),
        ({"set": {"model.weights": [[[1e300]]]}}, r"should be less than or equal to 1e\+30"),
        ({"set": {"train.frozen": [9]}}, "there is no layer 9"),
        ({"action": "weight", "layer": 1, "unit": 5, "value": 1}, "layer 1 has 4 units"),
        ({"action": "draw", "points": [(0, 0, 7)]}, "a class is a whole number from 0 to 1"),
        ({"action": "erase", "points": [(0, 0, 99)]}, "no rows are left"),
    ],
)
def test_a_bad_change_is_refused_and_harms_nothing(change, message):
    run = small().seek(40).seek(20)
    before = bits(run), curves(run), run.recipe
    with pytest.raises(InputError, match=message):
        run.apply(Change.check({"step": 20, **change}))
    assert (bits(run), curves(run), run.recipe, run.furthest) == (*before, 40)
    with pytest.raises(InputError, match=f"the change at step 20: .*{message}"):
        small(changes=[{"step": 20, **change}])


def test_a_long_log_meets_the_data_only_as_the_run_reaches_it(monkeypatch):
    monkeypatch.setattr("nablab_engine.training.change_log.CHECKED_VALUES", 0)
    run = small(changes=[{"step": 20, "action": "erase", "points": [(0, 0, 99)]}])
    for _ in range(2):
        with pytest.raises(InputError, match="the change at step 20: no rows are left"):
            run.seek(50)
    assert run.step == 20
    assert bits(run.with_changes([]).seek(50)) == bits(small().seek(50))


def test_whether_a_bad_change_is_refused_does_not_depend_on_the_clock(monkeypatch):
    hours = itertools.count(step=3600)
    for clock in ("perf_counter", "monotonic", "process_time"):
        monkeypatch.setattr(time, clock, lambda: next(hours))
    with pytest.raises(InputError, match="the change at step 20: no rows are left"):
        small(changes=[{"step": 20, "action": "erase", "points": [(0, 0, 99)]}])


def test_costly_changes_cannot_pile_up_at_one_step():
    changes = [{"step": 7, "set": {"train.lr": number / 1000}} for number in range(100)]
    assert small(changes=changes).seek(7).settings.train.lr == 0.099
    with pytest.raises(InputError, match="step 7 has all the 64 changes that one step can take"):
        small({"data.samples": limits.SAMPLES}, changes)


@pytest.mark.parametrize("step", [-1, 1.5, limits.STEPS + 1, "3"])
def test_a_bad_step_is_refused(step):
    with pytest.raises(InputError, match="a step is a whole number from 0"):
        small().seek(step)


OVERFITS = {"data.name": "gauss", "model.hidden": [32, 32], "train.lr": 0.03}


def test_the_best_is_the_lowest_point_of_the_validation_curve_and_can_be_restored():
    run = small(OVERFITS).advance(600)
    curve, best = run.history["validation_loss"], run.state.best
    assert (best.step, best.loss) == (curve.steps[curve.values.argmin()], curve.values.min())
    assert run.measure().validation.loss > 2 * best.loss
    assert same(run.act("restore_best").state.weights, small(OVERFITS).seek(best.step).state.weights)


@pytest.mark.parametrize(
    ("change", "resets"),
    [
        ({"action": "redraw"}, True),
        ({"set": {"train.loss": "mse"}}, True),
        ({"set": {"data.noise": 2}}, True),
        ({"set": {"train.lr": 0.001}}, False),
        ({"set": {"train.optimizer": "sgd"}}, False),
    ],
    ids=str,
)
def test_a_redraw_or_a_new_loss_or_new_data_resets_the_best(change, resets):
    run = small(OVERFITS).advance(300)
    before = run.state.best.step
    assert before < 300
    assert run.apply(Change.check({"step": 300, **change})).state.best.step == (300 if resets else before)


@pytest.mark.parametrize("patience", [1, 5])
def test_patience_counts_whole_epochs_after_the_best(patience):
    run = small(OVERFITS | {"train.patience": patience}).advance(5000)
    steps_per_epoch = 6
    best_epoch = -(-run.state.best.step // steps_per_epoch)
    assert (run.status, run.step) == ("stopped_early", (best_epoch + patience) * steps_per_epoch)
    stopped = run.step
    assert run.advance(10).step == stopped
    assert run.change({"train.lr": 0}).advance(5000).step == stopped + patience * steps_per_epoch


EXPLODES = {"data.name": "sine", "train.optimizer": "sgd", "train.lr": 30}


def test_a_diverged_run_keeps_its_last_finite_state_and_goes_on_after_a_cure():
    run = small(EXPLODES).advance(100)
    assert (run.status, run.state.divergence.step) == ("diverged", run.step + 1)
    assert same(run.state.weights, small(EXPLODES).seek(run.step).state.weights)
    assert np.isfinite(run.state.weights).all()
    assert np.isfinite(run.history["batch_loss"].values).all()
    halted = run.step
    assert run.seek(0).status == "running"
    assert run.seek(halted).status == "diverged"
    assert run.change({"train.lr": 0.01}).act("redraw").seek(100).step == 100


def test_a_change_in_the_past_replaces_the_future_but_not_a_fork_s():
    run = small(changes=[{"step": 400, "action": "redraw"}]).seek(600)
    end, kept = bits(run), run.seek(100).fork()
    run.change({"train.lr": 0.1})
    assert (run.furthest, [change.step for change in run.recipe.changes]) == (100, [100])
    straight = Run(run.recipe).seek(600)
    assert (bits(run.seek(600).seek(300).seek(600)), curves(run)) == (bits(straight), curves(straight))
    assert (kept.furthest, bits(kept.seek(600))) == (600, end)


def test_a_change_at_the_present_keeps_those_still_to_come():
    run = small(changes=[{"step": 400, "action": "redraw"}]).seek(100).change({"train.lr": 0.1})
    assert [change.step for change in run.recipe.changes] == [100, 400]


def test_a_restart_has_the_present_settings_and_an_empty_log():
    run = small().advance(9).change({"train.lr": 0.1}).restarted({"model.hidden": [3]})
    assert (run.recipe.changes, bits(run)) == ((), bits(small({"train.lr": 0.1, "model.hidden": [3]})))


def test_class_weights_that_leave_no_row_to_learn_from_are_refused():
    one_class = {"name": "points", "task": "binary", "points": [[1, 0], [2, 0]]}
    with pytest.raises(InputError, match="classes with training rows"):
        Run({"data": one_class, "train": {"class_weights": [0, 1]}})
