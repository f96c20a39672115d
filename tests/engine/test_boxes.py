"""The Data tab's box plots and correlations agree with pandas."""

import numpy as np
import pandas as pd
import pytest

from nablab_engine import InputError, Run
from nablab_engine.data.boxes import MOST_BOXES, MOST_DOTS, box, box_plots
from nablab_engine.data.source import Source
from nablab_engine.data.summary import correlations


def frame_of(source):
    frame = pd.DataFrame(source.inputs, columns=source.columns).assign(**{source.target: source.targets})
    labels = source.categories | ({source.target: source.classes} if source.classes else {})
    return frame.assign(**{name: frame[name].map(dict(enumerate(each))) for name, each in labels.items()})


def awkward(columns=0):
    """It has gaps, a constant, an empty column, two that never meet, and one that is constant where another is."""
    random, rows = np.random.default_rng(0), np.arange(90)
    values = {
        "skewed": np.where(rows % 7, random.lognormal(size=90), np.nan),
        "constant": np.full(90, 0.1),
        "empty": np.full(90, np.nan),
        "early": np.where(rows < 40, random.normal(size=90), np.nan),
        "late": np.where(rows >= 40, random.normal(size=90), np.nan),
        "step": np.where(rows < 40, 0.3, 0.7),
        "far": 1e9 + random.normal(size=90),
        "kind": np.where(rows % 10, rows % 3, np.nan),
        "day": 19_000.0 + rows,
    } | {f"extra {n}": random.normal(size=90) for n in range(columns)}
    inputs, categories = np.column_stack(list(values.values())), {"kind": ["a", "b", "c", "unused"]}
    return Source(inputs, random.normal(size=90), "regression", list(values), categories, ["day"])


def assert_matches(found, series):
    series = series.dropna()
    low, median, high = series.quantile([0.25, 0.5, 0.75])
    inside = series.between(low - 1.5 * (high - low), high + 1.5 * (high - low))
    assert (found["count"], found["outliers"]) == (len(series), (~inside).sum())
    assert found["quartiles"] == pytest.approx([low, median, high], rel=1e-12)
    assert found["whiskers"] == [min(series[inside].min(), low), max(series[inside].max(), high)]
    assert set(found["dots"]) <= set(series[~inside])
    assert {series.min(), series.max()} <= {*found["dots"], *found["whiskers"]}


@pytest.fixture(scope="module", params=["wine", "penguins", "moons", "awkward"])
def source(request):
    return awkward() if request.param == "awkward" else Run({"data": {"name": request.param}}).dataset.source


def test_each_column_of_numbers_has_the_box_that_pandas_gives(source):
    frame = frame_of(source).select_dtypes("number").drop(columns=source.dates).dropna(axis=1, how="all")
    plain, scaled = (box_plots(source, None, None, standardised)["boxes"] for standardised in (False, True))
    assert {each["name"] for each in plain} == set(frame)
    for found, standard in zip(plain, scaled, strict=True):
        assert_matches(found, series := frame[found["name"]])
        wanted = ((series - series.mean()) / series.std(ddof=0)) if series.nunique() > 1 else 0 * series
        assert standard["quartiles"] == pytest.approx(list(wanted.quantile([0.25, 0.5, 0.75])), abs=1e-6)
        assert standard["outliers"] == found["outliers"]


def test_a_column_is_split_by_each_class_or_category(source):
    frame, choices = frame_of(source), box_plots(source, None, None, True)
    assert set(choices["groupings"]) == set(frame.select_dtypes(exclude="number"))
    for by in choices["groupings"]:
        for column in choices["columns"]:
            groups = dict(list(frame.dropna(subset=column).groupby(by)[column]))
            boxes = box_plots(source, column, by, True)["boxes"]
            assert {each["name"] for each in boxes} == set(groups)
            for found in boxes:
                assert_matches(found, groups[found["name"]])


def test_the_correlations_are_those_of_pandas_and_are_undefined_where_a_column_is_constant(source):
    found = correlations(source)
    frame = pd.DataFrame(source.inputs, columns=source.columns).drop(columns=list(source.categories))
    frame = frame.assign(target=source.targets) if len(source.classes) <= 2 else frame
    np.testing.assert_allclose(found["r"], frame.corr(), atol=1e-6)


def test_what_is_left_off_is_counted_and_unknown_names_fall_back():
    found = box_plots(awkward(columns=30), "kind", "no such column", True)
    assert (found["column"], found["by"], len(found["columns"])) == (None, None, 38)
    assert (len(found["boxes"]), found["left_off"]) == (MOST_BOXES - 1, 19)  # the empty column has no box
    with pytest.raises(InputError, match="need a table"):
        box_plots(Run({"data": {"name": "digits"}}).dataset.source, None, None, True)


def test_a_crowd_of_outliers_is_thinned_but_a_lone_one_is_kept():
    values = np.concatenate([np.linspace(-1, 1, 9000), np.linspace(5, 6, 1000), [30, 100]])
    found = box("", values, False)
    assert found["outliers"] == 1002
    assert found["dots"][-2:] == [30, 100]
    assert len(found["dots"]) <= MOST_DOTS
