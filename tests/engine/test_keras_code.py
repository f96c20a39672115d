"""The Keras code, where Keras's own constants and limits differ from nablab's."""

import numpy as np
import pytest

from nablab_engine import Recipe, Run
from nablab_engine.export import keras_code, to_keras
from nablab_engine.nn.optimisers import OPTIMISERS

STEPS = 5
WITH_EPSILON = [name for name, kind in OPTIMISERS.items() if "epsilon" in kind.uses]
WITH_MOMENTUM = [name for name, kind in OPTIMISERS.items() if "momentum" in kind.uses]


@pytest.fixture(autouse=True)
def keras(monkeypatch, tmp_path):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    pytest.importorskip("jax")
    return pytest.importorskip("keras")


def in_keras(settings):
    """A run, the same network in Keras, and the code's `train`. Full batches draw no random number."""
    run = Run(Recipe().updated({"data.samples": 60, "train.batch_size": 1000, **settings}))
    exec(keras_code(run), names := {})
    model = names["build_model"]()
    model.set_weights(to_keras.weights(run))
    return run, model, names["train"]


def assert_first_layers_move_alike(settings):
    run, model, train = in_keras(settings)
    data, start = run.dataset, model.get_weights()[0]
    train(model, data.train.x, data.train.y, data.validation.x, data.validation.y, epochs=STEPS)
    expected = to_keras.weights(run.advance(STEPS))[0] - start
    assert np.abs(expected).max() > 1e-3
    np.testing.assert_allclose(model.get_weights()[0] - start, expected, atol=np.abs(expected).max() / 200)


@pytest.mark.parametrize("optimiser", WITH_EPSILON)
def test_gradients_as_small_as_epsilon_move_a_layer_as_far(optimiser):
    """Four sigmoid layers and a large ε stand for twelve and the usual one, which compile more slowly."""
    network = {"model.hidden": [4] * 4, "model.activation": "sigmoid", "model.init": "xavier"}
    assert_first_layers_move_alike(network | {"train.optimizer": optimiser, "train.epsilon": 1e-4})


@pytest.mark.parametrize("optimiser", WITH_MOMENTUM)
def test_momentum_under_a_changing_rate_moves_a_layer_as_far(optimiser):
    assert_first_layers_move_alike({"model.hidden": [4], "train.optimizer": optimiser, "train.warmup": STEPS})


def test_noise_above_one_has_its_spread_in_training_and_none_in_prediction(keras):
    _, model, _ = in_keras({"data.name": "digits", "model.hidden": [], "data.augment_noise": 3})
    front = keras.Sequential([layer for layer in model.layers if not layer.weights])
    x = np.ones((100, 8, 8, 1), np.float32)
    assert np.std(np.asarray(front(x, training=True))) == pytest.approx(3, rel=0.1)
    np.testing.assert_allclose(front(x), 1, rtol=1e-6)


def test_a_model_trained_with_a_corrected_optimiser_loads_without_the_code(keras, tmp_path):
    run, model, train = in_keras({"model.hidden": []})
    train(model, *[run.dataset.train.x, run.dataset.train.y] * 2, epochs=1)
    model.save(tmp_path / "model.keras")
    assert type(keras.saving.load_model(tmp_path / "model.keras").optimizer) is keras.optimizers.Adam
