"""A user's own activation, loss, initialiser or optimiser: its checks, its training, and its failures."""

import io
import math
import zipfile

import numpy as np
import pytest

from nablab_engine import (
    InputError,
    Recipe,
    Run,
    load,
    register_activation,
    register_initialiser,
    register_loss,
    register_optimiser,
    save,
)
from nablab_engine.export import export_model, keras_code
from nablab_engine.links import fragment_of, read_link
from nablab_engine.nn.activations import ACTIVATIONS, applied
from nablab_engine.nn.losses import LOSSES
from tests.engine.runs import bits
from tests.registering import ALL_OWN, forget_parts, own_parts  # noqa: F401

BASE = Recipe.check({"data": {"name": "moons", "samples": 100}, "model": {"hidden": [5]}})
WINE = {"data.name": "wine", "data.task": "regression"}
RIGHT = {
    "relu with 1 at the kink": (lambda z: np.maximum(z, 0), lambda z: z >= 0),
    "leaky with 0 at the kink": (lambda z: np.maximum(z, 0.1 * z), lambda z: (z > 0) + 0.1 * (z < 0)),
    "relu6": (lambda z: z.clip(0, 6), lambda z: (z > 0) & (z < 6)),
    "abs": (np.abs, np.sign),
    "step": (lambda z: z > 0, lambda z: 0),
    "floor": (np.floor, np.zeros_like),
    "hard shrink": (lambda z: z * (np.abs(z) > 0.5), lambda z: np.abs(z) > 0.5),
    "hard swish": (lambda z: z * (z + 3).clip(0, 6) / 6, lambda z: np.where(abs(z) < 3, (2 * z + 3) / 6, z >= 3)),
    "squared relu": (lambda z: np.maximum(z, 0) ** 2, lambda z: 2 * np.maximum(z, 0)),
    "siren": (lambda z: np.sin(30 * z), lambda z: 30 * np.cos(30 * z)),
    "exp": (np.exp, np.exp),
    "steep tanh": (lambda z: np.tanh(500 * z), lambda z: 500 * (1 - np.tanh(500 * z) ** 2)),
    "in float32": (lambda z: np.tanh(z.astype(np.float32)), lambda z: 1 - np.tanh(z) ** 2),
    "writes to z": (lambda z: np.maximum(z, 0, out=z), lambda z: np.greater(z, 0, out=z)),
}


def started(settings, dtype=np.float32):
    return Run(BASE.updated(settings), dtype=dtype)


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_slope_passes_whatever_its_kinks_and_a_slightly_wrong_one_does_not(case):
    f, slope = RIGHT[case]
    register_activation("tried", f, slope)
    with pytest.raises(InputError, match="slope of your activation tried is wrong at z = "):
        register_activation("tried", f, lambda z: 1.01 * slope(z) + 0.001)


def test_the_first_wrong_value_is_shown_and_nothing_is_registered():
    with pytest.raises(InputError, match=r"at z = -2\.05: it gives 0, but .* slope there is -4\.1$"):
        register_activation("square", np.square, lambda z: 2 * z * (z > -2.01))
    with pytest.raises(InputError, match=r"at p = 0\.5, y = 1: it gives 1, but .* is -1$"):
        register_loss("square", lambda p, y: (p - y) ** 2, lambda p, y: 2 * (y - p))
    assert "square" not in {*ACTIVATIONS, *LOSSES}


def clipped_entropy(p, y):
    return -y * np.log(p.clip(1e-7, 1))


@pytest.mark.parametrize(
    ("register", "arguments", "message"),
    [
        (register_activation, ("relu", np.sin, np.cos), "relu is a built-in activation, which cannot be replaced"),
        (register_optimiser, ("Adam", print), "built-in optimiser"),
        (register_loss, ("auto", np.subtract, np.add), "built-in loss"),
        (register_initialiser, ("he", print), "built-in initialiser"),
        (register_activation, ("<b>", np.sin, np.cos), "a name is a letter"),
        (register_activation, ("a", np.sin, 1), "slope of your activation a should be a function"),
        (register_activation, ("a", lambda z: math.sin(z), np.cos), r"TypeError at line \d+ of test_own_parts"),
        (register_activation, ("a", lambda z: None, np.cos), "should return a NumPy array"),
        (register_activation, ("a", np.ravel, np.cos), "should return an array of shape"),
        (register_activation, ("a", np.sqrt, np.cos), "gives nan at z = -0.05"),
        (register_activation, ("a", np.abs, lambda z: z / np.abs(z)), "wrong at z = 0: it gives nan"),
        (register_activation, ("a", lambda z: z / np.abs(z).max(), np.cos), "should treat each value alone"),
        (register_loss, ("a", lambda p, y: np.mean((p - y) ** 2), np.subtract), "should treat each value alone"),
        (register_loss, ("a", clipped_entropy, lambda p, y: -y / p), "pass chances=True"),
        (register_initialiser, ("a", lambda rng, shape: np.ones(shape[::-1])), r"shape \(2, 8\); got \(8, 2\)"),
        (register_initialiser, ("a", lambda rng, shape: np.random.default_rng().random(shape)), "from rng"),
        (register_optimiser, ("a", lambda g, rate, t: -rate * g), "goes uphill"),
        (register_optimiser, ("a", lambda g, rate, t: rate * g / abs(g)), "nan where the gradient is 0"),
        (register_optimiser, ("a", lambda g, rate, t, v: rate * g), "which makes 2; it returned 1"),
        (register_optimiser, ("a", lambda g, rate, t, w: (g, w)), "none may be called w"),
        (register_optimiser, ("a", lambda g: g), "should take g, rate, t"),
    ],
)
def test_a_faulty_part_is_refused_with_the_cause(register, arguments, message):
    with pytest.raises(InputError, match=message):
        register(*arguments)


