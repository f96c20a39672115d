"""The metrics, against scikit-learn."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import dummy
from sklearn import metrics as reference

from nablab_engine import InputError, Run
from nablab_engine.data.dataset import Split
from nablab_engine.probes.metrics import metrics, rank


@pytest.fixture
def quiet_reference():
    """scikit-learn warns wherever a class is absent."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        yield


def without_class(split, absent):
    kept = split.y != absent
    return Split(split.x[kept], split.y[kept], split.rows[kept])


def assert_matches(found, y, named, classes):
    options = {"average": "binary" if classes == 2 else "macro", "zero_division": 0}
    assert found.accuracy == pytest.approx(reference.accuracy_score(y, named))
    assert found.balanced_accuracy == pytest.approx(reference.balanced_accuracy_score(y, named))
    assert found.precision == pytest.approx(reference.precision_score(y, named, **options))
    assert found.recall == pytest.approx(reference.recall_score(y, named, **options))
    assert found.f1 == pytest.approx(reference.f1_score(y, named, **options))
    assert found.confusion.tolist() == reference.confusion_matrix(y, named, labels=range(classes)).tolist()


@pytest.mark.parametrize("output", ["auto", "tanh"])
@pytest.mark.parametrize("threshold", [0.02, 0.5, 0.9])
def test_two_classes_at_a_threshold(output, threshold):
    data = {"name": "gauss", "imbalance": 0.7, "split": [0.5, 0.5, 0]}
    run = Run({"data": data, "model": {"hidden": [8], "output": output}}).advance(60)
    train, rows = run.dataset.train, run.dataset.validation
    chances = run.predict(run.dataset.source.inputs[rows.rows])
    found = metrics(run, threshold=threshold)
    assert_matches(found, rows.y, chances > threshold, 2)
    assert found.ranking.auc == pytest.approx(reference.roc_auc_score(rows.y, chances), abs=1e-4)
    assert found.baseline == dummy.DummyClassifier().fit(train.x, train.y).score(rows.x, rows.y)
    assert metrics(run, positive=0).ranking.auc == pytest.approx(found.ranking.auc)


@pytest.mark.usefixtures("quiet_reference")
@pytest.mark.parametrize(("classes", "absent"), [(2, 0), (2, 1), (4, None), (4, 2)])
@pytest.mark.parametrize("steps", [0, 30])
def test_many_classes_and_an_absent_one(classes, absent, steps):
    run = Run({"data": {"classes": classes}}).advance(steps)
    rows = without_class(run.dataset.validation, absent)
    chances = run.predict(run.dataset.source.inputs[rows.rows])
    found = metrics(run, rows)
    assert_matches(found, rows.y, chances.argmax(axis=1) if classes > 2 else chances > 0.5, classes)
    auc = reference.roc_auc_score(rows.y == 1, chances[:, 1] if classes > 2 else chances)
    assert found.ranking.auc == pytest.approx(auc, nan_ok=True)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=30))
def test_curves_with_tied_scores(pairs):
    wanted, scores = map(np.array, zip(*pairs, (True, 3.0), (False, 3.0), strict=True))
    found = rank(wanted, scores)
    false_alarms, recall, _ = reference.roc_curve(wanted, scores, drop_intermediate=False)
    precision, _, _ = reference.precision_recall_curve(wanted, scores)
    assert found.false_alarms == pytest.approx(false_alarms)
    assert found.recall == pytest.approx(recall)
    assert found.precision == pytest.approx(precision[::-1])
    assert found.auc == pytest.approx(reference.roc_auc_score(wanted, scores))
    assert found.average_precision == pytest.approx(reference.average_precision_score(wanted, scores))


def test_a_network_that_gives_one_answer_ranks_no_better_than_chance():
    assert metrics(Run({"model": {"init": "zeros"}})).ranking.auc == 0.5


def test_accuracy_agrees_with_the_run_even_where_every_chance_rounds_to_a_half():
    run = Run({"data": {"name": "blobs"}, "model": {"hidden": [], "init_gain": 1e-10}})
    assert set(run.predict(run.dataset.source.inputs)) == {0.5}
    assert metrics(run).accuracy == run.measure().validation.accuracy != 0.5


def test_regression():
    run = Run({"data": {"name": "sine"}}).advance(30)
    train, rows = run.dataset.train, run.dataset.test
    predicted, found = run.predict(run.dataset.source.inputs[rows.rows]), metrics(run, "test")
    guess = dummy.DummyRegressor().fit(train.x, train.y).predict(rows.x)
    assert found.mse == pytest.approx(reference.mean_squared_error(rows.y, predicted))
    assert found.mae == pytest.approx(reference.mean_absolute_error(rows.y, predicted))
    assert found.median_error == pytest.approx(reference.median_absolute_error(rows.y, predicted))
    assert found.r2 == pytest.approx(reference.r2_score(rows.y, predicted))
    assert found.baseline == pytest.approx(reference.mean_squared_error(rows.y, guess))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"split": "test"}, "no rows"), ({"threshold": 1.5}, "between 0 and 1"), ({"positive": 2}, "from 0 to 1")],
)
def test_what_cannot_be_scored_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        metrics(Run({"data": {"split": [0.5, 0.5, 0]}}), **options)
