"""Training on a table: encoding, arrays, new rows, storage and the summary."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import pearsonr
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from nablab_engine import InputError, Run, limits
from nablab_engine.data.source import Source
from nablab_engine.data.summary import summarise
from nablab_engine.links import fragment_of, read_link
from tests.engine.tables import CLEAN, HEADER, ROWS, as_text


@pytest.fixture
def homes(tmp_path):
    (path := tmp_path / "homes.csv").write_text(CLEAN, "utf-8")
    return Run({"data": {"file": str(path)}}).advance(20)


@pytest.mark.parametrize(("scaling", "scaler"), [("standard", StandardScaler), ("minmax", MinMaxScaler)])
def test_encoding_matches_scikit_learn_fitted_on_the_training_rows(scaling, scaler):
    dataset = Run({"data": {"name": "penguins", "scaling": scaling}}, dtype=np.float64).dataset
    source = dataset.source
    number = make_pipeline(SimpleImputer(strategy="median"), scaler())
    category = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(sparse_output=False))
    steps = [(category if name in source.categories else number, [at]) for at, name in enumerate(source.columns)]
    peer = make_column_transformer(*steps).fit(source.inputs[dataset.train.rows])
    assert np.isnan(source.inputs).any()
    assert_allclose(dataset.encoder.encode(source.inputs), peer.transform(source.inputs), atol=1e-10)
    assert dataset.encoder.names[:4] == [
        "island = Biscoe",
        "island = Dream",
        "island = Torgersen",
        "bill_length_mm",
    ]


def test_a_category_seen_only_outside_training_has_no_input():
    x = np.array([[row, row % 3 + 0.5, "late" if row >= 18 else "ab"[row % 2]] for row in range(20)], object)
    dataset = Run({"data": {"time": 0}}, (x, np.arange(20) % 2)).dataset
    assert dataset.encoder.describe()["columns"][1]["categories"] == ["a", "b"]
    assert_array_equal(dataset.test.x[:, 1:], 0)


def test_one_hot_encoding_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "TABLE_VALUES", 1000)
    with pytest.raises(InputError, match="makes 51 inputs for each of 500 rows"):
        Run({"data": {"kinds": {"0": "category"}}}, (np.c_[np.arange(500) % 50, np.arange(500)], np.arange(500)))


def test_the_course_network_reaches_its_error_on_the_wine_table():
    data = {"name": "wine"}
    model, train = {"hidden": [10, 10], "input_norm": True}, {"optimizer": "sgd", "batch_size": 10}
    runs = [Run({"seed": seed, "data": data, "model": model, "train": train}) for seed in range(5)]
    assert np.median([run.advance(30 * 128).measure().best.loss for run in runs]) <= 0.46


def test_a_shipped_table_takes_another_target_or_task():
    assert Run({"data": {"name": "wine", "task": "multiclass"}}).dataset.classes == list("345678")
    source = Run({"data": {"name": "penguins", "target": "body_mass_g"}}).dataset.source
    assert (source.task, len(source.targets), source.columns[0]) == ("regression", 342, "species")
    with pytest.raises(InputError, match="only a table"):
        Run({"data": {"name": "moons", "target": "x"}})


def test_a_link_holds_the_guesses_and_needs_the_same_file(homes, tmp_path):
    recipe, _ = read_link(fragment_of(homes.recipe))
    assert (recipe.data.file, recipe.data.target, recipe.data.separator) == (None, "sold", ",")
    with pytest.raises(InputError, match="give the same file"):
        Run(recipe)
    again = Run(recipe.updated({"data.file": homes.recipe.data.file})).advance(20)
    assert_array_equal(again.state.weights, homes.state.weights)
    (other := tmp_path / "other.csv").write_text(CLEAN + "Oslo,1,2,no\n", "utf-8")
    with pytest.raises(InputError, match="not the data"):
        Run(recipe.updated({"data.file": str(other)}))


def test_a_new_target_reads_the_file_again_or_asks_for_it(homes):
    choice = {"data.target": "price", "data.task": None}
    assert homes.restarted(choice).dataset.source.columns == ["city", "rooms", "sold"]
    with pytest.raises(InputError, match="must be read again"):
        homes.restarted(choice | {"data.file": None})


def test_arrays_train_and_are_named_by_their_content():
    x = np.random.default_rng(0).normal(size=(200, 3))
    y = np.where(x[:, 0] > 0, "up", "down")
    run = Run({}, (x, y)).advance(200)
    assert (run.predict(x) > 0.5).tolist().count(True) == pytest.approx((y == "up").sum(), abs=5)
    digests = [Run({}, pair).settings.data.digest for pair in [(x, y), (np.asfortranarray(x), list(y)), (-x, y)]]
    assert digests[0] == digests[1] != digests[2]
    assert Run({}, (x, np.eye(3)[np.arange(200) % 3])).dataset.classes == ["0", "1", "2"]
    assert Run({}, (x[:, 0], x[:, 1])).dataset.task == "regression"
    assert Run({}, (np.abs(x).repeat(12).reshape(200, 6, 6), y)).dataset.source.is_images


@pytest.mark.parametrize(
    ("given", "cause"),
    [((np.ones((5, 2)), np.ones(4)), "should be"), (([[np.inf], [1]], [0, 1]), "infinite"), ("a.csv", "pair")],
)
def test_bad_arrays_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        Run({}, given)


def test_new_rows_come_as_lists_mappings_or_a_file_saved_another_way(homes, tmp_path):
    dataset = homes.dataset
    expected = homes.evaluator.predict(dataset.encoder.encode(dataset.source.inputs))
    (path := tmp_path / "new.csv").write_text(
        as_text([row[2::-1] for row in [HEADER, *ROWS]], ";").replace(".", ",").upper(), "cp1252"
    )
    for rows in ([row[:3] for row in ROWS], [dict(zip(HEADER, row, strict=True)) for row in ROWS], path):
        assert_array_equal(homes.predict(rows), expected)
    assert np.isfinite(homes.predict([["Atlantis", None, np.nan]])).all()
    with pytest.raises(InputError, match="lack price, rooms"):
        homes.predict([{"city": "Oslo"}])
    with pytest.raises(InputError, match="price should be a number; got 'dear'"):
        homes.predict([["Oslo", "dear", 1]])


def test_a_stored_source_is_mapped_and_trains_the_same(homes, tmp_path):
    source = homes.dataset.source
    source.save(tmp_path / "stored")
    stored = Source.load(tmp_path / "stored")
    assert not stored.inputs.flags.owndata
    arrays, description = source.parts()
    for copy in (stored, Source.from_parts(arrays, json.loads(json.dumps(description)))):
        assert_array_equal(Run(homes.recipe, copy).advance(20).state.weights, homes.state.weights)


@pytest.mark.parametrize(
    "damage",
    [
        {"inputs": np.zeros(24)},
        {"inputs": np.full((24, 3), np.inf)},
        {"inputs": np.full((24, 3), 3.0)},
        {"inputs": np.full((24, 3), "a")},
        {"targets": np.zeros(23)},
        {"targets": np.full(24, 2.0)},
        {"splits": np.full(24, 3)},
        {"columns": ["a", "b", "c"]},
        {"classes": ["only"]},
        {"generated": True},
        {"digest": None},
        {"resolved": {"file": "secret.csv"}},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_damaged_parts_are_refused(homes, damage):
    with pytest.raises(InputError):
        Source.from_parts(*replace(homes.dataset.source, **damage).parts())


def test_the_summary_agrees_with_scipy_where_values_are_missing():
    dataset = Run({"data": {"name": "penguins"}}).dataset
    summary = summarise(dataset)
    columns = {column["name"]: column for column in summary["columns"]}
    assert (columns["sex"]["missing"], columns["body_mass_g"]["low"], columns["body_mass_g"]["high"]) == (
        11,
        2700,
        6300,
    )
    assert (columns["year"]["counts"], columns["island"]["counts"]) == ([110, 114, 120], [168, 124, 52])
    assert np.sum(list(summary["balance"].values()), axis=0).tolist() == [152, 68, 124]
    length, year = dataset.source.inputs[:, [1, -1]][~np.isnan(dataset.source.inputs[:, 1])].T
    assert summary["correlations"]["r"][0][-1] == pytest.approx(pearsonr(length, year).statistic)


def test_a_restart_on_other_data_never_keeps_the_old_rows(tmp_path):
    (tmp_path / "all.csv").write_text(CLEAN, "utf-8")
    (tmp_path / "fewer.csv").write_text("\n".join(CLEAN.splitlines()[:-2]), "utf-8")
    run, fewer = Run({"data": {"file": str(tmp_path / "all.csv")}}), {"data.file": str(tmp_path / "fewer.csv")}
    assert run.restarted({"seed": 1}).dataset.source is run.dataset.source
    assert run.restarted({"data.name": "moons"}).dataset.source.generated
    assert len(run.restarted(fewer | {"data.digest": None}).dataset.source.inputs) == 22
    with pytest.raises(InputError, match="not the data that the run was made on"):
        run.restarted(fewer)
