"""The doctor names real causes, keeps quiet otherwise, and offers only fixes that it has proved."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score, root_mean_squared_error
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor

from nablab_engine import InputError, Recipe, Run, open_run
from nablab_engine.doctor import Outcome, Search, baseline, diagnose, post_mortem, symptoms, try_fixes
from nablab_engine.doctor.trials import Ending, Trial, advance_trial, run_trial

SGD = {"train.optimizer": "sgd", "train.lr": 0.1}
SPIKE = [{"step": 300, "set": {"train.lr": 1}}, {"step": 350, "set": {"train.lr": 0.01}}]
FEW_ROWS = {"data.name": "gauss", "data.samples": 300, "data.split": [0.2, 0.6, 0.2], "model.hidden": [64, 64]}
FAULTS = {
    "exploding": SGD | {"data.name": "sine", "model.hidden": [16] * 8, "model.init": "normal"},
    "vanishing": SGD | {"model.hidden": [16] * 10, "model.activation": "sigmoid", "model.init": "xavier"},
    "dead_units": {"data.name": "circles", "model.bias": -5},
    "saturated": SGD | {"model.activation": "tanh", "model.init_gain": 50},
    "symmetry": {"data.name": "circles", "model.init": "zeros"},
    "lr_too_high": {"changes": SPIKE},
    "lr_too_low": {"data.name": "digits", "train.lr": 1e-6},
    "input_scale": SGD | {"data.name": "penguins", "data.standardize": False},
    "over_regularized": {"data.name": "moons", "train.l2": 1},
    "underfitting": {"model.activation": "linear"},
    "overfitting": FEW_ROWS,
    "imbalance": {"data.name": "fraud", "data.samples": 3000, "data.split": [0.6, 0.4, 0], "model.hidden": [8]},
}
HEALTHY = [
    {},
    {"data.name": "gauss"},
    {"data.name": "wine", "train.lr": 0.002},
    {"data.name": "penguins"},
    {"data.name": "digits"},
    {"data.name": "xor4"},
    {"data.name": "sine", "data.noise": 1},
    {"data.name": "moons", "data.label_noise": 0.2},
    SGD | {"model.hidden": [32] * 3, "steps": 2000},
    {"changes": [{"step": 300, "action": "redraw"}, {"step": 600, "set": {"train.loss": "mse"}}], "steps": 900},
]


def start(values):
    return Run(Recipe(steps=600).updated(values))


def kinds(run):
    return [finding.kind for finding in diagnose(run)]


@pytest.mark.parametrize("kind", FAULTS)
def test_the_cause_comes_first_and_the_top_fix_repairs_it(kind):
    run = start(FAULTS[kind]).finish()
    search = try_fixes(run, run.recipe.steps)
    assert search.findings[0].kind == kind
    data = {key: value for key, value in FAULTS[kind].items() if key.startswith("data.")}
    sound = {"data.standardize": True} if kind == "input_scale" else {}
    sound |= {
        "train.balance_classes": kind == "imbalance",
        "train.l2": 0.01 * (kind in ("imbalance", "overfitting")),
    }
    assert search.fixes[0].outcome.matches(Outcome.of(start(data | sound).finish()))
    assert search.findings[0].settings
    assert search.fixes[0].size <= 2


@pytest.mark.parametrize("values", HEALTHY, ids=str)
def test_a_healthy_run_is_never_alarmed(values):
    run = start(values)
    assert [step for step in range(0, run.recipe.steps + 1, 25) if symptoms(run.seek(step))] == []


def test_a_healthy_run_is_offered_nothing():
    search = try_fixes(start({}).finish(), 600)
    assert len(search.results) > 1
    assert search.fixes == search.findings == []


def test_a_run_too_young_for_a_symptom_can_still_be_helped():
    search = try_fixes(run := Run(Recipe().updated({"train.lr": 1e-4})).seek(20), 600)
    assert symptoms(run) == []
    assert search.findings[0].settings == ("train.lr",)
    assert search.fixes[0].outcome.score > 0.95 > 0.8 > search.unchanged.score


def test_a_linear_network_is_not_blamed_where_a_line_would_do():
    assert (
        kinds(start({"data.name": "gauss", "model.hidden": [], "train.lr": 1e-7, "seed": 1}).finish())[0]
        == "lr_too_low"
    )


def test_when_nothing_helps_nothing_is_offered():
    run = start({"data.name": "circles", "model.init": "zeros"}).finish()
    search = Search(run, 600)
    while trials := search.next_trials():
        search.record(trials, [Ending(Outcome.of(run), symptoms(run), False)] * len(trials))
    assert [finding.kind for finding in search.findings[:: len(search.findings) - 1]] == ["symmetry", "unexplained"]
    assert not any(finding.settings for finding in search.findings)
    assert search.fixes == []


def test_a_rewound_run_is_judged_only_by_its_past():
    run = start({"changes": SPIKE}).finish()
    assert kinds(run)
    for step in (299, 420):
        assert symptoms(run.seek(step)) == symptoms(start({"changes": SPIKE}).seek(step))
    assert kinds(run.seek(299)) == []


def test_the_doctor_does_not_alter_the_run():
    watched, alone = start({"changes": SPIKE}).seek(500), start({"changes": SPIKE}).finish()
    try_fixes(watched, 520)
    assert watched.finish().state.weights.tobytes() == alone.state.weights.tobytes()
    assert watched.history["train_loss"].values.tobytes() == alone.history["train_loss"].values.tobytes()


def test_every_trial_is_repeated_by_its_recipe_alone():
    search = pickle.loads(pickle.dumps(Search(start({"changes": SPIKE, "model.hidden": [8, 8]}).finish(), 700)))
    while trials := search.next_trials():
        search.record(trials, map(run_trial, trials))
    assert {result.trial.way for result in search.results} == {"live", "rewind", "restart"}
    for result in search.results:
        assert result.outcome == Outcome.of(Run(result.trial.recipe.model_dump(mode="json")).finish())


def test_a_trial_ends_the_same_when_it_is_trained_in_slices():
    whole = trial = Search(start({"changes": SPIKE, "model.hidden": [8]}).seek(400), 500).next_trials()[1]
    slices = 0
    while isinstance(trial, Trial):
        trial, slices = advance_trial(trial, None, 0), slices + 1
    assert slices > 1
    assert trial == run_trial(whole)


def test_undoing_a_change_keeps_the_later_ones():
    noisier = {"step": 400, "set": {"data.noise": 0.12}}
    search = try_fixes(start({"changes": [*SPIKE, noisier]}).finish(), 600)
    assert (search.findings[0].settings, search.cause.trial.way) == (("train.lr",), "rewind")
    assert [change.set for change in search.cause.trial.recipe.changes] == [noisier["set"]]


def test_the_test_split_is_never_read():
    def treated(spoil):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(200, 3))
        run = Run({"steps": 200, "train": {"lr": 1e-7}}, (x, x[:, 0] * x[:, 1] > 0))
        source = run.dataset.source
        inputs = source.inputs.copy()
        inputs[run.dataset.test.rows] *= spoil
        splits = np.zeros(200, int)
        splits[run.dataset.validation.rows], splits[run.dataset.test.rows] = 1, 2
        search = try_fixes(Run(run.recipe, replace(source, inputs=inputs, splits=splits)).finish(), 200)
        return search.findings, [(fix.trial.set, fix.outcome) for fix in search.fixes]

    assert all(treated(1))
    assert treated(1) == treated(-1000)


@pytest.mark.parametrize(
    ("link", "cause", "error"),
    [
        (
            "#problem=regression&regDataset=reg-plane&activation=tanh&networkShape=8&learningRate=1&batchSize=1"
            "&noise=50",
            "lr_too_high",
            0.3,  # the noise alone gives 0.245
        ),
        (
            "#dataset=spiral&activation=sigmoid&networkShape=8,8,8,8,8,8&learningRate=10&regularization=L2"
            "&regularizationRate=3",
            "over_regularized",
            0.05,
        ),
    ],
)
def test_playgrounds_broken_links_get_their_cause_and_a_fix(link, cause, error):
    run = open_run(link).finish()
    search = try_fixes(run, run.recipe.steps)
    assert [finding.kind for finding in search.findings[:2]] == [cause, "diverged"]
    assert Outcome.of(Run(search.fixes[0].trial.recipe).finish()).error < error


def test_the_post_mortem_replays_the_last_steps_and_names_the_change():
    change = {"step": 40, "set": {"train.lr": 5}}
    run = start({"data.name": "sine", "train.optimizer": "sgd", "changes": [change]})
    assert post_mortem(run.seek(40)) is None
    found, overflow = post_mortem(run.finish()), run.state.divergence
    assert (found.step, found.layer, found.quantity) == (overflow.step, overflow.layer, overflow.quantity)
    assert (found.change.step, found.change.set) == (40, change["set"])
    assert [moment.step for moment in found.moments] == list(range(run.step - 7, run.step + 1))
    recorded = dict(zip(run.history["grad_norm"].steps, run.history["grad_norm"].values.tolist(), strict=True))
    assert found.moments[-2].grad_norms == recorded[run.step - 1]
    assert run.status == "diverged"


@pytest.mark.parametrize(
    ("name", "reference"),
    [("wine", root_mean_squared_error), ("penguins", lambda y, p: balanced_accuracy_score(y, p.argmax(axis=1)))],
)
def test_the_measure_agrees_with_scikit_learn(name, reference):
    run = start({"data.name": name}).seek(2)
    split = run.dataset.validation
    assert Outcome.of(run).score == pytest.approx(reference(split.y, run.evaluator.predict(split.x)))


def test_the_baselines_are_scikit_learns_leave_one_out_predictions():
    rng = np.random.default_rng(1)
    x, y, equal = rng.normal(size=(50, 3)), rng.normal(size=50), np.ones(50)

    def left_out(model):
        return cross_val_predict(model, x, y, cv=LeaveOneOut())

    assert baseline.linear_fit(x, y, equal) == pytest.approx(left_out(Ridge(4 * baseline.RIDGE)), abs=1e-4)
    for count, found in zip(baseline.NEIGHBOURS, baseline.nearest_neighbours(x, y, equal), strict=True):
        assert found == pytest.approx(left_out(KNeighborsRegressor(count)))


ODD = {
    "data.name": ["spiral", "sine", "xor4", "fraud"],
    "data.samples": [4, 10, 80],
    "data.standardize": [True, False],
    "data.input_scale": [1, 1e6],
    "model.hidden": [[], [1], [4, 4]],
    "model.activation": ["relu", "sigmoid", "linear"],
    "model.init_gain": [0, 1, 1e-20, 1e30],
    "model.norm": ["none", "batch"],
    "train.optimizer": ["sgd", "adam"],
    "train.lr": [0, 0.1, 1e6],
    "train.loss": ["auto", "mae"],
    "train.l2": [0, 100],
    "train.patience": [0, 1],
    "changes": [[], [{"step": 0, "set": {"train.lr": 3}}], [{"step": 30, "action": "redraw"}]],
    "steps": [0, 1, 60, 210],
}


@pytest.mark.long
@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.fixed_dictionaries({key: st.sampled_from(values) for key, values in ODD.items()}))
def test_any_run_can_be_examined_and_treated(values):
    try:
        run = start(values).finish()
    except InputError:
        return
    search = try_fixes(run, run.recipe.steps)
    assert ("diverged" in [finding.kind for finding in search.findings[:2]]) == (run.status == "diverged")
    assert not any(word in finding.message for finding in search.findings for word in ("nan", "inf ", "inf%"))
    assert all(np.isfinite(fix.outcome.error) for fix in search.fixes)
    assert (post_mortem(run) is None) == (run.status != "diverged")


def test_zero_weights_are_said_to_stay_only_if_they_do():
    for activation in ("relu", "sigmoid"):
        run = Run({"data": {"name": "circles"}, "model": {"activation": activation, "init": "zeros"}})
        is_said = any("they stay there" in finding.message for finding in diagnose(run))
        moved = run.advance(5).state.weights[run.setup.architecture.weight_mask()].any()
        assert is_said != moved, activation


def test_a_network_that_overfits_until_it_only_guesses_is_not_said_to_underfit():
    run = Run({"seed": 2, "data": {"name": "wine"}}).advance(4000)
    assert run.measure().validation.loss > run.setup.objective.chance()
    assert [finding.kind for finding in symptoms(run)] == ["overfitting"]
