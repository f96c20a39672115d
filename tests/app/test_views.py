"""What the Network, Health and Metrics tabs are sent."""

import numpy as np
import pytest

from nablab.protocol.registry import parse
from nablab.protocol.wire import pack
from nablab.workspace.views import View
from nablab_engine import InputError, Run
from nablab_engine.probes.boundary import plane_of
from nablab_engine.training.arithmetic import steady_arithmetic

VIEWS = [
    ("diagram", {}),
    ("diagram", {"edges": "gradients", "units": 3, "around": [1, 4]}),
    ("neuron", {"layer": 1, "unit": 1}),
    ("activations", {}),
    ("predicted_spreads", {}),
    ("gradient_sizes", {}),
    ("slopes", {"layer": 2}),
    ("lives", {}),
    ("metrics", {"threshold": 0.3}),
    ("metrics", {"split": "train", "positive": 0}),
]
RECIPES = {
    "stateful": {"model": {"hidden": [8, 8], "norm": "batch", "input_norm": True, "dropout": 0.3, "residual": 0.5}},
    "no hidden layer": {"data": {"name": "sine"}, "model": {"hidden": []}},
    "one input": {"data": {"name": "points", "points": [[1, 2], [2, 3]]}, "model": {"hidden": [1]}},
    "table": {"data": {"name": "penguins"}, "model": {"activation": "gelu"}},
    "images": {"data": {"name": "digits", "augment_shift": 1}, "model": {"hidden": [4]}},
    "convolutions": {"data": {"name": "digits"}, "model": {"conv": [3, 5], "global_pool": "max", "hidden": [4]}},
    "zeros": {"model": {"init": "zeros"}},
    "overflow": {"data": {"name": "sine"}, "model": {"hidden": [8] * 8, "init_gain": 1e6}},
}


def look(run, name, **fields):
    with steady_arithmetic():
        return parse(View, name, fields).look(run)


def record(run):
    state = run.state
    arrays = [state.weights, state.moments, state.statistics, *(curve.values for curve in run.history.values())]
    return [array.tobytes() for array in arrays], state.step, state.epoch, state.best and state.best.step


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_watching_every_view_leaves_the_run_bit_for_bit_the_same(recipe):
    watched = Run(recipe)
    for _ in range(6):
        for name, fields in VIEWS:
            pack("view", data=look(watched, name, **fields))
        watched.advance(7)
    assert record(watched) == record(Run(recipe).advance(42))


@pytest.mark.parametrize(
    ("name", "activation", "is_bounded"), [("tanh", np.tanh, True), ("linear", np.copy, False)]
)
def test_each_picture_is_its_neurons_output_over_the_plane(name, activation, is_bounded):
    run = Run({"model": {"hidden": [5, 3], "activation": name}}).advance(50)
    columns = look(run, "diagram", side=8)["columns"]
    a = plane_of(run.dataset).grid(8)
    for column, layer in zip(columns[1:], run.setup.architecture.layers, strict=True):
        weights = layer.weights(run.state.weights)
        z = a @ weights + layer.biases(run.state.weights)
        a = activation(z) if column is not columns[-1] else np.tanh(z / 2)  # 2σ(z) − 1
        shown = column["pictures"].reshape(-1, 64).T
        peaks = 1 if is_bounded or column is columns[-1] else abs(a).max(axis=0)
        assert shown == pytest.approx(128 + 127 * a / peaks, abs=0.51)
        assert np.array_equal(column["edges"], weights)


def test_gradients_are_those_that_the_next_step_takes():
    run = Run({"model": {"hidden": [4]}, "train": {"optimizer": "sgd", "lr": 1}}).advance(5)
    edges, rows = (
        look(run, "diagram", edges="gradients")["columns"][1]["edges"],
        look(run, "neuron", layer=1, unit=3)["rows"],
    )
    slot = run.setup.architecture.layers[0].slot
    before = slot.of(run.state.weights).copy()
    step = before - slot.of(run.advance(1).state.weights)
    assert edges == pytest.approx(step[:2], abs=1e-6)
    assert [(row["name"], row["input"]) for row in rows] == [("bias", None), ("x₁", 1), ("x₂", 2)]
    assert [row["value"] for row in rows] == before[[2, 0, 1], 2].tolist()
    assert [row["gradient"] for row in rows] == pytest.approx(step[[2, 0, 1], 2], abs=1e-6)


