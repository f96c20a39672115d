"""Every chart is a valid Plotly figure, shows the run's own numbers, and leaves the run as it was."""

import json

import numpy as np
import plotly.graph_objects as go
import pytest

from nablab_engine import InputError, Recipe, Run, charts
from nablab_engine.tuner import plan_sweep, train_one

SLOW = {"range_test", "sharpness", "loss_slice", "error_parts", "refits"}  # these are drawn only once
SMALL = {"samples": 120}
RECIPES = {
    "two classes": {"data": {"name": "moons", **SMALL}, "model": {"hidden": [4, 3]}},
    "no hidden layer": {"data": {"name": "penguins"}, "model": {"hidden": []}},
    "regression": {"data": {"name": "wine"}, "model": {"hidden": [4], "norm": "batch"}},
    "diverged": {"data": {"name": "wine"}, "train": {"optimizer": "sgd", "lr": 50}},
    "images": {"data": {"name": "digits"}, "model": {"conv": [3], "hidden": []}},
    "recurrent": {"data": {"name": "recall", "length": 4, **SMALL}, "model": {"recurrent": "gru", "hidden": [4]}},
    "attention": {"data": {"name": "reverse", "length": 4, **SMALL}, "model": {"blocks": 1}},
}


def trace_called(figure, name):
    (trace,) = (trace for trace in figure.data if trace.name == name)
    return trace


def test_every_chart_is_plain_json_that_plotly_accepts_and_alters_nothing():
    drawn = set()
    for recipe in RECIPES.values():
        run = Run(recipe).advance(21)
        untouched = run.fork()
        for name in set(charts.names(run)) - (drawn & SLOW):
            figure = charts.figure(run, name)
            assert json.loads(json.dumps(figure, allow_nan=False)) == figure
            assert go.Figure(figure).data, name
            drawn.add(name)
        assert run.advance(5).state.weights.tobytes() == untouched.advance(5).state.weights.tobytes()
    assert drawn == set(charts.CHARTS)


def test_the_loss_chart_ends_at_the_present_loss_and_flags_the_changes():
    run = Run(RECIPES["two classes"]).advance(100).change({"train.lr": 0.002}).advance(101)
    figure = run.plot("loss")
    validation = trace_called(figure, "validation")
    assert isinstance(figure, go.Figure)
    assert (validation.x[-1], validation.y[-1]) == (201, run.measure().validation.loss)
    assert [(flag.x, flag.text) for flag in figure.layout.annotations] == [(100, "rate 0.002")]
    assert [flag.text for flag in run.seek(50).plot("loss").layout.annotations] == ["rate 0.002", "now"]


def test_a_line_does_not_join_two_different_losses():
    run = Run(RECIPES["regression"]).advance(10).change({"train.loss": "mae"})
    after = run.measure().train.loss
    figure = run.advance(10).plot("loss")
    train, chance = trace_called(figure, "train"), trace_called(figure, "chance")
    gap = train.y.index(None)
    assert (train.x[gap - 1], train.x[gap + 1], train.y[gap + 1]) == (9, 10, after)
    assert chance.x == (10, 20)
    assert ", then " in figure.layout.yaxis.title.text


def test_the_boundary_shows_what_the_run_predicts_at_each_place():
    run = Run(RECIPES["two classes"]).advance(50)
    field = run.plot("boundary").data[0]
    for row, column in (3, 80), (70, 10):
        assert field.z[row][column] == pytest.approx(run.predict([[field.x[column], field.y[row]]])[0], abs=1e-5)
    assert len(run.plot("boundary", points=False).data) == 1


def test_the_confusion_matrix_has_a_row_for_each_true_class():
    run = Run(RECIPES["no hidden layer"]).advance(3)
    counts = np.array(run.plot("confusion").data[0].z)
    assert counts.sum(axis=1).tolist() == np.bincount(run.dataset.validation.y.astype(int)).tolist()
    assert counts.trace() / counts.sum() == run.measure().validation.accuracy


def test_the_sharpness_chart_ends_at_the_run_s_sharpness_beside_the_limit_of_sgd():
    run = Run({**RECIPES["two classes"], "train": {"optimizer": "sgd", "lr": 0.1}}).advance(8)
    figure = run.plot("sharpness")
    assert trace_called(figure, "sharpness").y[-1] == pytest.approx(run.sharpness(), rel=1e-3)
    assert trace_called(figure, "stability limit").y[-1] == pytest.approx(2 / 0.1)


def test_users_text_stays_text(tmp_path):
    rows = (f"{n},{n % 7},{'<a href=x>yes</a>' if n % 2 else '<b>no'}" for n in range(60))
    (file := tmp_path / "table.csv").write_text("\n".join(["<i>$size$,<br>age,<sup>label", *rows]))
    run = Run({"data": {"file": str(file)}})
    texts = [json.dumps(charts.figure(run, name)) for name in charts.names(run)]
    assert not any("<" in text or "$" in text for text in texts)
    assert any("&lt;a href=x&gt;yes" in text for text in texts)


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("los", {}, "no chart is called 'los'; this run has loss, accuracy,"),
        ("fit", {}, "'fit' needs a regression task; this run has loss,"),
        ("loss", {"colour": 1}, "no option 'colour'; it takes log, batches"),
        ("roc", {"split": "source"}, "choose train, validation or test"),
        ("boundary", {"columns": ["z"]}, "no input called 'z'"),
        ("boxes", {"column": "z"}, "column may be one of x"),
        ("slope", {"layer": 3}, r"of \[1, 2\]; got 3"),
    ],
)
def test_a_wrong_request_lists_the_right_ones(name, options, words):
    with pytest.raises(InputError, match=words):
        Run(RECIPES["two classes"]).plot(name, **options)


def test_a_sweep_of_two_settings_is_a_map_and_of_one_a_row_of_dots():
    recipe = Recipe.check({**RECIPES["two classes"], "steps": 10})
    sweep = plan_sweep(recipe, {"train.lr": [0.001, 0.1], "model.hidden": [[2], [3], [4, 4]]})
    points = sweep.results(map(train_one, sweep.recipes))
    figure = go.Figure(charts.sweep_figure(points))
    assert figure.layout.xaxis.ticktext == ("[2]", "[3]", "[4, 4]")
    assert np.ravel(figure.data[0].z).tolist() == [point.score for point in points]
    assert go.Figure(charts.sweep_figure(points[:4])).data[0].y == tuple(point.score for point in points[:4])
