"""Every backward pass against finite differences, in float64."""

import numpy as np
import pytest

from nablab_engine.nn.activations import Tanh
from nablab_engine.nn.convolution import Convolution
from nablab_engine.nn.dropout import Dropout
from nablab_engine.nn.heads import HEADS
from nablab_engine.nn.losses import LOSSES
from tests.engine.networks import CONV, DENSE, MODELS, OUTPUTS, Specimen

NUDGE, TOLERANCE = 1e-6, 1e-6
HEADS_AND_LOSSES = [
    (head, loss) for head in HEADS for loss in LOSSES if loss != "cross_entropy" or head in ("binary", "multiclass")
]


def gradient_error(model, head="multiclass", loss="cross_entropy", **options):
    """The largest relative error of any layer's gradient, so that a small one cannot hide behind the rest."""
    outputs = OUTPUTS if head == "multiclass" else 1
    net, loss = Specimen(model, outputs=outputs, **options), LOSSES[loss](HEADS[head])
    y = loss.head.targets(np.arange(len(net.x)) % max(outputs, 2) * 1.0, outputs)
    z = net.forward()
    analytic = net.backward(loss.gradient(z, y, np.empty_like(z)))

    numeric = np.zeros_like(analytic)
    for index, weight in enumerate(net.weights.copy()):
        for sign in (1, -1):
            net.weights[index] = weight + sign * NUDGE
            numeric[index] += sign * loss.value(net.forward(), y).sum() / (2 * NUDGE)
        net.weights[index] = weight
    spans = [node.span for node in net.architecture.nodes if node.parameters]
    return np.max([np.linalg.norm((analytic - numeric)[span]) / np.linalg.norm(numeric[span]) for span in spans])


@pytest.mark.parametrize("training", [True, False], ids=["training", "evaluation"])
@pytest.mark.parametrize("name", MODELS)
def test_every_layer(name, training):
    assert gradient_error(MODELS[name], training=training) < TOLERANCE


@pytest.mark.parametrize("name", ["batch norm", "layer norm", "all of convolution"])
def test_a_batch_of_one(name):
    assert gradient_error(MODELS[name], batch=1) < TOLERANCE


@pytest.mark.parametrize("image", [(1, 1, 1), (1, 1, 5), (3, 4, 1)])
def test_images_that_are_smaller_than_a_kernel(image):
    assert gradient_error(MODELS["no pool"], shape=image) < TOLERANCE


@pytest.mark.parametrize(("head", "loss"), HEADS_AND_LOSSES)
def test_every_head_and_loss(head, loss):
    assert gradient_error(DENSE, head, loss) < TOLERANCE


def test_the_check_catches_a_slope_that_is_a_hundredth_of_a_percent_out(monkeypatch):
    monkeypatch.setattr(Tanh, "slope", lambda self, out: 1.0001 * (1 - self.a**2))
    assert gradient_error(DENSE) > 10 * TOLERANCE


def test_the_check_catches_one_wrong_bias_gradient(monkeypatch):
    backward = Convolution.backward

    def forgetful(self):
        backward(self)
        self.bias_grad[0] = 0

    monkeypatch.setattr(Convolution, "backward", forgetful)
    assert gradient_error(CONV) > 10 * TOLERANCE


@pytest.mark.parametrize("name", MODELS)
def test_float32_stays_float32(name):
    net = Specimen(MODELS[name], dtype=np.float32)
    net.backward(net.forward())
    held = [value for layer in net.network.layers.values() for value in vars(layer).values()]
    assert {array.dtype for array in held if isinstance(array, np.ndarray) and array.dtype.kind == "f"} == {
        np.dtype(np.float32)
    }


def test_dropout_drops_its_share_and_keeps_the_mean():
    net = Specimen({"hidden": (200, 200), "dropout": 0.3}, batch=200)
    net.forward()
    first, second = (layer.mask for layer in net.network.layers.values() if isinstance(layer, Dropout))
    assert np.unique(first) == pytest.approx([0, 1 / 0.7])
    assert (first == 0).mean() == pytest.approx(0.3, abs=0.01)
    assert ((first == 0) & (second == 0)).mean() == pytest.approx(0.3 * 0.3, abs=0.01)
