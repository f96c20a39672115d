"""Numbers that can be worked out on paper."""

import numpy as np
import pytest

from nablab_engine import Run
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.heads import HEADS
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.layer import Tensor
from nablab_engine.nn.losses import CrossEntropy
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.recipe import Model
from nablab_engine.recipe.layer_specs import architecture_of

FAN_IN, FAN_OUT = 300, 500
VARIANCES = {
    "pytorch": 1 / (3 * FAN_IN),
    "he": 2 / FAN_IN,
    "he_uniform": 2 / FAN_IN,
    "xavier": 2 / (FAN_IN + FAN_OUT),
    "xavier_uniform": 2 / (FAN_IN + FAN_OUT),
    "lecun": 1 / FAN_IN,
    "orthogonal": 1 / FAN_OUT,
    "normal": 1,
    "uniform": 1 / 3,
    "constant": 1,
    "zeros": 0,
}


def on_paper(points, weights, dtype=np.float64, **train):
    """Regression on given points from given weights, by SGD on half the squared error."""
    recipe = {
        "data": {"name": "points", "points": points, "standardize": False},
        "model": {"hidden": [len(layer[0]) for layer in weights[:-1]], "weights": weights},
        "train": {"optimizer": "sgd", "loss": "half_mse", **train},
    }
    return Run(recipe, dtype=dtype)


@pytest.mark.parametrize(
    ("rate", "weights", "loss"),
    [(0.05, [0.3, 0.4, 1.925, -1.05], 0.0078125), (0.1, [0.1, 0.3, 1.85, -1.1], 0.6903125)],
)
def test_one_step_by_hand(rate, weights, loss):
    run = on_paper([[2, 1]], [[[0.5], [0.5]], [[2], [-1]]], lr=rate)
    assert run.measure().train.loss == 0.5
    run.advance()
    assert run.loop.trainer.gradient.tolist() == [4, 2, 1.5, 1]
    assert run.state.weights == pytest.approx(weights)
    assert run.measure().train.loss == pytest.approx(loss)


def test_parameter_counts():
    assert architecture_of(Model(hidden=(128,)), (784,), 10).parameters == 101_770
    assert architecture_of(Model(conv=(8, 16), hidden=()), (1, 28, 28), 10).parameters == 80 + 1168 + 7850


@pytest.mark.parametrize("seed", range(3))
def test_xor_is_learned_but_not_without_a_hidden_layer(seed):
    def chances(hidden):
        recipe = {"seed": seed, "data": {"name": "xor4"}, "model": {"hidden": hidden, "activation": "tanh"}}
        return Run(recipe).advance(1500).predict([[0, 0], [0, 1], [1, 0], [1, 1]])

    assert chances([4]) == pytest.approx([0, 1, 1, 0], abs=0.02)
    assert chances([]) == pytest.approx([0.5] * 4, abs=0.02)


@pytest.mark.parametrize("power", range(-30, 31, 5))
def test_gradient_norms_are_right_from_tiny_to_huge(power):
    # One linear unit with an error of 1, so that the gradient is the input: (3, 4, 0) × 10ᵖ ÷ 5.
    size = 10.0 ** min(power, 8)
    error = 10.0**power / size
    run = on_paper([[0.6 * size, 0.8 * size, 0, 0]], [[[0], [0], [0], [error]]], np.float32)
    assert run.measure().layers[0].grad_norm == pytest.approx(10.0**power, rel=1e-6, abs=0)


def test_clipping_survives_a_gradient_whose_square_overflows():
    run = on_paper([[1e9, 0]], [[[0], [1e15]]], np.float32, clip_norm=2, lr=1).advance()
    assert run.state.weights[0] == pytest.approx(-2)


def test_a_layer_frozen_on_the_way_stands_still_despite_its_momentum():
    run = Run({"train": {"weight_decay": 0.1, "l1": 0.01}}).advance(20).change({"train.frozen": [1]})
    first, second, _ = run.setup.architecture.layers
    before = run.state.weights.copy()
    moved = run.advance(20).state.weights - before
    assert not first.slot.of(moved).any()
    assert second.slot.of(moved).any()


@pytest.mark.parametrize("name", INITIALISERS)
def test_every_initialiser_has_its_variance_times_the_gain_squared(name):
    run = Run({"model": {"hidden": [FAN_IN, FAN_OUT], "init": name, "init_gain": 3}})
    weights = run.setup.architecture.layers[1].weights(run.state.weights)
    assert np.mean(weights**2) == pytest.approx(9 * VARIANCES[name], rel=0.015)
    if "uniform" in name:
        assert np.abs(weights).max() == pytest.approx(3 * np.sqrt(3 * VARIANCES[name]), rel=0.001)


@pytest.mark.parametrize(("shape", "fan_out"), [((20, 7), 7), ((7, 20), 20), ((9, 8), 72), ((9, 16), 144)])
def test_orthogonal_weights_keep_lengths_in_dense_layers_and_convolutions(shape, fan_out):
    weights = INITIALISERS["orthogonal"].draw(np.random.default_rng(0), shape, fan_out)
    assert np.linalg.svd(weights, compute_uv=False) == pytest.approx(1)


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_every_optimiser_stays_in_float32(optimiser):
    run = Run({"train": {"optimizer": optimiser, "l2": 0.01, "clip_norm": 0.1, "schedule": "cosine"}}).advance(3)
    trainer = run.loop.trainer
    step = trainer.updater.optimiser.step(trainer.gradient, 0.1, 4)
    assert {a.dtype for a in (step, run.state.weights, run.state.moments, trainer.gradient)} == {np.dtype("f4")}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_stay_finite_far_from_zero(name):
    x = Tensor((6,), 1, np.float32)
    x.value[:, 0] = [-1e30, -200, -1e-30, 0, 200, 1e30]
    activation = ACTIVATIONS[name](x)
    with np.errstate(all="ignore"):
        activation.forward()
        assert np.isfinite([activation.y.value, activation.slope(x.grad)]).all()


@pytest.mark.parametrize("name", [name for name, kind in ACTIVATIONS.items() if kind.saturates_beyond])
def test_saturation_starts_at_a_tenth_of_the_peak_slope(name):
    x = Tensor((2,), 1, np.float64)
    x.value[:, 0] = [0, ACTIVATIONS[name].saturates_beyond]
    activation = ACTIVATIONS[name](x)
    activation.forward()
    peak, edge = activation.slope(x.grad)[:, 0]
    assert edge == pytest.approx(peak / 10, rel=0.002)


@pytest.mark.parametrize(("head", "z", "y"), [("binary", [[1e4]], [[0]]), ("multiclass", [[1e4], [0]], [[0], [1]])])
def test_a_confident_mistake_has_a_finite_loss_and_a_full_push(head, z, y):
    loss, z, y = CrossEntropy(HEADS[head]), np.float32(z), np.float32(y)
    assert loss.value(z, y) == [1e4]
    assert loss.gradient(z, y, np.empty_like(z))[0] == [1]
