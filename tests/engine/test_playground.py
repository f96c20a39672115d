"""TensorFlow Playground's links."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nablab_engine import InputError, Recipe, Run
from nablab_engine.doctor import diagnose
from nablab_engine.links import fragment_of
from nablab_engine.playground import is_playground_link, read_playground_link

HOME = "https://playground.tensorflow.org/"
# As Playground writes it, with every key.
DEFAULT = (
    f"{HOME}#activation=tanh&batchSize=10&dataset=circle&regDataset=reg-plane&learningRate=0.03"
    "&regularizationRate=0&noise=0&networkShape=4,2&seed=0.71280&showTestData=false&discretize=false"
    "&percTrainData=50&x=true&y=true&xTimesY=false&xSquared=false&ySquared=false&cosX=false&sinX=false"
    "&cosY=false&sinY=false&collectStats=false&problem=classification&initZero=false&hideText=false"
)
RATE_TOO_HIGH = (
    "#problem=regression&regDataset=reg-plane&activation=tanh&networkShape=8&learningRate=1&batchSize=1&noise=50"
)
PENALTY_TOO_HIGH = (
    "#dataset=spiral&activation=sigmoid&networkShape=8,8,8,8,8,8&learningRate=10"
    "&regularization=L2&regularizationRate=3"
)


def recipe(link):
    return read_playground_link(link)[0]


@pytest.mark.parametrize("link", [HOME, DEFAULT])
def test_the_default_link_learns_its_circle(link):
    run = Run(recipe(link)).finish()
    assert (len(run.dataset.train), len(run.dataset.validation), run.setup.architecture.parameters) == (
        250,
        250,
        25,
    )
    assert run.measure().validation.accuracy >= 0.99


def test_missing_empty_and_unknown_keys_mean_the_defaults():
    assert recipe(DEFAULT) == recipe("#seed=0.71280&noise=&noise_hide=true&tutorial=dimensions") != recipe(HOME)


def test_every_key_is_carried_over():
    found = recipe(
        "#dataset=xor&noise=25&percTrainData=70&networkShape=3%2C5&activation=relu&learningRate=1e-3"
        "&batchSize=7&x=false&xTimesY=true&xSquared=true&ySquared=true&sinX=true&sinY=true"
    )
    assert (found.data.name, found.data.noise, found.data.split) == ("playground_xor", 0.25, (0.7, 0.3, 0))
    assert found.data.features == ("x2", "x1_squared", "x2_squared", "x1_x2", "sin_x1", "sin_x2")
    assert (found.model.hidden, found.model.activation) == ((3, 5), "relu")
    assert (found.train.lr, found.train.batch_size) == (0.001, 7)
    assert recipe("#networkShape=").model.hidden == ()
    assert len(Run(recipe("#problem=regression&regDataset=reg-gauss")).dataset.train) == 600


def test_weights_start_within_a_half_and_biases_at_a_tenth():
    run = Run(recipe("#networkShape=64,64"))
    is_weight = run.setup.architecture.weight_mask()
    assert np.quantile(run.state.weights[is_weight], [0, 0.25, 1]) == pytest.approx([-0.5, -0.25, 0.5], abs=0.02)
    assert run.state.weights[~is_weight] == pytest.approx(0.1)
    assert not Run(recipe("#initZero=true")).state.weights.any()


@pytest.mark.parametrize("problem", ["classification", "regression"])
@pytest.mark.parametrize("penalty", ["none", "L1", "L2"])
def test_steps_follow_playgrounds_rule(problem, penalty):
    """L1 differs, as a note says, once a weight reaches 0. None does in these steps."""
    torch = pytest.importorskip("torch")
    link = f"#problem={problem}&regularization={penalty}&regularizationRate=0.003&learningRate=0.01&batchSize=600"
    run = Run(recipe(link), dtype=np.float64)
    source, rows, blocks = run.dataset.source, run.dataset.train.rows, run.setup.architecture.layers
    layers = [torch.tensor(block.slot.of(run.state.weights), requires_grad=True) for block in blocks]
    for _ in range(10):
        output, labels = torch.tensor(source.inputs[rows]), torch.tensor(source.targets[rows])
        for layer in layers:
            sums = output @ layer[:-1] + layer[-1]
            output = sums.tanh()
        error = output[:, 0] - (2 * labels - 1) if problem == "classification" else sums[:, 0] - labels
        weights = torch.cat([layer[:-1].ravel() for layer in layers])
        size = {"none": 0, "L1": weights.abs().sum(), "L2": weights.square().sum() / 2}[penalty]
        gradients = torch.autograd.grad(error.square().mean() / 2 + 0.003 * size, layers)
        layers = [layer - 0.01 * gradient for layer, gradient in zip(layers, gradients, strict=True)]
    expected = torch.cat([layer.detach().ravel() for layer in layers]).numpy()
    assert run.advance(10).state.weights == pytest.approx(expected, abs=1e-12)


def test_notes_say_what_differs():
    assert "other random numbers" in read_playground_link(HOME)[1][0]
    assert "3 is 1.5 here" in read_playground_link(PENALTY_TOO_HIGH)[1][1]
    assert "for good" in read_playground_link("#regularization=L1&regularizationRate=0.1")[1][1]


@pytest.mark.parametrize(
    ("link", "explanation"), [(RATE_TOO_HIGH, "rate 1 is too high"), (PENALTY_TOO_HIGH, "multiplies every weight")]
)
@pytest.mark.parametrize("seed", range(3))
def test_links_that_broke_playground_end_in_an_explained_divergence(link, explanation, seed):
    run = Run(recipe(f"{link}&seed={seed}")).finish()
    assert run.status == "diverged"
    assert any(explanation in finding.message for finding in diagnose(run))


@pytest.mark.parametrize(
    "pair",
    [
        "learningRate=fast",
        "learningRate=NaN",
        "batchSize=0",
        "networkShape=4,,2",
        "networkShape=4,5000",
        "dataset=moons",
        "regDataset=circle",
        "activation=swish",
        "percTrainData=100",
        "regularization=L3",
        "sinX=maybe",
        "x=false&y=false",
    ],
)
def test_a_malformed_link_names_the_bad_key(pair):
    with pytest.raises(InputError, match=rf"Playground link, {pair.partition('=')[0]}\b"):
        recipe(f"{HOME}#noise=5&{pair}")


def test_only_playgrounds_links_are_taken_for_them():
    assert all(map(is_playground_link, [HOME, f" {DEFAULT}\n", "playground.tensorflow.org", RATE_TOO_HIGH]))
    assert not any(map(is_playground_link, ["", "run#1.toml", "#lesson=xor", f"#{fragment_of(Recipe())}&seed=1"]))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from([pair.partition("=")[0] for pair in DEFAULT.partition("#")[2].split("&")]),
    st.text(max_size=6) | st.floats().map(str) | st.integers(-5, 120).map(str),
)
def test_any_value_opens_or_is_refused_by_its_key(key, value):
    try:
        outcome = Run(recipe(f"#{key}={value}")).status
    except InputError as error:
        outcome = str(error)
    assert outcome == "running" or key in outcome