def test_a_wide_layer_shows_the_units_around_the_chosen_one():
    run = Run({"model": {"hidden": [1024, 20]}})
    _, wide, narrow, _ = look(run, "diagram", units=16, around=[1, 1000])["columns"]
    assert (wide["first"], len(wide["pictures"]), narrow["first"]) == (993, 16, 1)
    assert np.array_equal(
        narrow["edges"], run.setup.architecture.layers[1].weights(run.state.weights)[992:1008, :16]
    )
    assert [row["input"] for row in look(run, "neuron", layer=2, unit=1, input=1024)["rows"]][-2:] == [1023, 1024]
    with pytest.raises(InputError, match="no unit 21 in layer 2"):
        look(run, "neuron", layer=2, unit=21)


def test_a_filter_shows_its_feature_map_and_the_largest_weight_of_each_kernel():
    run = Run(RECIPES["convolutions"])
    columns = look(run, "diagram")["columns"]
    assert [column["pictures"].shape for column in columns] == [
        (1, 8, 8),
        (3, 8, 8),
        (5, 4, 4),
        (4, 1, 1),
        (8, 1, 1),
    ]
    kernels = run.setup.architecture.layers[1].weights(run.state.weights).reshape(3, 9, 5)
    assert np.array_equal(abs(columns[2]["edges"]), abs(kernels).max(axis=1))


def test_histograms_count_what_numpy_counts():
    run = Run({"data": {"samples": 100}, "model": {"hidden": [16, 16]}}).advance(20)
    layer = run.setup.architecture.layers[0]
    z = run.dataset.train.x @ layer.weights(run.state.weights) + layer.biases(run.state.weights)
    gradient = look(run, "diagram", edges="gradients", units=16)["columns"][1]["edges"]
    cases = [
        (look(run, "activations")["activations"], z[z > 0], z.size),
        (look(run, "slopes")["sums"], z.ravel(), z.size),
        (look(run, "gradient_sizes"), np.log10(abs(gradient[gradient != 0])), gradient.size),
    ]
    for found, values, count in cases:
        expected, _ = np.histogram(values.clip(found.low, found.high), 40, (found.low, found.high))
        assert found.shares[0] * count == pytest.approx(expected)
        assert found.zeros[0] == pytest.approx(1 - len(values) / count)
        assert np.mean((found.low <= values) & (values <= found.high)) > 0.97


def test_the_activation_is_drawn_with_its_slope_and_its_flat_share():
    run = Run({"data": {"samples": 100}, "model": {"activation": "tanh", "init_gain": 3}})
    found = look(run, "slopes")
    slopes = np.cosh(run.dataset.train.x @ run.setup.architecture.layers[0].weights(run.state.weights)) ** -2
    assert found["value"] == pytest.approx(np.tanh(found["z"]))
    assert found["slope"] == pytest.approx(np.cosh(found["z"]) ** -2)
    assert found["flat"][0] == pytest.approx(np.mean(slopes < 0.1), abs=0.002)


def test_the_life_chart_shows_when_a_unit_died_and_was_revived():
    run = Run({"model": {"hidden": [4, 2], "bias": 1}, "train": {"lr": 0}}).advance(10)
    run.act("weight", layer=2, unit=2, value=-1000).advance(10).act("revive").advance(10)
    expected = np.zeros((8, 31))
    expected[6:, 10:20] = 100
    assert look(run, "lives")["percent"][:, :20].tolist() == expected[:, :20].tolist()
    assert look(run, "lives")["percent"][6, 20] == 100 * run.measure().layers[1].dead == 0


def test_long_curves_are_thinned_and_the_test_split_cannot_be_watched():
    run = Run({"data": {"name": "fraud", "samples": 20_000}}).advance(100)
    ranking = look(run, "metrics").ranking
    assert len(ranking.recall) <= 300
    assert np.trapezoid(ranking.recall, ranking.false_alarms) == pytest.approx(ranking.auc, abs=0.003)
    with pytest.raises(InputError, match="split"):
        look(run, "metrics", split="test")
