"""The doctor and the range test on a training that is not a `Run`."""

import pytest

from nablab_engine.doctor import Finding, diagnose
from nablab_engine.tuner import range_test
from tests.other_training import OtherTraining, RewindableTraining

DEEP = {"sizes": [3, *[12] * 7, 1], "dead": 0}
FAULTS = {
    "vanishing": (DEEP | {"gain": 0.2}, 200),
    "exploding": (DEEP | {"gain": 6}, 200),
    "dead_units": ({"dead": 8}, 60),
    "lr_too_low": ({"rate": 1e-7, "dead": 0}, 200),
    "overfitting": ({"sizes": [3, 60, 60, 1], "rows": 20, "noise": 1, "dead": 0, "rate": 0.03}, 1500),
}


def kinds(training):
    return [finding.kind for finding in diagnose(training)]


@pytest.mark.parametrize("kind", FAULTS)
def test_it_is_told_what_its_curves_and_readings_show(kind):
    values, steps = FAULTS[kind]
    training = OtherTraining(**values)
    training.train(steps)
    assert kinds(training)[0] == kind


def test_it_is_told_of_identical_units():
    training = OtherTraining(dead=0, rate=1e-7)
    training.weights[0][:] = 0.3
    training.train(200)
    assert diagnose(training)[0].message == "All 8 units of layer encoder give the same output."


def test_it_is_told_of_a_leap_in_the_loss():
    training = OtherTraining()
    training.train(100)
    training.rate = 5
    training.train(60)
    assert "lr_too_high" in kinds(training)


def test_it_is_told_nothing_while_it_learns_even_with_curves_missing():
    training = OtherTraining()
    for _ in range(12):
        training.train(50)
        assert kinds(training) == []
    training.history = {"train_loss": training.history["train_loss"]}
    assert kinds(training) == []
    training.history = {}
    assert kinds(training) == []


def test_the_range_test_needs_only_steps_on_a_copy():
    training = RewindableTraining()
    found = range_test(training)
    assert training.step == 0
    assert found.losses[-1] > found.start
    training.rate = found.suggested
    training.train(found.steps)
    assert training.measure().train.loss < found.start / 2


def test_its_own_findings_take_the_place_of_the_symptoms():
    training = OtherTraining(dead=8)
    training.train(60)
    assert [(finding.kind, finding.where) for finding in diagnose(training)] == [("dead_units", "encoder")]
    training.findings = [Finding("wrong_mode", 3, "It trains in eval mode.", where="train.py:12")]
    assert diagnose(training) == training.findings
