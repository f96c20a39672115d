"""What a notebook takes from a run and gives to it: frames, weights, a summary and sweeps."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab_engine import InputError, Recipe, Run, load, save
from nablab_engine.export import curves_csv
from nablab_engine.recipe.overrides import overridden
from nablab_engine.tuner import Span, plan_sweep, train_sweep

MOONS = {"data": {"name": "moons", "samples": 120}, "model": {"hidden": [5, 3]}, "steps": 20}


def houses(rows=80):
    random = np.random.default_rng(0)
    area = random.uniform(20, 200, rows)
    return {
        "id": list(range(1, rows + 1)),
        "area, m²": [None if at % 17 == 5 else value for at, value in enumerate(area.tolist())],
        "town": [["Århus", 'The "Hill"', None, "Bath\nNorth"][at] for at in random.integers(4, size=rows)],
        "sold": (
            np.datetime64("2020-01-01T08:30", "us") + random.integers(900, size=rows) * np.timedelta64(1, "D")
        ).tolist(),
        "garden": (random.random(rows) < 0.5).tolist(),
        "price": (3 * area + random.normal(size=rows)).tolist(),
    }


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_gives_the_run_that_its_csv_file_gives(library, tmp_path):
    frame, file = pytest.importorskip(library).DataFrame(houses()), tmp_path / "houses.csv"
    frame.to_csv(file, index=False, lineterminator="\n") if library == "pandas" else frame.write_csv(file)
    run = Run({"data": {"target": "price"}}, data=frame).advance(30)
    of_file = Run({"data": {"target": "price", "file": str(file)}}).advance(30)

    source = run.dataset.source
    assert source.columns == ["area, m²", "town", "sold", "garden"]
    assert (source.target, source.dates) == ("price", ["sold"])
    assert np.array_equal(source.inputs[:, 0], np.array(houses()["area, m²"], float), equal_nan=True)
    assert run.state.weights.tobytes() == of_file.state.weights.tobytes()
    assert run.recipe == of_file.recipe.updated({"data.file": None})
    assert np.array_equal(run.predict(frame), of_file.predict(file))

    save(run, saved := tmp_path / "run.nablab", rows=False)
    assert load(saved, frame).step == load(saved, file).step == 30


def test_columns_that_are_named_by_numbers_lose_no_row():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)))
    source = Run(data=frame).dataset.source
    assert np.array_equal(source.inputs, frame[[0, 1]])
    assert np.array_equal(source.targets, frame[2])


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (pd.DataFrame({"a": [], "b": []}), "needs rows"),
        (pd.DataFrame({"a": [1, 2]}), "an input column and a target"),
        (pd.DataFrame({("a", "x"): [1, 2], ("a", "y"): [3, 4]}), "several levels"),
        (pd.Series([1, 2, 3]), "or a data frame"),
    ],
)
def test_a_frame_that_is_no_table_is_refused(frame, words):
    with pytest.raises(InputError, match=words):
        Run(data=frame)


def test_polars_lists_and_lazy_frames_are_refused():
    frame = pytest.importorskip("polars").DataFrame({"tags": [[1], [2, 3]], "y": [0, 1]})
    with pytest.raises(InputError, match="cells of tags hold several values"):
        Run(data=frame)
    with pytest.raises(InputError, match="got a LazyFrame"):
        Run(data=frame.lazy())


def test_the_history_as_a_frame_has_the_numbers_of_the_csv_export():
    run = Run(MOONS).advance(40).change({"train.lr": 0.1}).advance(40)
    exported = pd.read_csv(io.BytesIO(curves_csv([("a", run)]))).drop(columns=["run", "changes"])
    frame = run.history.to_frame()
    pd.testing.assert_frame_equal(frame, exported)
    assert frame.step.tolist() == list(range(81))
    assert frame.set_index("step").rate[[39 - 1, 40]].tolist() == pytest.approx([run.recipe.train.lr, 0.1])


def test_without_pandas_a_frame_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        Run(MOONS).history.to_frame()


def test_the_weights_by_layer_give_the_run_s_own_predictions():
    run = Run(MOONS).advance(30)
    weights, x = run.weights, run.dataset.validation.x
    assert list(weights) == ["1", "2", "out"]
    for name in "1", "2":
        x = np.maximum(x @ weights[name]["weights"] + weights[name]["bias"], 0)
    logits = x @ weights["out"]["weights"] + weights["out"]["bias"]
    assert 1 / (1 + np.exp(-logits[:, 0])) == pytest.approx(
        run.evaluator.predict(run.dataset.validation.x), abs=1e-5
    )
    weights["1"]["weights"][:] = 0
    assert run.weights["1"]["weights"].any()


@pytest.mark.parametrize(
    "recipe",
    [
        {"model": {"norm": "batch"}},
        {"data": {"name": "digits"}, "model": {"conv": [2], "norm": "layer"}},
        {"data": {"name": "reverse", "samples": 50}, "model": {"blocks": 2}},
        {"data": {"name": "reverse", "samples": 50}, "model": {"blocks": 2, "norm_first": False}},
        {"data": {"name": "recall", "samples": 50}, "model": {"recurrent": "lstm"}},
    ],
)
def test_every_parameter_is_in_exactly_one_layer(recipe):
    run = Run(recipe).advance(2)
    arrays = [array.ravel() for layer in run.weights.values() for array in layer.values()]
    assert np.array_equal(np.concatenate(arrays), run.state.weights)


def test_a_run_displays_as_a_summary_in_which_names_stay_text():
    frame = pd.DataFrame(houses()).rename(columns={"price": "<img src=x>"})
    run = Run({"model": {"hidden": [6, 2]}}, data=frame).advance(1200).change({"train.lr": 0.002})
    for words in "step 1,200", "predicting <img src=x>", "units [6, 2]", "rate 0.002 at step 1,200":
        assert words in repr(run)
    assert "&lt;img src=x&gt;" in run._repr_html_()
    assert "<img" not in run._repr_html_()
    assert f"accuracy {Run(MOONS).measure().validation.accuracy:.1%}" in repr(Run(MOONS)).splitlines()[-1]


def test_depth_and_width_are_swept_on_the_run_s_own_frame():
    frame = pd.DataFrame(houses())
    results = train_sweep(Run({"steps": 20}, frame), {"model.depth": [0, 3], "model.width": [2, 4]}, seeds=2)
    table = results.to_frame().set_index(["model.depth", "model.width", "seed"])
    alone = Run({"steps": 20, "seed": 1, "model": {"hidden": [4, 4, 4]}}, frame).finish()
    assert len(table) == 8
    assert table.validation_loss[3, 4, 1] == alone.measure().validation.loss
    assert table.score[3, 4].mean() == pytest.approx(results[3].score)
    assert results.plot().layout.yaxis.title.text == "model.depth"


def test_a_random_sweep_draws_whole_depths():
    sweep = plan_sweep(Recipe(), {"model.depth": Span(1, 9)}, draws=20)
    assert [len(recipe.model.hidden) for recipe in sweep.recipes] == [
        point["model.depth"] for point in sweep.points
    ]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 50), min_size=1, max_size=5), st.integers(0, 8), st.integers(1, 50))
def test_a_depth_keeps_the_widths_and_a_width_keeps_the_depth(hidden, depth, width):
    recipe = Recipe.check({"model": {"hidden": hidden}})
    deeper = overridden(recipe, {"model.depth": depth}).model.hidden
    assert list(deeper) == hidden[:depth] + hidden[-1:] * (depth - len(hidden))
    assert overridden(recipe, {"model.width": width}).model.hidden == (width,) * len(hidden)


@pytest.mark.parametrize(
    ("axes", "words"),
    [
        ({"model.depth": [10**9]}, "model.depth: should be a whole number from 0 to 64"),
        ({"model.width": [1.5]}, "model.width: should be a whole number from 1"),
        ({"model.width": [4]}, "no hidden layer; give model.depth too"),
        ({"model.depth": [2], "model.hidden": [[4]]}, "gives both"),
    ],
)
def test_a_shape_that_makes_no_sense_is_refused_before_training(axes, words):
    with pytest.raises(InputError, match=words):
        plan_sweep(Recipe.check({"model": {"hidden": []}}), axes)
