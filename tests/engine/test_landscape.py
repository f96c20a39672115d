"""Sharpness, slices and two-parameter surfaces, against PyTorch and against training itself."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nablab_engine import InputError, Recipe, Run
from nablab_engine.probes import two_parameters
from nablab_engine.probes.sharpness import limit_now, sharpness_over_time
from nablab_engine.probes.slices import loss_on_slice, slice_through_path
from nablab_engine.probes.two_parameters import BETA, RACERS, SURFACES, best_rate, descend
from nablab_engine.training import landscape
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.landscape import Hessian, Landscape
from tests.engine.test_pytorch_parity import PEER_OPTIMISERS, Twin, example_losses, torch

SMALL = {"data": {"name": "moons", "samples": 60}, "model": {"hidden": [5, 4], "activation": "tanh"}}
LINE = {
    "data": {"name": "points", "points": [[1, 2], [2, 1], [4, 5]], "standardize": False},
    "model": {"hidden": []},
}
CASES = {
    "tanh": {},
    "relu": {"model.activation": "relu"},
    "relu on its kinks": {"data.name": "xor4", "data.standardize": False, "model.activation": "relu"},
    "zeros": {"model.init": "zeros", "model.activation": "relu"},
    "gelu, three classes": {"data.name": "blobs", "data.classes": 3, "model.activation": "gelu"},
    "mse": {"data.name": "sine", "train.loss": "mse"},
    "mae": {"data.name": "sine", "train.loss": "mae"},
    "scaled targets": {"data.name": "wine", "train.loss": "mse", "data.split": [0.05, 0.95, 0]},
    "l2 and class weights": {"train.l2": 0.3, "train.class_weights": [1, 4]},
    "frozen": {"train.frozen": [3]},
    "batch norm": {"model.norm": "batch"},
    "layer norm and dropout": {"model.norm": "layer", "model.dropout": 0.5},
    "convolution": {
        "data.name": "digits",
        "data.split": [0.02, 0.98, 0],
        "model.activation": "relu",
        "model.conv": [2, 2],
        "model.hidden": [],
    },
}


def small(settings, steps=0):
    return Run(Recipe.check(SMALL).updated(settings)).advance(steps)


def last(pieces):
    with steady_arithmetic():
        return [piece for piece in pieces if piece][-1]


def finished(work):
    def pieces():
        yield (yield from work)

    return last(pieces())


def loss_in_pytorch(run, weights):
    """Return the training loss at some weights, and the tensors that can move."""
    model = run.settings.model.model_copy(update={"dropout": 0})
    twin = Twin(run.setup.architecture, model, weights.astype(float), run.state.statistics.astype(float))
    rows, dataset = run.dataset.train, run.dataset
    z = twin.forward(rows.x[:].astype(float), run.evaluator.training_pass())
    loss = example_losses(run, z, (rows.y - dataset.target_centre) / dataset.target_spread).mean()
    free = [n for n in range(len(twin.weights)) if n + 1 not in run.settings.train.frozen]
    tensors = [*(twin.weights[n] for n in free), *(twin.biases[n] for n in free), *twin.norms.values()]
    return loss + run.settings.train.l2 * sum(twin.weights[n].square().sum() for n in free), tensors


def exact_sharpness(run):
    loss, tensors = loss_in_pytorch(run, run.state.weights)
    gradient = torch.cat([each.ravel() for each in torch.autograd.grad(loss, tensors, create_graph=True)])
    rows = (torch.autograd.grad(one, tensors, retain_graph=True, materialize_grads=True) for one in gradient)
    return torch.linalg.eigvalsh(torch.stack([torch.cat([part.ravel() for part in row]) for row in rows]))[
        -1
    ].item()


@pytest.mark.parametrize("steps", [0, 150])
@pytest.mark.parametrize("case", CASES)
def test_sharpness_is_the_top_eigenvalue_of_pytorchs_hessian(case, steps):
    run = small(CASES[case], steps)
    assert run.sharpness() == pytest.approx(exact_sharpness(run), rel=1e-3)


@pytest.mark.parametrize(("weight", "target"), [(1, 1), (1e12, 1), (1, 1e8)])
def test_a_line_has_the_same_sharpness_however_wrong_it_is(weight, target):
    data = {**LINE["data"], "points": [[-3, target], [3, 2 * target]]}
    run = Run({"data": data, "model": {"hidden": [], "weights": [[[weight], [weight]]]}})
    assert run.sharpness() == pytest.approx(2 * 3**2, rel=1e-3)


def test_a_nudge_across_a_kink_is_not_taken_for_curvature():
    bias = landscape.OFF_THE_KINK - landscape.NUDGE / 2  # half a nudge from the kink, where x is 0
    model = {"hidden": [1], "weights": [[[1], [bias]], [[1], [0]]]}
    run = Run({"data": {**LINE["data"], "points": [[0, 3], [1, 1]]}, "model": model}, dtype=np.float64)
    product = Hessian(run.setup, run.state, run.dataset.train).times(np.array([0.0, 1, 0, 0]))
    assert_allclose(product, [1, 1, 1, 1], atol=1e-4)


@pytest.mark.parametrize(
    "recipe",
    [
        {"data": {"name": "names", "split": [0.01, 0.99, 0]}, "model": {"blocks": 1, "embedding": 4}},
        {"data": {"name": "recall", "samples": 50}, "model": {"recurrent": "lstm", "hidden": [3], "embedding": 4}},
        {"data": {"samples": 60}, "train": {"balance_classes": True}},
    ],
)
def test_the_landscape_is_what_a_full_batch_step_sees_however_it_is_cut_up(recipe, monkeypatch):
    run = Run(recipe, dtype=np.float64).advance(3)
    monkeypatch.setattr(landscape, "PASS_VALUES", 1)
    found = Landscape(run.setup, run.state, run.dataset.train, float)
    run.change({"train.batch_size": 1000})
    run.state.cursor = 0
    assert len(run.dataset.train) > 32
    assert_allclose(found.gradient(run.state.weights), run.next_step().gradient, atol=1e-12)
    assert found.loss(run.state.weights) == pytest.approx(run.measure().train.loss)


@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "nesterov"])
def test_training_settles_just_below_the_limit_and_explodes_just_above_it(optimizer):
    at_rate_one = Run({**LINE, "train": {"optimizer": optimizer, "lr": 1, "momentum": 0.7}})
    edge = limit_now(at_rate_one) / at_rate_one.sharpness()
    losses = [at_rate_one.loss_after({"train.lr": share * edge}, 1000) for share in (0.98, 1.02)]
    assert losses[0] < 1
    assert losses[1] > 1e6


def test_the_limit_follows_the_rate_and_is_left_out_where_it_does_not_hold():
    run = small({"train.optimizer": "sgd", "train.lr": 0.1, "train.warmup": 4}, 10)
    run.change({"train.lr": 0.5}).advance(10).change({"train.clip_norm": 1}).advance(10)
    run.change({"train.clip_norm": 0, "train.optimizer": "adam"}).advance(10)
    curve = last(sharpness_over_time(run))
    assert curve.steps == list(range(41))
    assert_allclose(curve.limits, [80, 40, 80 / 3, *[20] * 7, *[4] * 10, *[np.nan] * 21])


def test_the_curve_is_the_sharpness_at_each_step_even_after_the_past_is_changed():
    run = small({"data.samples": 20, "model.hidden": [2]}, 300)
    before = last(sharpness_over_time(run))
    run.seek(101).change({"train.lr": 0.1}).seek(300).seek(50)
    after = last(sharpness_over_time(run))
    assert {0, 50, 100, 101, 300} <= set(after.steps)
    assert after.values.tolist() == [run.seek(step).sharpness() for step in after.steps]
    assert after.values[-1] != before.values[-1]


def test_an_overflow_has_no_sharpness():
    run = small(
        {"data.name": "sine", "model.activation": "linear", "model.hidden": [4] * 12, "model.init_gain": 1e30}
    )
    assert np.isnan(run.sharpness())


@pytest.mark.parametrize("case", ["relu", "l2 and class weights", "batch norm", "scaled targets"])
def test_a_slice_is_the_loss_at_the_weights_that_it_stands_for(case):
    run = small(CASES[case], 200)
    plane, found = finished(slice_through_path(run)), last(loss_on_slice(run))
    across, up = (np.linspace(*ends, len(found.losses)) for ends in found.ranges)
    for row, column in [(0, 0), (-1, 5), (11, -1), (16, 17)]:
        place = np.array([across[column], up[::-1][row]])
        expected = loss_in_pytorch(run, run.state.weights + place @ plane.directions)[0].item()
        assert found.losses[row, column] == pytest.approx(expected, rel=1e-4)
    for at in (0, 9, -1):
        expected = loss_in_pytorch(run, run.fork().seek(found.steps[at]).state.weights)[0].item()
        assert found.path_losses[at] == pytest.approx(expected, rel=1e-4)


def test_the_share_is_that_of_the_best_plane_through_the_paths_end():
    run = small({}, 100).act("redraw").advance(600)
    found = finished(slice_through_path(run))
    offsets = np.array([run.fork().seek(step).state.weights for step in found.steps], float) - run.state.weights
    expected = offsets @ np.linalg.svd(offsets)[2][:2].T
    assert (found.steps[0], found.steps[-1]) == (100, 700)
    assert_allclose(abs(found.path), abs(expected), atol=1e-8)
    assert found.share == pytest.approx(np.square(expected).sum() / np.square(offsets).sum())
    assert found.share < 0.999


def test_with_two_parameters_the_slice_is_the_whole_surface():
    run = Run(LINE).advance(30)
    found = last(loss_on_slice(run))
    across, up = (np.linspace(*ends, len(found.losses)) for ends in found.ranges)
    w, b = np.meshgrid(across, up[::-1])
    assert_allclose(found.losses, sum((w * x + b - y) ** 2 for x, y in LINE["data"]["points"]) / 3, rtol=1e-5)
    assert (found.share, found.path[-1].tolist()) == (1, run.state.weights.tolist())


def test_a_path_that_is_a_point_is_refused_and_one_step_is_enough():
    with pytest.raises(InputError, match="have not moved"):
        last(loss_on_slice(small({"train.lr": 0}, 5)))
    found = finished(slice_through_path(small({}, 1)))
    assert found.share == pytest.approx(1)
    assert_allclose(found.directions @ found.directions.T, np.eye(2), atol=1e-12)


def surface_in_pytorch(surface, at):
    x = torch.tensor(surface.x)
    model = {
        two_parameters.line: lambda w, b: w * x + b,
        two_parameters.chain: lambda w1, w2: w2 * (w1 * x),
        two_parameters.neuron: lambda w, b: torch.tanh(w * x + b),
    }[surface.model]
    return torch.nn.functional.mse_loss(model(*at), model(*surface.best))


@pytest.mark.parametrize("name", SURFACES)
def test_surfaces_and_paths_are_pytorchs(name):
    surface = SURFACES[name]
    corner = surface_in_pytorch(surface, (surface.reach, surface.reach)).item()
    assert surface.grid()[0, -1] == pytest.approx(corner)
    for racer in RACERS:
        found, at = descend(surface, (0.7, -1.2), racer, 0.004, 0.8), torch.tensor([0.7, -1.2], dtype=float)
        train = Run({**LINE, "train": {"momentum": 0.8, "beta1": 0.8}}).settings.train
        optimiser = PEER_OPTIMISERS[racer](train)([at.requires_grad_()], lr=0.004)
        for step in range(20):
            optimiser.zero_grad()
            (loss := surface_in_pytorch(surface, at)).backward()
            expected = [*at.tolist(), *at.grad.tolist(), loss.item()]
            assert [*found.path[step], *found.gradients[step], found.losses[step]] == pytest.approx(expected)
            optimiser.step()


def test_momentums_arrow_is_what_is_left_of_the_last_move():
    surface = SURFACES["slanted"]
    found = descend(surface, surface.start, "momentum", 0.02, 0.8)
    assert_allclose(found.carried[1:], 0.8 * np.diff(found.path, axis=0), atol=1e-12)
    assert not descend(surface, surface.start, "rmsprop", 0.02, 0.8).carried.any()


@steady_arithmetic()
def test_what_the_page_says_of_each_surface_is_true():
    def arrival(name, racer, rate=None):
        surface = SURFACES[name]
        found = descend(surface, surface.start, racer, rate or best_rate(surface, racer, BETA), BETA)
        return found.arrival or np.inf

    assert arrival("bowl", "sgd") == 1
    assert max(arrival("valley", "rmsprop"), arrival("valley", "adam")) < arrival("valley", "sgd") / 4
    assert arrival("valley", "adam", best_rate(SURFACES["valley"], "sgd", BETA)) == np.inf
    assert arrival("slanted", "rmsprop") > 10 * arrival("valley", "rmsprop")
    assert arrival("slanted", "momentum") < arrival("slanted", "sgd") / 4
    assert arrival("plateau", "adam") < 100 < arrival("plateau", "sgd")
    saddle = SURFACES["saddle"]
    losses = descend(saddle, saddle.start, "sgd", 0.1, BETA).losses
    assert np.count_nonzero(abs(losses - saddle.loss(np.zeros(2))) < 0.01) > 20
    assert losses[-1] < 1e-6
