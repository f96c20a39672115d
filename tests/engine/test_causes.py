"""The search names the setting or the change that is at fault, on faults that have no rule of their own."""

import numpy as np
import pytest

from nablab_engine import Recipe, Run
from nablab_engine.doctor import Search, diagnose, symptoms, try_fixes
from nablab_engine.doctor.search import MOST_TRIALS, finish
from nablab_engine.doctor.trials import run_trial
from nablab_engine.doctor.verdict import label_of


def once_trained(**change):
    return {"changes": [{"step": 700, **change}]}


def trained(values, steps=1000):
    return Run(Recipe(steps=steps).updated(values)).finish()


def cause_on_the_page(run):
    return finish(Search(run, for_fixes=False), lambda trials: map(run_trial, trials))


FAULTS = {
    "model.activation": (once_trained(set={"model.activation": "linear"}), "underfitting"),
    "train.momentum": (
        {"train.optimizer": "momentum", "train.lr": 0.05} | once_trained(set={"train.momentum": 0.999}),
        "unstable",
    ),
    "train.class_weights": ({"train.class_weights": [1, 0]}, "imbalance"),
    "train.patience": ({"train.patience": 1}, "too_few_steps"),
    "train.decay_steps": ({"train.schedule": "cosine", "train.decay_steps": 20}, "not_updating"),
    "train.batch_size": ({"model.norm": "batch", "train.batch_size": 2}, "vanishing"),
    "model.residual": ({"model.residual": 10, "model.hidden": [16] * 8}, "exploding"),
    "data.validation_shift": ({"data.name": "digits", "data.validation_shift": 2}, "bad_values"),
    "data.label_noise": ({"data.label_noise": 0.5}, "bad_values"),
    "train.frozen": ({"train.frozen": [1, 2, 3]}, "not_updating"),
    "data.imbalance": ({"data.imbalance": 0.99, "data.samples": 1200}, "imbalance"),
    "model.output": ({"data.name": "sine", "model.output": "relu"}, "output_mismatch"),
}


@pytest.mark.parametrize("key", FAULTS)
def test_the_setting_is_named_first_and_the_first_fix_alters_only_that(key):
    values, kind = FAULTS[key]
    search = try_fixes(run := trained(values), run.recipe.steps)
    assert (search.findings[0].kind, search.findings[0].settings) == (kind, (key,))
    assert not {"lr_too_high", "lr_too_low"} & {finding.kind for finding in search.findings}
    assert list(search.fixes[0].trial.set) == [key]
    assert search.fixes[0].outcome.error < 0.15
    assert symptoms(run)
    assert not any(seen.settings or "rate" in seen.message for seen in symptoms(run))


def test_a_typed_weight_is_blamed_although_the_run_would_recover():
    run = trained(once_trained(action="weight", layer=1, unit=1, input=1, value=1000), 760)
    search = cause_on_the_page(run)
    assert search.findings[0].settings == ("changes",)
    assert search.findings[0].message.startswith("The cause is the typed weight: without the change at step 700")
    assert len(search.results) <= 5


def test_an_innocent_change_is_not_blamed():
    run = trained({"model.bias": -10} | once_trained(set={"train.batch_size": 16}))
    assert diagnose(run)[0].settings == ("model.bias",)


def test_two_faults_are_both_named():
    search = try_fixes(trained({"model.bias": -10, "train.l2": 5, "train.batch_size": 50}, 600), 600)
    assert set(search.findings[0].settings) == set(search.fixes[0].trial.set) == {"model.bias", "train.l2"}
    assert len(search.results) <= MOST_TRIALS


def test_a_run_that_will_recover_blames_no_setting():
    run = trained({}, 100)
    assert symptoms(run)
    assert [(found.kind, found.settings) for found in cause_on_the_page(run).findings] == [("too_few_steps", ())]


def test_data_with_nothing_to_learn_is_unexplained():
    x, y = np.random.default_rng(0).normal(size=(2, 400, 3))
    findings = diagnose(Run({"steps": 300, "model": {"hidden": [2]}}, (x, y[:, 0] > 0)).finish())
    assert findings[-1].kind == "unexplained"
    assert not any(finding.settings for finding in findings)


def test_easier_data_is_no_fix_for_a_healthy_run():
    search = try_fixes(trained({"data.name": "sine", "data.noise": 0.5}), 1000)
    assert min(result.outcome.error for result in search.results) < search.unchanged.error / 2
    assert search.findings == search.fixes == []


def test_a_split_that_prevents_a_leak_is_never_a_suspect():
    rows = np.random.default_rng(0).normal(size=(60, 2)).repeat(3, axis=0)
    x = np.column_stack([rows, np.arange(180)])
    run = Run({"steps": 200, "data": {"time": 2}}, (x, np.arange(180) // 3 % 2 == 0)).finish()
    assert {result.trial.recipe.data.time for result in try_fixes(run, 200).results} == {run.settings.data.time}


def table(x, y, task):
    """The questions that these follow had no validation data, so the second copy of the rows stands in for it."""
    x = np.column_stack([np.tile(np.reshape(x, (len(y), -1)), (2, 1)), np.repeat([0, 1], len(y))])
    data = {"data.time": x.shape[1] - 1, "data.split": [0.5, 0.5, 0], "data.task": task, "data.standardize": False}
    return data, (x, np.tile(y, 2))


LINE = np.linspace(-6, 6, 12)
ONE_UNIT = {"model.hidden": [], "model.activation": "linear", "train.optimizer": "sgd"}
QUESTIONS = {
    "short-run": (
        ("too_few_steps", "steps"),
        ONE_UNIT | {"steps": 80, "train.optimizer": "rmsprop", "train.lr": 0.006},
        table(np.arange(1.0, 13), 9 * np.arange(1.0, 13), "regression"),
    ),
    "one-neuron-high-rate": (
        ("lr_too_high", "train.lr"),
        ONE_UNIT | {"steps": 150, "train.lr": 0.15},
        table(LINE, 2 - 4 * LINE, "regression"),
    ),
    "large-targets": (
        ("target_scale", "data.standardize"),
        ONE_UNIT | {"steps": 500, "model.hidden": [1]},
        table(LINE / 4, 40 * (LINE + 7) ** 2, "regression"),
    ),
    "xor-small-start": (
        ("vanishing", "model.init_gain"),
        {"steps": 2500, "model.hidden": [6], "model.activation": "sigmoid", "model.init": "normal"}
        | {"model.init_gain": 0.005, "train.optimizer": "sgd", "train.lr": 0.2},
        table([[0, 0], [0, 1], [1, 0], [1, 1]], np.array([0, 1, 1, 0]), "binary"),
    ),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_real_question_gets_its_cause_and_keeps_its_network(name):
    (kind, key), values, (data, rows) = QUESTIONS[name]
    run = Run(Recipe().updated(values | data), rows)
    search = try_fixes(run.finish(), run.recipe.steps)
    assert (search.findings[0].kind, search.findings[0].settings) == (kind, (key,))
    assert list(search.fixes[0].trial.set) == [key], label_of(search.fixes[0].trial)
    assert diagnose(run)[0].settings == (key,)
