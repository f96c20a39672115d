"""The range test and sweeps."""

import numpy as np
import pytest

from nablab_engine import InputError, Recipe, Run
from nablab_engine.doctor import Outcome
from nablab_engine.tuner import Span, plan_sweep, range_test, train_one

BASE = Recipe(steps=150).updated({"data.name": "sine", "data.samples": 200, "train.optimizer": "sgd"})


def test_the_range_test_finds_the_edge_that_theory_gives_for_a_linear_fit():
    run = Run(BASE.updated({"model.hidden": [], "train.batch_size": 1000}))
    x = np.column_stack([run.dataset.train.x, np.ones(len(run.dataset.train))])
    edge = 2 / np.linalg.eigvalsh(2 * x.T @ x / len(x)).max()
    before, found = run.state.weights.copy(), range_test(run)
    assert [loss < found.start for loss in found.losses] == [rate < edge for rate in found.rates]
    assert edge / 50 < found.suggested < edge / 2
    assert (run.state.weights == before).all()


def test_the_range_test_starts_from_the_present_weights():
    run = Run(BASE).seek(100)
    found = range_test(run)
    reached = run.fork().change({"train.lr": found.suggested}).advance(found.steps).measure().train.loss
    assert found.losses[found.rates.index(found.suggested)] == reached


def test_no_rate_is_suggested_where_none_helps():
    assert range_test(Run({"model": {"init": "zeros"}})).suggested is None


def test_a_grid_trains_every_combination_on_every_seed():
    sweep = plan_sweep(BASE, {"train.lr": [0.05, 50], "model.init_gain": [1, 0]}, seeds=2)
    good, zeros, wild, _ = sweep.results(map(train_one, sweep.recipes))
    alone = [Outcome.of(Run(BASE.updated({"train.lr": 0.05, "seed": seed})).finish()).score for seed in (0, 1)]
    assert good.settings == {"train.lr": 0.05, "model.init_gain": 1}
    assert (good.score, good.spread) == pytest.approx((np.mean(alone), np.std(alone)))
    assert good.kinds == [("too_few_steps", 2)]
    assert zeros.kinds == [("symmetry", 2)]
    assert (wild.score, wild.words, wild.kinds) == (None, "overflow in 2 of 2", [("lr_too_high", 2)])


def test_a_random_sweep_draws_from_spans_and_lists_and_repeats_itself():
    axes = {"train.lr": Span(1e-4, 1), "train.batch_size": Span(1, 64), "model.dropout": Span(0, 0.5)}
    axes["train.optimizer"] = ["sgd", "adam"]
    points = plan_sweep(BASE, axes, draws=200).points
    assert points == plan_sweep(BASE, axes, draws=200).points
    rates, batches, dropouts, optimisers = zip(*(point.values() for point in points), strict=True)
    assert 1e-4 <= min(rates) < 3e-3 < np.median(rates) < 3e-2 < max(rates) <= 1
    assert {type(batch) for batch in batches} == {int}
    assert 0.2 < np.median(dropouts) < 0.3
    assert set(optimisers) == {"sgd", "adam"}


def test_settings_that_cannot_start_spoil_only_their_own_run():
    sweep = plan_sweep(BASE.updated({"model.norm": "batch"}), {"train.batch_size": [1, 8]})
    refused, trained = map(train_one, sweep.recipes)
    assert "batch norm needs" in refused.refusal
    assert trained.status == "finished"


@pytest.mark.parametrize(
    ("axes", "options", "message"),
    [
        ({}, {}, "needs a setting"),
        ({"train.lr": []}, {}, "at least one value"),
        ({"train.lr": [0.1, -1]}, {}, "train.lr"),
        ({"lr": [0.1]}, {}, "did you mean train.lr"),
        ({"train.lr": Span(0.1, 1)}, {}, "needs a random sweep"),
        ({"train.lr": [0.1]}, {"seeds": 0}, "at least one seed"),
        ({"train.lr": [0.1] * 1000, "train.l2": [0] * 1000}, {}, "1,000,000 runs"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_training(axes, options, message):
    with pytest.raises(InputError, match=message):
        plan_sweep(BASE, axes, **options)
