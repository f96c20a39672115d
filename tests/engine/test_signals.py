"""The signal by layer: measured against a plain forward pass, and predicted against measured."""

import numpy as np
import pytest

from nablab_engine import Run
from nablab_engine.probes.signals import predicted_spreads, spreads, watch


def test_spread_is_the_standard_deviation_of_each_layers_output():
    run = Run({"data": {"samples": 200}, "model": {"hidden": [5, 7, 3], "dropout": 0.5}}).advance(20)
    a, expected = run.dataset.train.x, []
    for layer in run.setup.architecture.layers[:-1]:
        a = np.maximum(a @ layer.weights(run.state.weights) + layer.biases(run.state.weights), 0)
        expected.append(a.std())
    assert spreads(watch(run)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"init": "xavier"},
        {"init": "normal"},
        {"init": "orthogonal", "activation": "linear"},
        {"init": "xavier_uniform", "activation": "tanh", "init_gain": 3},
        {"init": "lecun", "activation": "sigmoid"},
        {"activation": "elu", "bias": -0.5, "activations": {2: "gelu"}},
        {"residual": 0.5},
        {"init": "normal", "norm": "layer"},
        {"init": "normal", "norm": "batch", "activation": "tanh"},
    ],
    ids=str,
)
def test_the_formula_predicts_a_wide_network(model):
    run = Run({"data": {"samples": 100}, "model": {"hidden": [512] * 4, **model}})
    network = watch(run)
    assert predicted_spreads(run, network) == pytest.approx(spreads(network), rel=0.15)


def test_under_relu_xavier_halves_the_variance_at_each_layer_and_he_keeps_it():
    for init, factor in [("xavier", 0.5), ("he", 1)]:
        run = Run({"model": {"hidden": [16] * 6, "init": init}})
        variances = predicted_spreads(run, watch(run)) ** 2
        assert variances[-1] / variances[-2] == pytest.approx(factor, rel=0.01)


def test_equal_weights_have_no_prediction():
    run = Run({"model": {"init": "constant"}})
    assert predicted_spreads(run, watch(run)) is None
