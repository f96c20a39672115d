"""Dropout and batch norm in each mode: against PyTorch, and through replay, predicting, export and the doctor."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nablab_engine import Run
from nablab_engine.doctor.diagnosis import symptoms
from nablab_engine.doctor.search import diagnose, try_fixes
from nablab_engine.links import fragment_of, read_link
from nablab_engine.probes.microscope.example import Example
from nablab_engine.probes.modes import batch_norms, dropped_units, in_mode, validation_in_mode
from nablab_engine.recipe.settings import WRONG_MODES
from nablab_engine.training.batches import Batches
from tests.engine.exports import exported
from tests.engine.runs import bits, curves, plain, reloaded

DROPOUT, STATISTICS = WRONG_MODES
BOTH = {"model.hidden": [6, 5], "model.norm": "batch", "model.dropout": 0.4, "data.samples": 200}
LEFT_ON = dict.fromkeys(WRONG_MODES, True)


def run_of(*settings, dtype=np.float32):
    recipe = Run().recipe.updated({key: value for some in settings for key, value in some.items()})
    return Run(recipe, dtype=dtype)


def next_batch(run):
    rows, _ = Batches(len(run.dataset.train), run.setup.batch_size, run.settings.seed).take(run.state.copy(), 1)
    return run.dataset.train.x[rows]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("momentum", [0, 0.03, 1])
def test_the_panel_s_statistics_and_their_update_are_pytorch_s(torch, momentum):
    run = run_of(BOTH, {"model.norm_momentum": momentum}, dtype=np.float64).advance(12)
    reading, layer = batch_norms(run)[0], run.setup.architecture.layers[0]
    sums = torch.tensor(next_batch(run) @ layer.weights(run.state.weights) + layer.biases(run.state.weights))
    peer = torch.nn.BatchNorm1d(6, momentum=momentum, dtype=torch.float64)
    peer.running_mean, peer.running_var = torch.tensor(reading.running_mean), torch.tensor(reading.running_variance)
    peer(sums)
    assert_allclose(reading.batch_mean, sums.mean(0))
    assert_allclose(reading.batch_variance, sums.var(0, correction=0))
    assert (reading.layer, reading.examples) == (1, 32)
    assert_allclose([reading.gamma, reading.beta], run.state.weights[layer.nodes[1].span].reshape(2, -1))
    after = batch_norms(run.advance())[0]
    assert_allclose([after.running_mean, after.running_variance], [peer.running_mean, peer.running_var])


@pytest.mark.parametrize("data", [{}, {"data.name": "digits", "model.conv": [3]}], ids=["dense", "convolution"])
def test_batch_statistics_predict_as_pytorch_does_in_training_mode(torch, tmp_path, data):
    run = run_of(BOTH, data, {"model.dropout": 0, "train.batch_size": 8, STATISTICS: True}).advance(10)
    x = run.dataset.validation.x[:20]
    with exported(run, tmp_path) as script:
        model = script("torch_model").load_model().train()
    batches = torch.tensor(x).reshape(20, *run.dataset.encoder.shape).split(8)
    expected = torch.cat([model(batch) for batch in batches]).detach()
    assert_allclose(run.evaluator.outputs(x).T, expected, atol=1e-4)
    assert np.abs(in_mode(run).evaluator.outputs(x).T - expected.numpy()).max() > 0.01


def test_dropout_that_is_left_on_scatters_as_pytorch_s_does(torch, tmp_path):
    run = run_of(BOTH, {"model.norm": "none", DROPOUT: True}).advance(20)
    x = run.dataset.validation.x[[0] * 20_000]
    with exported(run, tmp_path) as script:
        model = script("torch_model").load_model().train()
    torch.manual_seed(0)
    ours, theirs = run.evaluator.outputs(x)[0], model(torch.tensor(x)).detach().numpy()
    assert ours.std() == pytest.approx(theirs.std(), rel=0.05)
    assert ours.mean() == pytest.approx(theirs.mean(), abs=0.05 * float(theirs.std()))


def test_the_mask_that_is_shown_is_the_one_that_the_step_uses():
    run = run_of({"model.hidden": [40], "model.activation": "tanh", "model.dropout": 0.5})
    run.change({"train.batch_size": 1, "train.optimizer": "sgd"})
    output, masks = run.setup.architecture.layers[-1], set()
    for _ in range(5):
        (dropped, last), before = dropped_units(run), output.weights(run.state.weights).copy()
        assert np.array_equal(output.weights(run.advance().state.weights)[:, 0] == before[:, 0], dropped)
        assert last is None
        masks.add(dropped.tobytes())
    assert len(masks) == 5


def test_a_wrong_mode_changes_the_scores_and_no_bit_of_training():
    right, wrong = run_of(BOTH).advance(40), run_of(BOTH, LEFT_ON)
    for _ in range(8):
        wrong.advance(5).measure(whole=True), batch_norms(wrong), dropped_units(wrong)
        wrong.predict([[0, 1], [1, 0]], note=str)
    for name in ("weights", "statistics", "moments"):
        assert plain(getattr(wrong.state, name)) == plain(getattr(right.state, name))
    assert curves(wrong)["batch_loss"] == curves(right)["batch_loss"]
    assert curves(wrong)["validation_loss"] != curves(right)["validation_loss"]
    assert validation_in_mode(wrong) == right.measure().validation
    assert validation_in_mode(right, *WRONG_MODES) == wrong.measure().validation


def test_a_wrong_mode_replays_through_a_rewind_a_link_and_a_save():
    run = run_of(BOTH, {"train.patience": 50}).advance(9).change(LEFT_ON)
    assert run.state.best.step == 9  # the earlier losses were measured in another mode
    for _ in range(7):
        run.advance(3).evaluator.predict(run.dataset.test.x)
    expected = bits(run), curves(run), run.measure()
    linked = Run(read_link(fragment_of(run.recipe))[0])
    for other in (run.fork().seek(4), linked, reloaded(run.fork().seek(15))):
        other.seek(30)
        assert (bits(other), curves(other), other.measure()) == expected


def test_predictions_come_with_a_warning_and_an_export_is_in_evaluation_mode(tmp_path):
    run, notes = run_of(BOTH, LEFT_ON).advance(10), []
    run.predict([[0, 1], [1, 0]], notes.append)
    (tmp_path / "rows.csv").write_text("x1,x2\n0,1\n1,0\n")
    assert notes == run.predict_file(tmp_path / "rows.csv").notes[:1]
    assert "Dropout is left in training mode" in notes[0]
    with exported(run, tmp_path / "wrong"), exported(run_of(BOTH).advance(10), tmp_path / "right"):
        wrong, right = (np.load(tmp_path / name / "check.npz")["predictions"] for name in ("wrong", "right"))
    assert np.array_equal(wrong, right)
    assert "use evaluation mode" in (tmp_path / "wrong" / "README.md").read_text("utf-8")


@pytest.mark.parametrize("key", WRONG_MODES)
def test_the_doctor_blames_the_switch_and_mends_it_without_starting_again(key):
    run = run_of(BOTH, {"data.name": "penguins", key: True, "steps": 60}).finish()
    first = diagnose(run)[0]
    assert (first.kind, first.settings) == ("wrong_mode", (key,))
    fix = try_fixes(run, 70).fixes[0].trial
    assert (fix.way, fix.set) == ("live", {key: False})


def test_the_microscope_stays_in_evaluation_mode():
    images = {"data.name": "digits", "model.conv": [2]}
    assert Example(run_of(BOTH, images, LEFT_ON)).loss == Example(run_of(BOTH, images)).loss


def test_a_switch_for_a_layer_that_the_network_lacks_does_nothing():
    run = run_of(LEFT_ON).advance(20)
    assert (symptoms(run), curves(run)) == ([], curves(Run().advance(20)))
