"""The doctor finds what goes wrong only with sequences, and leaves healthy sequence models alone."""

import pytest

from nablab_engine import Recipe, Run
from nablab_engine.doctor import diagnose, try_fixes
from nablab_engine.doctor.diagnosis import symptoms
from nablab_engine.doctor.suspects import undoings

SMALL = {"steps": 120, "data.samples": 3000, "data.length": 4, "model.embedding": 16, "train.lr": 0.01}
LONG_RECALL = {"data.name": "recall", "data.length": 30, "model.hidden": [16], "model.embedding": 8}


def trained(settings):
    return Run(Recipe().updated(SMALL | settings)).finish()


@pytest.mark.parametrize("name", ["recall", "majority", "reverse", "sort", "random", "names"])
def test_a_healthy_run_has_no_symptom(name):
    assert symptoms(trained({"data.name": name, "data.length": 12 if name == "names" else 3})) == []


def test_missing_positions_are_shown_to_be_the_cause():
    first = diagnose(trained({"data.name": "reverse", "model.positions": False}))[0]
    assert (first.kind, first.settings) == ("underfitting", ("model.positions",))


def test_a_gradient_that_vanishes_through_time_is_seen_only_while_the_gates_are_shut():
    shut, opened = (trained(LONG_RECALL | {"steps": 50, "model.forget_bias": bias}) for bias in (-2, 3))
    assert "vanishes through time" in symptoms(shut)[0].message
    assert "vanishing" not in [seen.kind for seen in symptoms(opened)]


@pytest.mark.long
def test_open_gates_are_shown_to_cure_a_plain_rnn():
    first = diagnose(trained(LONG_RECALL | {"steps": 300, "model.recurrent": "rnn"}))[0]
    assert (first.kind, first.settings) == ("vanishing", ("model.recurrent",))


def test_a_network_that_reads_its_answers_is_found_although_it_scores_well():
    run = trained({"data.name": "random", "model.causal": False})
    search = try_fixes(run, 120)
    assert run.measure().validation.accuracy > 0.7
    assert [(found.kind, found.settings) for found in search.findings] == [("leak", ("model.causal",))]
    assert [(fix.trial.set, fix.outcome.score < 0.15) for fix in search.fixes] == [({"model.causal": True}, True)]


def test_taking_the_mask_off_again_is_never_offered_as_a_fix():
    for name, offered in (("random", []), ("reverse", [{"model.causal": False}])):
        run = trained({"data.name": name, "model.causal": False, "steps": 2}).change({"model.causal": True})
        assert [cure.set for cure in undoings(run, best_step=0)] == offered
