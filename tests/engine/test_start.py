"""How a network starts: the output's gain, PyTorch's own start, the first loss, and the activations' gradients."""

from math import log

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nablab_engine import Run
from nablab_engine.export import keras_code
from nablab_engine.probes.start import activation_gradients, start_of
from nablab_engine.training.batches import Batches
from tests.engine.exports import exported

DIGITS = {"name": "digits"}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_the_output_gain_scales_the_output_s_weights_and_nothing_else():
    plain, scaled = (Run({"model": {"init": "pytorch", "init_gain": 2, "output_gain": gain}}) for gain in (1, 0.25))
    expected = plain.state.weights.copy()
    plain.setup.architecture.layers[-1].weights(expected)[...] *= 0.25
    assert np.array_equal(scaled.state.weights, expected)
    assert np.array_equal(plain.advance(5).change({"model.output_gain": 0.25}).state.weights, expected)


def test_the_exported_scripts_start_with_the_output_gain_and_the_momentum(torch, tmp_path):
    model = {"hidden": [200], "output_gain": 0.1, "norm": "batch", "norm_momentum": 0.3}
    run = Run({"data": DIGITS, "model": model})
    with exported(run, tmp_path) as script:
        peer = script("torch_model").build_model()
    spread = run.setup.architecture.layers[-1].weights(run.state.weights).std()
    assert peer[-1].weight.std().item() == pytest.approx(spread, rel=0.1)
    assert [layer.momentum for layer in peer if hasattr(layer, "momentum")] == [0.3]
    code = keras_code(run)
    assert (code.count("he_normal"), code.count("VarianceScaling(0.02,"), code.count("momentum=0.7,")) == (1, 1, 1)


def test_pytorch_s_start_has_the_distribution_of_pytorch_s_own_layers(torch):
    run = Run({"data": DIGITS, "model": {"conv": [128], "pool": "max", "hidden": [128], "init": "pytorch"}})
    torch.manual_seed(0)
    peers, shares = [torch.nn.Conv2d(1, 128, 3), torch.nn.Linear(128 * 16, 128)], np.linspace(0, 1, 5)
    for layer, peer in zip(run.setup.architecture.layers, peers, strict=False):
        for read, theirs, slack in ((layer.weights, peer.weight, 0.1), (layer.biases, peer.bias, 0.3)):
            ours, reach = read(run.state.weights), theirs.abs().max().item()
            assert np.abs(ours).max() == pytest.approx(reach, rel=0.05)
            assert_allclose(np.quantile(ours, shares), np.quantile(theirs.detach(), shares), atol=slack * reach)


def test_the_first_loss_is_the_curve_s_first_since_the_weights_were_drawn():
    run = Run({"data": DIGITS, "model": {"output_gain": 20}})
    first = run.measure().train.loss
    start = start_of(run.advance(9).change({"model.activation": "tanh", "data.label_noise": 0.2}))
    assert (start.step, start.loss, start.even) == (0, first, log(10))
    assert start.confidence > 0.7
    drawn = run.act("redraw").measure().train.loss
    assert (start_of(run.advance(5)).step, start_of(run).loss) == (9, drawn)
    assert start_of(run.seek(3)) == start


@pytest.mark.parametrize(("data", "classes"), [(DIGITS, 10), ({}, 2), ({"name": "recall", "samples": 100}, 8)])
def test_an_output_of_zeros_starts_at_the_log_of_the_classes(data, classes):
    start = start_of(Run({"data": data, "model": {"output_gain": 0, "init": "he"}}))
    assert (start.loss, start.even, start.confidence) == pytest.approx((log(classes), log(classes), 1 / classes))


@pytest.mark.parametrize(
    "recipe", [{"data": {"name": "sine"}}, {"train": {"loss": "mse"}}, {"train": {"class_weights": [1, 5]}}]
)
def test_other_losses_are_not_compared_with_that_log(recipe):
    assert start_of(Run(recipe)).even is None


@pytest.mark.parametrize(
    "model", [{"norm": "batch"}, {"residual": 0.5, "activation": "tanh"}, {"conv": [3]}], ids=str
)
def test_the_activations_gradients_are_pytorch_s(torch, tmp_path, model):
    run = Run({"data": DIGITS, "model": {"hidden": [7, 7], **model}}).advance(5)
    with exported(run, tmp_path) as script:
        peer, activations = script("torch_model").load_model().train(), []
    for layer in peer.modules():
        if isinstance(layer, torch.nn.ReLU | torch.nn.Tanh):
            layer.register_forward_hook(lambda layer, x, y: activations.append(y))
    rows, _ = Batches(len(run.dataset.train), 32, run.settings.seed).take(run.state.copy(), 1)
    x, y = torch.tensor(run.dataset.train.x[rows]).reshape(32, 1, 8, 8), torch.tensor(run.dataset.train.y[rows])
    expected = torch.autograd.grad(torch.nn.functional.cross_entropy(peer(x), y.long()), activations)
    for ours, theirs in zip(activation_gradients(run), expected, strict=True):
        assert_allclose(ours.T, theirs.flatten(1), atol=1e-6)
