import pytest

from nablab.lessons.drills import FAULTS, SHOWN_STEPS, drill_numbered, grade
from nablab.lessons.library import FILES
from nablab_engine import InputError, Run
from nablab_engine.doctor import diagnose

DRILLS = {drill.kind: drill for drill in map(drill_numbered, range(1, 11))}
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
}


def test_ten_drills_in_a_row_have_each_fault_once():
    assert set(DRILLS) == set(FAULTS)
    assert [drill_numbered(number).kind for number in range(11, 21)] != list(DRILLS)
    assert {fault.lesson for fault in FAULTS.values()} <= set(FILES)


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_shows_in_the_run_and_only_a_cure_passes(kind):
    drill = DRILLS[kind]
    run = Run(drill.broken).seek(SHOWN_STEPS)
    assert not grade(drill, run).passed
    assert grade(drill, run.restarted(CURES[kind])).passed
    assert diagnose(run.finish())[0].kind == kind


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
