"""Exported sequence models, run in real Keras and PyTorch."""

import ast

import numpy as np
import pytest

from nablab_engine import Recipe, Run
from nablab_engine.data.source import PADDING
from tests.engine.test_export import TOLERANCE, framework, members_of, script_for  # noqa: F401

# JAX takes seconds to compile each of these networks.
pytestmark = pytest.mark.parametrize(
    "framework", ["torch", pytest.param("keras", marks=pytest.mark.long)], indirect=True
)

PADDED = {"data.name": "majority", "data.length": 6}
RECURRENT = {"model.hidden": [5, 5], "model.forget_bias": 2}
NETWORKS = {
    "RNN, padding unmasked": PADDED | RECURRENT | {"model.recurrent": "rnn", "model.padding_mask": False},
    "GRU, padding masked": PADDED | RECURRENT | {"model.recurrent": "gru", "model.residual": 0.5},
    "LSTM on lines": RECURRENT | {"data.name": "names", "model.recurrent": "lstm", "model.norm": "layer"},
    "causal blocks on lines": {"data.name": "names", "model.blocks": 2, "model.dropout": 0.1},
    "norm last, padding masked": PADDED | {"model.blocks": 1, "model.norm_first": False, "model.hidden": [4]},
    "no positions and no mask": {"data.name": "reverse", "model.positions": False, "model.padding_mask": False},
}
TRAINING = {
    "LSTM": PADDED | {"model.recurrent": "lstm", "model.hidden": [5], "train.l2": 0.01},
    "blocks": {"data.name": "names", "data.split": [0.01, 0.01, 0.98], "model.blocks": 1, "train.frozen": [2]},
}


def run_of(settings, data=None):
    small = {"data.samples": 80, "model.embedding": 8, "train.lr": 0.02}
    return Run(Recipe().updated(small | settings), data)


def texts_for(run):
    """These have every length, so most are padded."""
    encoder = run.dataset.sequence_encoder
    symbols, random = encoder.symbols[encoder.by_lines :], np.random.default_rng(0)
    return ["".join(random.choice(symbols, size)) for size in range(1, encoder.shape[0] + 1 - encoder.by_lines)]


def assert_predicts_alike(script, model, run, tolerance=TOLERANCE):
    expected = run.predict(texts_for(run))
    assert np.nanmax(np.nanstd(expected, axis=0)) > 100 * TOLERANCE, "a constant network would prove nothing"
    np.testing.assert_allclose(script.predict(model, texts_for(run)), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("settings", NETWORKS.values(), ids=NETWORKS)
def test_predictions_match(script_for, settings):  # noqa: F811
    run = run_of(settings).advance(10)
    script = script_for(run)
    model = script.load_model()
    if hasattr(script, "keras"):  # the saved file must work too
        model.save(path := script.processing.HERE / "model.keras")
        model = script.keras.saving.load_model(path)
    assert_predicts_alike(script, model, run)


@pytest.mark.parametrize("settings", TRAINING.values(), ids=TRAINING)
def test_training_takes_the_steps_that_nablab_takes(script_for, settings):  # noqa: F811
    run = run_of(settings | {"train.batch_size": 1000, "train.optimizer": "sgd", "train.lr": 0.5})
    assert (run.dataset.train.x == PADDING).any()
    script, before = script_for(run), run.predict(texts_for(run))
    script.train(model := script.load_model(), *script.processing.load_data(), epochs=4)
    assert np.abs(run.advance(4).predict(texts_for(run)) - before).max() > 0.01
    assert_predicts_alike(script, model, run, tolerance=1e-4)


@pytest.mark.parametrize("init", ["pytorch", "he"])
def test_fresh_parameters_have_the_size_that_nablab_s_have(script_for, init):  # noqa: F811
    network = {"model.blocks": 1, "model.recurrent": "gru", "model.hidden": [48], "model.forget_bias": 3}
    run = run_of(
        {"data.name": "names", "model.embedding": 32, "model.init": init, "model.init_gain": 0.5, **network}
    )
    script = script_for(run)
    sizes = []
    for model in (script.build_model(), script.load_model()):
        arrays = model.get_weights() if hasattr(script, "keras") else model.state_dict().values()
        sizes.append([np.sqrt(np.square(np.asarray(array)).mean()) for array in arrays])
    np.testing.assert_allclose(*sizes, rtol=0.3)


def test_a_running_text_checks_itself_and_stays_out_of_the_code(script_for, tmp_path):  # noqa: F811
    words = np.random.default_rng(0).choice(['"""', "é́", "import os", "\n", " ", "\\"], 400)
    (path := tmp_path / "own.txt").write_text("".join(words), "utf-8")
    run = run_of({"data.file": str(path), "data.task": "text", "data.lines": False, "data.length": 6}).advance(10)
    members = members_of(run)
    assert "data.npz" not in members
    assert all(ast.parse(text) and b"import os" not in text for name, text in members.items() if ".py" in name)
    script = script_for(run)
    model, longer = script.load_model(), ["import os\r\nimport"]
    script.processing.check(lambda rows: script.predict(model, rows))
    np.testing.assert_allclose(script.predict(model, longer), run.predict(longer), atol=TOLERANCE)
    with pytest.raises(ValueError, match="never seen the symbol 'Z'"):
        script.predict(model, ["Z"])
