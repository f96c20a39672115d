"""Runs that start from layers which were trained before."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nablab_engine import InputError, Recipe, Run
from nablab_engine.links import fragment_of, read_link
from nablab_engine.training import weights
from nablab_engine.training.pretraining import body_size, packed
from tests.engine.exports import exported
from tests.engine.runs import bits, curves, reloaded

MODEL = {"hidden": [6, 5], "norm": "batch", "input_norm": True}
DESCRIBED = {"steps": 30, "set": {"data.name": "blobs", "data.classes": 4}}


@pytest.fixture(scope="module")
def earlier():
    return Run({"data": {"name": "blobs", "classes": 4}, "model": MODEL}).advance(30)


@pytest.fixture(scope="module")
def held(earlier):
    return packed(earlier.setup, earlier.state, "Blobs").model_dump()


def tuned(pretrained, model=(), **recipe):
    return Run({"data": {"name": "moons"}, "model": MODEL | {"pretrained": pretrained} | dict(model)} | recipe)


def test_it_starts_with_the_old_body_the_twin_s_head_and_no_momentum(earlier, held):
    run, twin, size = tuned(held), tuned(None), body_size(earlier.setup.architecture)
    assert np.array_equal(run.state.weights[:size], earlier.state.weights[:size])
    assert np.array_equal(run.state.statistics, earlier.state.statistics)
    assert np.array_equal(run.state.weights[size:], twin.state.weights[size:])
    assert len(run.state.weights) - size == 5 + 1
    assert not run.state.moments.any()


def test_a_described_body_is_that_of_a_plain_run_on_other_rows():
    run = tuned(DESCRIBED, {"init": "zeros"}, train={"lr": 5})
    plain = Run({"seed": 2**31, "data": {"name": "blobs", "classes": 4}, "model": MODEL}).advance(30)
    size = body_size(run.setup.architecture)
    assert np.array_equal(run.state.weights[:size], plain.state.weights[:size])
    assert np.array_equal(run.state.statistics, plain.state.statistics)


def test_it_may_not_be_trained_on_the_rows_that_will_validate_it():
    with pytest.raises(InputError, match="give away the run's own validation rows"):
        Run({"data": {"name": "wine"}, "model": {"pretrained": {"steps": 9, "set": {"data.name": "wine"}}}})


@pytest.mark.parametrize("frozen", [[], [1, 2]])
def test_fine_tuning_is_pytorch_s(earlier, held, tmp_path, frozen):
    torch = pytest.importorskip("torch")
    run = tuned(held, train={"batch_size": 1000, "optimizer": "momentum", "frozen": frozen})
    with exported(earlier, tmp_path) as script:
        peer = script("torch_model").load_model().train()
    peer[1:].requires_grad_(not frozen)  # the norm on the inputs belongs to no layer
    peer[-1], head = torch.nn.Linear(5, 1), run.setup.architecture.layers[-1]
    start = {"weight": head.weights(run.state.weights).T, "bias": head.biases(run.state.weights)}
    peer[-1].load_state_dict({name: torch.tensor(array) for name, array in start.items()})
    optimiser = torch.optim.SGD(peer.parameters(), 0.01, momentum=0.9)
    x, y = torch.tensor(run.dataset.train.x), torch.tensor(run.dataset.train.y, dtype=torch.float32)
    for _ in range(20):
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(peer(x)[:, 0], y).backward()
        optimiser.step()
    assert_allclose(run.advance(20).evaluator.outputs(x.numpy()).T, peer.eval()(x).detach(), atol=1e-4)


@pytest.mark.parametrize("way", ["held", "described"])
def test_it_replays_through_a_rewind_a_link_and_a_save(held, way):
    run = tuned(held if way == "held" else DESCRIBED).advance(8).act("redraw").advance(8)
    expected = bits(run), curves(run)
    weights.BODIES.clear()
    for other in (run.fork().seek(0), Run(read_link(fragment_of(run.recipe))[0]), reloaded(run).seek(3)):
        assert (bits(other.seek(16)), curves(other)) == expected


def test_a_redraw_goes_back_to_the_body_and_draws_another_head(held):
    run = tuned(held)
    start, size = run.state.copy(), body_size(run.setup.architecture)
    run.advance(10).act("redraw")
    assert np.array_equal(run.state.weights[:size], start.weights[:size])
    assert np.array_equal(run.state.statistics, start.statistics)
    assert not np.array_equal(run.state.weights[size:], start.weights[size:])


def test_a_body_too_large_for_a_link_is_refused_there_and_is_saved_whole():
    recipe = Recipe.check({"model": {"hidden": [220, 220]}})
    large = Run(recipe)
    run = Run(recipe.updated({"seed": 1, "model.pretrained": packed(large.setup, large.state, "")})).advance(2)
    with pytest.raises(InputError, match="too large for a link; save the run"):
        fragment_of(run.recipe)
    assert bits(reloaded(run).seek(0)) == bits(run.seek(0))


@pytest.mark.parametrize(
    ("pretrained", "model", "words"),
    [
        ({}, {"hidden": [6, 6]}, "other shapes"),
        ({}, {"norm": "none"}, "other shapes"),
        ({}, {"hidden": []}, "no hidden layer"),
        ({}, {"hidden": [1024, 1024]}, "may hold 350,000"),
        ({"numbers": "AAAA"}, {}, "cut off or damaged"),
        ({"numbers": "é"}, {}, "cut off or damaged"),
        (DESCRIBED, {}, "either set or numbers"),
        ({"numbers": None, "set": {"data.file": "rows.csv"}}, {}, "takes only these keys"),
        ({"numbers": None, "set": {"data.name": "wine"}}, {}, "read 11 inputs, and the data has 2"),
        ({"numbers": None, "set": {"data.name": "fashion", "data.resize": [99, 99]}}, {}, "read 1×99×99"),
        ({"numbers": None, "steps": 10**6}, {}, "may be trained for 10,000 steps"),
    ],
)
def test_a_body_that_does_not_fit_is_refused_by_name(held, pretrained, model, words):
    with pytest.raises(InputError, match=f"model.pretrained.*{words}"):
        tuned(held | pretrained, model)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 500), st.integers(0, 8), st.text("Af/8=-\n", max_size=8))
def test_damaged_numbers_are_refused_or_finite(held, at, cut, text):
    try:
        run = tuned(held | {"numbers": held["numbers"][:at] + text + held["numbers"][at + cut :]})
    except InputError as error:
        assert "damaged" in str(error)  # noqa: PT017 (a change may also give other good numbers)
    else:
        assert np.isfinite(run.state.weights).all()
