import pytest

from nablab.lessons.drills import FAULTS, SHOWN_STEPS, drill_numbered, grade
from nablab.lessons.library import FILES
from nablab_engine import InputError, Run
from nablab_engine.doctor import diagnose
from nablab_engine.probes.boundary import plane_of
from nablab_engine.probes.sequences import are_trained_on, attention_maps, samples

DRILLS = {drill.kind: drill for drill in map(drill_numbered, range(1, 13))}
# As a learner might repair each, and mostly not by undoing the fault.
CURES = {
    "lr_too_low": {"train.optimizer": "adam", "train.lr": 0.003},
    "lr_too_high": {"train.lr": 0.1},
    "vanishing": {"model.activation": "tanh"},
    "exploding": {"model.norm": "layer"},
    "dead_units": {"model.bias": 0.1},
    "symmetry": {"model.init": "orthogonal", "model.init_gain": 1},
    "input_scale": {"data.standardize": True},
    "over_regularized": {"train.l2": 1e-4},
    "underfitting": {"model.hidden": [16]},
    "overfitting": {"data.samples": 10_000},
    "output_mismatch": {"model.output": "sigmoid"},
    "leak": {"model.causal": True},
}


def test_twelve_drills_in_a_row_have_each_fault_once():
    assert set(DRILLS) == set(FAULTS)
    assert [drill_numbered(number).kind for number in range(13, 25)] != list(DRILLS)
    assert {fault.lesson for fault in FAULTS.values()} <= set(FILES)


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_shows_in_the_run_and_only_a_cure_passes(kind):
    drill = DRILLS[kind]
    run = Run(drill.broken).seek(SHOWN_STEPS)
    assert not grade(drill, run).passed
    assert grade(drill, run.restarted(CURES[kind])).passed
    assert diagnose(run.finish())[0].kind == kind


def test_the_sign_of_the_leak_is_what_the_panels_show():
    run = Run(DRILLS["leak"].broken).seek(SHOWN_STEPS)
    assert run.measure().validation.loss < 0.1
    assert attention_maps(run, "emily")[0].max(axis=0).diagonal(1).mean() > 0.6
    assert not any(are_trained_on(run, samples(run, 15)))


def test_an_action_counts_as_a_cure():
    drill = DRILLS["dead_units"]
    graded = grade(drill, Run(drill.broken).seek(100).act("revive"))
    assert graded.passed
    assert "trained on from here" in graded.message


def test_a_change_that_does_not_help_fails():
    drill = DRILLS["dead_units"]
    assert not grade(drill, Run(drill.broken).seek(100).change({"train.lr": 0.3})).passed


def test_an_easier_problem_is_no_repair():
    drill = DRILLS["underfitting"]
    with pytest.raises(InputError, match="another problem"):
        grade(drill, Run(drill.broken.updated({"data.name": "blobs"})))


@pytest.mark.parametrize(
    ("values", "title"),
    [
        ({"data.label_noise": 0}, "Label noise"),
        ({"data.samples": 10}, "Samples"),
        ({"data.split": [0.9, 0.1, 0]}, "Split"),
    ],
)
def test_nor_is_any_other_change_to_the_rows(values, title):
    drill = DRILLS["overfitting"]
    with pytest.raises(InputError, match=f"“{title}” makes another problem"):
        grade(drill, Run(drill.broken.updated(values)))


@pytest.mark.parametrize(
    ("kind", "key", "value"), [("lr_too_low", "train.lr", 0.1), ("overfitting", "data.label_noise", 0)]
)
def test_weights_that_were_trained_before_the_fault_was_put_back_do_not_count(kind, key, value):
    drill = DRILLS[kind]
    run = Run(drill.broken).change({key: value}).seek(300).change({key: drill.broken.get(key)})
    assert not grade(drill, run).passed


@pytest.mark.parametrize(
    "number", [number for number in range(1, 41) if drill_numbered(number).kind == "input_scale"]
)
def test_the_sign_of_unscaled_inputs_is_what_the_charts_show(number):
    drill = drill_numbered(number)
    assert "layer 1 is saturated" in drill.fault.sign
    assert "does not change along x₁" in drill.fault.sign
    run = Run(drill.broken)
    for step in (0, SHOWN_STEPS):
        first = run.seek(step).measure().layers[0]
        picture = run.evaluator.predict(plane_of(run.dataset).grid(64)).reshape(64, 64)
        assert first.saturated >= 0.9 * first.units
        assert picture.std(axis=1).mean() < 0.01  # less than one shade of colour
