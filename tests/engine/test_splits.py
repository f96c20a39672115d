"""Splits are stratified, keep groups whole, and honour their shares."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nablab_engine import InputError, Run
from nablab_engine.data.source import TRAIN, VALIDATION, Source, task_for
from nablab_engine.data.splitting import assign_splits

SHARES = (0.8, 0.1, 0.1)


def source_of(targets, classes=0, inputs=None, **more):
    inputs = np.arange(len(targets)) if inputs is None else inputs
    names = [str(label) for label in range(classes)]
    return Source(np.c_[inputs].astype(float), np.asarray(targets, float), task_for(classes), classes=names, **more)


def test_each_class_is_shared_out_exactly():
    labels = np.repeat([0, 1, 2], [900, 80, 20])
    splits = assign_splits(source_of(labels, 3), SHARES, 0)
    assert [np.bincount(splits[labels == k]).tolist() for k in range(3)] == [[720, 90, 90], [64, 8, 8], [16, 2, 2]]


def test_regression_is_stratified_by_tenths_of_the_target():
    splits = assign_splits(source_of(np.arange(1000) ** 3), SHARES, 0)
    assert_array_equal((splits.reshape(10, 100) == VALIDATION).sum(axis=1), 10)


def test_the_seed_decides_the_split():
    first, same, other = (assign_splits(source_of(np.arange(100)), SHARES, seed) for seed in (0, 0, 1))
    assert (first == same).all()
    assert (first != other).any()


@pytest.mark.parametrize("name", ["wine", "penguins", "digits"])
def test_shipped_sets_share_no_row_between_splits(name):
    dataset = Run({"data": {"name": name}}).dataset
    splits = dataset.train, dataset.validation, dataset.test
    train, validation, test = ({row.tobytes() for row in split.x} for split in splits)
    assert len(train | validation | test) == len(train) + len(validation) + len(test)
    assert_allclose([len(split) for split in splits], np.multiply(SHARES, len(dataset.source.targets)), atol=2)


@pytest.mark.parametrize("seed", range(5))
def test_shares_are_of_rows_even_with_large_groups(seed):
    inputs = np.repeat(np.arange(304), [400, 150, 90, 60, *[1] * 300])
    splits = assign_splits(source_of(np.zeros(1000), 2, inputs), SHARES, seed)
    assert np.bincount(splits).tolist() == [800, 100, 100]


def test_many_tiny_classes_are_all_trained_on_and_still_fill_validation():
    labels = np.repeat(np.arange(100), [1] * 20 + [3] * 80)
    splits = assign_splits(source_of(labels, 100), SHARES, 0)
    assert set(labels[splits == TRAIN]) == set(labels)
    assert_allclose(np.bincount(splits), [208, 26, 26], atol=4)


def test_by_time_the_past_is_trained_on():
    times = np.random.default_rng(0).permutation(np.arange(200) // 2)
    splits = assign_splits(source_of(np.arange(200), times=times), SHARES, 0)
    assert_array_equal(splits, (times >= 80) * 1 + (times >= 90))


def test_a_group_column_keeps_each_group_in_one_split_and_is_no_input():
    dataset = Run({"data": {"name": "penguins", "group": "year", "split": [0.67, 0.33, 0]}}).dataset
    train, validation = (set(dataset.source.groups[split.rows]) for split in (dataset.train, dataset.validation))
    assert (len(train), len(validation), train & validation) == (2, 1, set())
    assert "year" not in dataset.source.columns


def test_groups_override_a_generator_s_own_splits():
    source = source_of(np.arange(4), splits=np.array([0, 1, 1, 0]), groups=np.array([5, 5, 6, 6]))
    assert assign_splits(source, SHARES, 0).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    "source",
    [source_of([0, 1], 2), source_of([1, 2, 3], inputs=[5, 5, 5]), source_of([1, 2, 3], times=np.zeros(3))],
)
def test_nothing_to_validate_on_is_an_error(source):
    with pytest.raises(InputError, match="validation"):
        assign_splits(source, SHARES, 0)


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 2)), max_size=60),
    st.sampled_from([SHARES, (0.5, 0.5, 0), (0.1, 0.01, 0.89)]),
    st.integers(0, 99),
    st.sampled_from([1, 2]),
)
def test_any_table_trains_every_class_and_validates(rows, shares, seed, rules):
    inputs, labels = np.transpose([*rows, (20, 0), (21, 0), (22, 0), (23, 0)])
    splits = assign_splits(source_of(labels, 3, inputs), shares, seed, rules)
    assert set(labels[splits == TRAIN]) == set(labels)
    assert VALIDATION in splits
    assert rules == 2 or all(len(set(splits[inputs == value])) == 1 for value in inputs)
    assert shares[2] or splits.max() == VALIDATION


RANDOM = np.random.default_rng(0)
PATTERNS = {
    "XOR": RANDOM.integers(0, 2, (400, 2)),
    "three decks and two ages": np.c_[RANDOM.integers(0, 3, 600), RANDOM.integers(0, 2, 600)],
    "the same facts in twelve columns": RANDOM.normal(size=(6, 12))[RANDOM.integers(0, 6, 600)],
    "fifty towns and two sexes": np.c_[RANDOM.integers(0, 50, 6000), RANDOM.integers(0, 2, 6000)],
}


@pytest.mark.parametrize("inputs", PATTERNS.values(), ids=PATTERNS)
@pytest.mark.parametrize("classes", [2, 0])
def test_repeats_of_a_few_patterns_are_in_every_split(inputs, classes):
    targets = inputs.sum(axis=1).round() % 2 + (0 if classes else RANDOM.normal(size=len(inputs)))
    splits = assign_splits(source_of(targets, classes, inputs), SHARES, 0)
    assert len({len(np.unique(inputs[splits == split], axis=0)) for split in range(3)}) == 1
    assert_allclose(np.bincount(splits), np.multiply(SHARES, len(inputs)), atol=1)


def test_four_hundred_rows_of_xor_score_full_marks():
    x = PATTERNS["XOR"]
    assert Run({}, (x, x.sum(axis=1) % 2)).advance(200).measure().validation.accuracy == 1


@pytest.mark.parametrize(
    "copies",
    [[2] * 200, [5] * 100, [1] * 500 + [50] * 10, [3] * 20],
    ids=["pasted twice", "five of each", "a rare class oversampled", "a small table three times"],
)
def test_copies_of_real_rows_stay_together(copies):
    original = np.repeat(np.arange(len(copies)), copies)
    inputs = RANDOM.normal(size=(len(copies), 3))[original]
    splits = assign_splits(source_of(original % 2, 2, inputs), SHARES, 0)
    assert all(len(set(splits[original == row])) == 1 for row in original)


def test_a_row_that_fills_much_of_a_table_is_in_every_split():
    inputs = np.r_[np.zeros((300, 5)), RANDOM.normal(size=(400, 5))]
    assert set(assign_splits(source_of(np.arange(700) % 2, 2, inputs), SHARES, 0)[:300]) == {0, 1, 2}


def test_a_split_that_lacks_a_class_is_said_to():
    y = ["common"] * 60 + ["usual"] * 39 + ["rare"]
    notes = Run({}, (np.arange(100), y)).dataset.notes
    assert "The validation split has no row of the class rare, so its scores say nothing about it." in notes
    assert Run({}, (np.arange(99), y[:99])).dataset.notes == []
