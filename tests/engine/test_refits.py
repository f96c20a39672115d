"""Bias and variance, and curves that are drawn."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nablab_engine import InputError, Run
from nablab_engine.probes.boundary import plane_of
from nablab_engine.probes.refits import FITS, refits_of, split_error

WAVE = {"name": "wave", "samples": 40, "noise": 0.3}
DRAWN = [[x / 5, (x / 5) ** 2] for x in range(-8, 9)]


def trained(run):
    refits = refits_of(run)
    list(refits.train(run.state.steps_trained))
    return refits


@pytest.mark.parametrize(
    ("data", "is_fresh", "knows_noise"),
    [
        (WAVE, True, True),
        ({"name": "sine", "outliers": 0.1}, True, True),
        ({"name": "moons"}, True, False),
        ({"name": "blobs", "classes": 3}, True, False),
        ({"name": "penguins"}, False, False),
        ({**WAVE, "points": DRAWN, "erased": [[0, 0, 9]]}, False, False),
    ],
)
def test_the_parts_add_up_to_the_error(data, is_fresh, knows_noise):
    refits = trained(Run({"data": data, "model": {"hidden": [4]}}).advance(10))
    parts = refits.error_parts()
    assert (refits.is_fresh, parts.noise is not None) == (is_fresh, knows_noise)
    assert min(parts.bias, parts.variance) > 1e-3
    assert parts.bias + parts.variance + (parts.noise or 0) == pytest.approx(parts.error, rel=1e-12)
    assert len({fit.setup.dataset.train.x.tobytes() for fit in refits.fits}) == FITS


def test_the_parts_for_a_line_are_those_of_least_squares():
    train = {"optimizer": "sgd", "lr": 0.3}
    refits = trained(Run({"data": WAVE, "model": {"hidden": []}, "train": train}).advance(30))
    x = np.linspace(-2, 2, 2001)
    sets = [(fit.setup.dataset.source.inputs[:, 0], fit.setup.dataset.train) for fit in refits.fits]
    lines = np.array([np.polyval(np.polyfit(inputs[rows.rows], rows.y, 1), x) for inputs, rows in sets])
    assert_allclose(refits.predict(x[:, None])[..., 0], lines, atol=1e-5)
    parts, bias = refits.error_parts(), np.mean((lines.mean(axis=0) - np.sin(2.5 * x)) ** 2)
    # The parts are measured on 500 random points.
    assert [parts.bias, parts.variance, parts.noise] == pytest.approx(
        [bias, lines.var(axis=0).mean(), 0.09], rel=0.15
    )


def test_a_row_counts_only_for_the_fits_that_did_not_train_on_it():
    predictions, is_unseen = np.array([1.0, 3, 100]).reshape(3, 1, 1), np.array([[True], [True], [False]])
    parts = split_error(predictions, np.array([[5.0]]), is_unseen)
    assert (parts.error, parts.bias, parts.variance) == (10, 9, 1)


def test_fits_that_go_on_with_the_run_are_those_of_a_fresh_look():
    recipe = {"data": WAVE, "model": {"hidden": [4]}, "train": {"patience": 2, "lr": 0.1}}
    run = Run(recipe)
    for step in (3, 6, 4):
        assert trained(run.seek(step)).error_parts() == trained(Run(recipe).seek(step)).error_parts()
    assert trained(run.change({"train.lr": 0})).fits[0].setup.settings.train.lr == 0
    assert trained(run.act("redraw")).step == 0


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ({"data": {"name": "digits"}}, "tables and generated points"),
        ({"model": {"hidden": [200, 200]}}, "up to 20,000 parameters"),
        ({"data": {"name": "fraud"}, "train": {"batch_size": 8000}}, "a batch may have up to"),
        ({"data": {"name": "points", "points": [[1, 2]]}}, "too few rows"),
    ],
)
def test_what_cannot_be_measured_is_refused(recipe, cause):
    with pytest.raises(InputError, match=cause):
        refits_of(Run(recipe)).error_parts()


@pytest.mark.parametrize(
    "recipe",
    [
        {},
        {"data": {"name": "wave", "samples": 30_000}},
        {"data": {"name": "fraud"}, "model": {"hidden": [100, 100]}, "train": {"batch_size": 100, "patience": 9}},
        {"model": {"hidden": [8] * 10, "norm": "batch", "dropout": 0.2}, "train": {"patience": 9}},
    ],
)
def test_what_the_fits_keep_is_counted_in_the_run_that_has_them(recipe):
    run = Run(recipe).advance(2)
    before = run.cost.kept_bytes
    tracemalloc.start()
    trained(run).error_parts()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < run.cost.kept_bytes - before < 5 * kept
    assert run.fork().cost.kept_bytes == before


def test_a_curve_is_drawn_and_erased_in_a_frame_that_holds_still():
    run = Run({"data": {"name": "wave", "samples": 200}})
    x, y, frame = run.dataset.source.inputs[:, 0], run.dataset.source.targets, plane_of(run.dataset).ranges
    assert np.std(y - np.sin(2.5 * x)) == pytest.approx(0.1, rel=0.15)
    run.act("draw", points=[[2.1, -2], [0.6, 1.1]]).act("erase", points=[[0.6, 1, 0.5]])
    assert run.dataset.source.targets.tolist() == [*y[np.hypot(x - 0.6, y - 1) > 0.5], -2]
    assert plane_of(run.dataset).ranges == frame
    with pytest.raises(InputError, match="needs 1 input and a target"):
        run.act("draw", points=[[0, 0, 1]])