@pytest.mark.parametrize(
    ("key", "built_in", "own", "others"),
    [
        ("model.activation", "tanh", "my_tanh", {}),
        ("model.activation", "tanh", "my_tanh", {"data.name": "digits", "model.conv": [2]}),
        ("model.activation", "tanh", "my_tanh", {"data.name": "reverse", "model.blocks": 1}),
        ("model.init", "he", "my_he", {"model.init_gain": 0.5}),
        ("train.optimizer", "adam", "my_adam", {"train.frozen": [1], "train.weight_decay": 0.1}),
        ("train.loss", "cross_entropy", "my_entropy", {}),
        ("train.loss", "mse", "my_mse", {"data.name": "penguins"}),
        ("train.loss", "mse", "my_mse", WINE),
    ],
)
def test_a_copy_of_a_built_in_part_trains_as_the_original_does(key, built_in, own, others):
    original, copy = (started({**others, key: name}, np.float64).seek(10) for name in (built_in, own))
    assert copy.state.weights == pytest.approx(original.state.weights, abs=1e-7)
    assert copy.evaluation().validation.loss == pytest.approx(original.evaluation().validation.loss)
    assert copy.setup.objective.chance() == pytest.approx(original.setup.objective.chance(), rel=1e-4)


@pytest.mark.parametrize("name", list(ACTIVATIONS))
def test_the_flat_parts_that_are_measured_are_those_that_built_in_activations_declare(name):
    kind = ACTIVATIONS[name]
    register_activation("copy", lambda z: applied(kind, z).a, lambda z: applied(kind, z).slope(np.empty_like(z)))
    assert ACTIVATIONS["copy"].can_die == kind.can_die
    assert ACTIVATIONS["copy"].saturates_beyond == pytest.approx(kind.saturates_beyond, abs=0.01)


def test_chance_under_a_quantile_loss_is_that_of_the_quantile_in_the_target_s_units():
    run = started({**WINE, "train.loss": "pinball"})
    error = run.dataset.train.y - np.quantile(run.dataset.train.y, 0.9)
    assert run.setup.objective.chance() == pytest.approx(np.maximum(0.9 * error, -0.1 * error).mean(), rel=2e-3)


def test_a_loss_for_chances_is_refused_on_values():
    with pytest.raises(InputError, match="my_entropy needs probabilities"):
        started({**WINE, "train.loss": "my_entropy"})


@pytest.mark.parametrize(("key", "name"), ALL_OWN.items())
def test_links_and_saves_hold_only_the_name_and_say_what_they_need(key, name):
    run = started({}).seek(5).change({key: name}).seek(10)
    save(run, file := io.BytesIO())
    assert bits(load(file).seek(20)) == bits(Run(read_link(fragment_of(run.recipe))[0]).seek(20))
    with zipfile.ZipFile(file) as archive:
        assert not any(b"own_parts" in archive.read(member) for member in archive.namelist())
    for export in (keras_code, lambda run: export_model(run, io.BytesIO())):
        with pytest.raises(InputError, match=f"{name} has no counterpart in Keras.*your own code"):
            export(run)
    forget_parts()
    for opening in (lambda: load(file), lambda: read_link(fragment_of(run.recipe))):
        with pytest.raises(InputError, match=f"{key}: .* If {name} is someone's own .* --parts FILE.py"):
            opening()


@pytest.mark.parametrize("good_calls", range(0, 60, 7))
def test_a_failure_at_any_moment_loses_nothing_and_mended_code_goes_on(good_calls):
    plan = []  # the divisors of the coming calls, last first
    register_activation("flaky", np.tanh, lambda z: 1 / (plan.pop() if plan else 1) * (1 - np.tanh(z) ** 2))
    run = started({"model.activation": "flaky"}).seek(30)
    plan += [0] + [1] * good_calls
    with pytest.raises(InputError, match=r"slope of your activation flaky raised ZeroDivisionError at line \d+"):
        run.seek(200)
    healthy = started({"model.activation": "my_tanh"})
    assert run.step == run.furthest >= 30
    save(run, file := io.BytesIO())
    assert np.array_equal(load(file).state.weights, healthy.seek(run.step).state.weights)
    register_activation("flaky", np.tanh, lambda z: 1 - np.tanh(z) ** 2)
    assert np.array_equal(run.seek(100).state.weights, healthy.seek(100).state.weights)


def test_a_change_to_a_part_that_fails_is_refused_and_keeps_the_run_s_future():
    register_initialiser("narrow", lambda rng, shape: np.ones(shape) * (1 // (shape[1] - 5)))
    run = started({}).seek(40).seek(20)
    before = bits(run)
    with pytest.raises(InputError, match="your initialiser narrow raised ZeroDivisionError"):
        run.change({"model.init": "narrow"})
    assert (bits(run), run.furthest, run.recipe.changes) == (before, 40, ())


def test_an_optimiser_that_is_registered_again_with_other_memory_stops_its_old_runs():
    run = started({"train.optimizer": "my_adam"}).seek(5)
    register_optimiser("my_adam", lambda g, rate, t: rate * g)
    with pytest.raises(InputError, match="start a new run"):
        run.advance()
    assert run.restarted().seek(5).step == 5
