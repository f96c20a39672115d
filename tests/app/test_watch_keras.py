"""Watching Keras, on the backend that KERAS_BACKEND names."""

import os

import numpy as np
import pytest

from nablab.watch.recorder.schedule import Schedule
from tests.watching import kinds, watching

os.environ.setdefault("KERAS_BACKEND", "jax")
keras = pytest.importorskip("keras")
pytestmark = [pytest.mark.long, pytest.mark.filterwarnings("ignore::DeprecationWarning")]
IS_TENSORFLOW = keras.backend.backend() == "tensorflow"
X = np.random.default_rng(0).normal(size=(64, 3)).astype(np.float32)
Y = X[:, :1] - X[:, 1:2]


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def model_with(*hidden, output=None, rate=0.05):
    keras.utils.set_random_seed(0)
    first, last = keras.layers.Dense(8, "relu", name="first"), keras.layers.Dense(1, output, name="last")
    model = keras.Sequential([keras.Input((3,)), first, *(make() for make in hidden), last])
    model.compile(keras.optimizers.SGD(rate), "mse")
    return model


def test_its_gradients_and_losses_are_those_that_keras_trains_with():
    model = model_with()
    before = model.get_weights()
    with watching() as training:
        losses = model.fit(X, Y, batch_size=64, verbose=0).history["loss"]
    # Plain SGD's step is the gradient times the rate.
    expected = [np.linalg.norm(new - old) / 0.05 for old, new in zip(before, model.get_weights(), strict=True)]
    assert [(row["name"], row["grad_norm"]) for row in training.modules()] == [
        ("first", pytest.approx(expected[0], 1e-3)),
        ("last", pytest.approx(expected[2], 1e-3)),
    ]
    assert training.history["batch_loss"].values == pytest.approx(losses)


def test_a_wrong_output_is_found_and_the_training_gets_the_same_bits():
    def train():
        model = model_with(keras.layers.BatchNormalization, lambda: keras.layers.Dropout(0.3), output="sigmoid")
        history = model.fit(X, Y, batch_size=16, epochs=3, validation_split=0.25, verbose=0).history
        return history, [each.tobytes() for each in model.get_weights()], np.random.random()

    plain = train()
    with watching() as training:
        assert train() == plain
    assert (kinds(training)[0], training.step) == ("output_mismatch", 9)
    assert training.history["validation_loss"].values.tolist() == plain[0]["val_loss"]


def test_a_sparse_loss_that_takes_logits_and_ignores_a_class_is_no_bug():
    labels = np.where(X[:, 2] > 1, -1, X[:, 0] > 0)
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])
    model.compile("sgd", keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=-1))
    with watching() as training:
        model.fit(X, labels, batch_size=64, verbose=0)
        assert [clue.kind for clue in training.news.clues if clue.is_certain] == []
        assert training.look.loss_of_chance > 0


def test_it_goes_back_and_scales_the_rate_that_a_callback_sets():
    plain, model = model_with(), model_with()
    for rate in (0.01, 0.005):
        plain.optimizer.learning_rate = rate
        plain.fit(X, Y, batch_size=64, verbose=0)

    def schedule(epoch, rate):
        if epoch == 3:
            training.order("go_back", 0)
            training.order("rate", 0.1)
        return {4: 0.1, 5: rate / 2}.get(epoch, rate)

    with watching() as training:
        model.fit(
            X, Y, batch_size=64, epochs=6, verbose=0, callbacks=[keras.callbacks.LearningRateScheduler(schedule)]
        )
    for ours, theirs in zip(model.get_weights(), plain.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-6)
    assert (training.step, float(model.optimizer.learning_rate.numpy())) == (2, pytest.approx(0.05))


def batches(taken):
    while True:
        taken.append(start := 16 * len(taken) % len(X))
        yield X[start : start + 16], Y[start : start + 16]


def test_a_generator_loses_no_batch_and_gets_the_same_bits_and_its_finding():
    def train():
        model, taken = model_with(lambda: keras.layers.Dropout(0.3), output="sigmoid"), []
        history = model.fit(batches(taken), steps_per_epoch=6, epochs=2, verbose=0, shuffle=False).history
        # TensorFlow's own threads fetch any number of batches ahead.
        return history, [each.tobytes() for each in model.get_weights()], IS_TENSORFLOW or taken

    plain = train()
    with watching() as training:
        assert train() == plain
    assert (kinds(training)[0], training.step, training.state()["has_gradients"]) == ("output_mismatch", 12, True)


def test_a_data_sets_gradients_are_those_that_keras_trains_with_and_not_validations():
    class OneBatch(keras.utils.PyDataset):
        num_batches = 1

        def __getitem__(self, index):
            return X, Y, np.linspace(0, 3, len(X), dtype=np.float32)

    model, kept = model_with(), []
    keep = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: kept.append(model.get_weights()))
    with watching() as training:
        model.fit(OneBatch(), epochs=3, validation_data=(X, 50 * Y), verbose=0, callbacks=[keep])
    expected = [np.linalg.norm(new - old) / 0.05 for old, new in zip(*kept[-2:], strict=True)]
    assert [row["grad_norm"] for row in training.modules()] == pytest.approx(expected[::2], 1e-3)


def test_sorted_batches_are_found_even_if_only_the_first_steps_get_a_look(monkeypatch):
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(1, "sigmoid")])
    model.compile("sgd", "binary_crossentropy")
    monkeypatch.setattr(Schedule, "is_next_due", lambda *_: training.attachment.recorder.step < 6)
    with watching() as training:
        model.fit(
            ((X, np.full(64, step // 10)) for step in range(20)), steps_per_epoch=20, verbose=0, shuffle=False
        )
    assert (kinds(training)[0], training.look.step) == ("unshuffled", 6)


def test_when_the_batches_are_hidden_the_missing_gradients_are_said():
    (model := model_with()).compile(keras.optimizers.SGD(0.05), "mse", steps_per_execution=2)
    with watching() as training:
        model.fit(batches([]), steps_per_epoch=6, verbose=0, shuffle=False)
    assert (training.step, training.state()["has_gradients"]) == (6, False)
    assert all(row["update_ratio"] > 0 for row in training.modules())
    assert "fit() was not given arrays" in training.news.notes[0]
