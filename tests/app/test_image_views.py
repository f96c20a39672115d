"""What the picture panel and the Images tab are sent."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nablab.protocol.registry import parse
from nablab.protocol.wire import pack
from nablab.workspace.views import View
from nablab_engine import InputError, Run
from nablab_engine.training.arithmetic import steady_arithmetic

VIEWS = ["predictions", "preparation", "filters", "feature_maps"]
PHOTOS = np.random.default_rng(0).integers(0, 256, (20, 80, 100, 3), np.uint8)
AUGMENTED = {"name": "digits", "augment_shift": 1, "augment_noise": 0.1, "filter": "laplace"}
RUNS = {
    "convolutions": ({"data": AUGMENTED, "model": {"conv": [3, 40], "norm": "batch", "dropout": 0.2}}, None),
    "overflow": ({"data": {"name": "digits"}, "model": {"conv": [2, 2], "init_gain": 1e30}}, None),
    "zeros": ({"data": {"name": "digits"}, "model": {"hidden": [], "init": "zeros"}}, None),
    "two classes in colour": ({"model": {"hidden": [2], "output": "tanh"}}, (PHOTOS, np.arange(20) % 2)),
    "values": ({"model": {"hidden": [2]}}, (PHOTOS, np.linspace(0, 1, 20))),
}


@steady_arithmetic()
def look(run, name, **fields):
    return parse(View, name, fields).look(run)


@pytest.mark.parametrize("arguments", RUNS.values(), ids=RUNS)
def test_looking_leaves_the_run_bit_for_bit_the_same(arguments):
    watched, alone = Run(*arguments), Run(*arguments).advance(6)
    for _ in range(3):
        for name in VIEWS:
            pack("view", data=look(watched, name))
        watched.advance(2)
    assert_array_equal(watched.state.weights, alone.state.weights)
    assert_array_equal(watched.state.statistics, alone.state.statistics)


def test_each_mistake_is_shown_with_its_own_picture_as_shifted():
    run = Run({"data": {"name": "digits", "validation_shift": 2}}).advance(50)
    shown, validation = look(run, "predictions"), run.dataset.validation
    pictures = shown["pictures"]["levels"]
    assert_allclose(pictures.reshape(len(pictures), -1) / 255, validation.x[shown["positions"]], atol=1e-6)
    assert_array_equal(shown["true"], validation.y[shown["positions"]])
    assert_array_equal(shown["predicted"], run.predict(pictures).argmax(axis=1))
    assert 1 - shown["wrong"] / shown["judged"] == pytest.approx(run.measure().validation.accuracy)


def test_signed_pictures_keep_zero_in_the_middle():
    run = Run({"data": {"name": "digits"}, "model": {"conv": [1]}})
    run.setup.architecture.layers[0].weights(run.state.weights)[:, 0] = [-2, 0, 2, 0, 0, 0, 0, 0, 1]
    assert look(run, "filters")["levels"].ravel().tolist() == [1, 128, 255, 128, 128, 128, 128, 128, 192]


def test_large_images_are_sent_small_with_their_true_size():
    original = look(Run(*RUNS["values"]), "preparation")["original"]
    assert (original["levels"].shape, original["size"]) == ((6, 51, 64, 3), (80, 100))


@pytest.mark.parametrize("name", VIEWS)
def test_other_data_is_refused(name):
    with pytest.raises(InputError, match="not made of images"):
        look(Run(), name)
