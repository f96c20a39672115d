"""One table in two forms: trained on one and predicted on the other, it gives the same numbers everywhere."""

import csv
import io
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nablab_engine import Run
from tests.engine.exports import exported
from tests.engine.tables import book

RANDOM = np.random.default_rng(0)
COUNT = 40
COLUMNS = {
    "area": RANDOM.uniform(20, 200, COUNT).round(1).tolist(),
    "cost": (RANDOM.integers(2, 900, COUNT) * 1000).tolist(),
    "ratio": RANDOM.uniform(1, 9, COUNT).round(3).tolist(),  # such as 1,234, which could be thousands
    "share": RANDOM.integers(2, 90, COUNT).tolist(),
    "größe": RANDOM.choice(["groß", "klein", "très petit"], COUNT).tolist(),
    "region": RANDOM.choice(["EU", "NA", "APAC"], COUNT).tolist(),
    "day": [date(2023, 1, 1) + timedelta(int(days)) for days in RANDOM.integers(0, 365, COUNT)],
    "price": RANDOM.normal(500, 100, COUNT).round(2).tolist(),
}
INPUTS = list(COLUMNS)[:-1]
MARKS = {"area": "{} m²", "cost": "${}", "share": "{}%"}


@dataclass(frozen=True)
class Form:
    separator: str | None  # none for a workbook
    decimal: str
    encoding: str
    order: list[str]
    marked: set[int]  # the rows whose cells name their units

    def cell(self, name, row, dates):
        value = COLUMNS[name][row]
        if isinstance(value, date):
            return value.strftime(dates) if dates else value
        is_marked = name in MARKS and row in self.marked
        if isinstance(value, str) or not (self.separator or is_marked):
            return value
        text = f"{value // 1000}K" if name == "cost" and is_marked else str(value).replace(".", self.decimal)
        return MARKS[name].format(text) if is_marked else text

    def write(self, path, rows, dates, names=COLUMNS):
        order = [name for name in self.order if name in names]
        table = [order, *([self.cell(name, row, dates) for name in order] for row in rows)]
        if self.separator is None:
            path.write_bytes(book(table))
        else:
            csv.writer(text := io.StringIO(), delimiter=self.separator).writerows(table)
            path.write_bytes(text.getvalue().encode(self.encoding))
        return [dict(zip(order, row, strict=True)) for row in table[1:]]


FORMS = st.builds(
    Form,
    st.sampled_from([",", ";", "\t", "|", None]),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.permutations(list(COLUMNS)),
    st.sets(st.integers(0, COUNT - 1)) | st.just(set(range(COUNT))),
)
PAIRS = {
    "trained": FORMS,
    "new": FORMS,
    "rows": st.lists(st.integers(0, COUNT - 1), min_size=1, max_size=1)
    | st.lists(st.integers(0, COUNT - 1), min_size=2),
    "dates": st.sampled_from([None, "%m/%d/%Y", "%d.%m.%Y"]),
    "with_target": st.booleans(),
}
SEEDED = settings(
    deadline=None, derandomize=True, database=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
)


def pair(folder, trained, new, rows, dates, with_target):
    """A run on one form, the other form as a file and as dicts, and the predictions that those rows should get."""
    trained.write(folder / "trained", range(COUNT), dates)
    run = Run({"data": {"file": str(folder / "trained"), "target": "price"}, "model": {"hidden": [6]}}).advance(5)
    source = run.dataset.source
    assert sorted(source.columns) == sorted(INPUTS)
    for name in ("area", "cost", "ratio", "share"):
        assert_allclose(source.inputs[:, source.columns.index(name)], COLUMNS[name])
    expected = run.evaluator.predict(run.dataset.encoder.encode(source.inputs))
    assert np.ptp(expected) > 10
    return (
        run,
        folder / "new",
        new.write(folder / "new", rows, dates, COLUMNS if with_target else INPUTS),
        expected[rows],
    )


@settings(SEEDED, max_examples=150)
@given(**PAIRS)
def test_nablab_gives_the_same_numbers(tmp_path, trained, new, rows, dates, with_target):
    run, path, dicts, expected = pair(tmp_path, trained, new, rows, dates, with_target)
    assert_allclose(run.predict(path), expected, atol=1e-3)
    assert_allclose(run.predict(dicts), expected, atol=1e-3)
    written = csv.DictReader(io.StringIO(run.predict_file(path).csv), delimiter=new.separator or ",")
    assert_allclose([float(row["predicted price"].replace(",", ".")) for row in written], expected, atol=1e-3)


@settings(SEEDED, max_examples=12)
@given(**PAIRS)
def test_both_exported_scripts_give_them_too(tmp_path_factory, monkeypatch, trained, new, rows, dates, with_target):
    folder = tmp_path_factory.mktemp("export")
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.setenv("KERAS_HOME", str(folder))
    for peer in ("jax", "keras", "torch"):
        pytest.importorskip(peer)
    run, path, dicts, expected = pair(folder, trained, new, rows, dates, with_target)
    with exported(run, folder) as imported:
        for script in map(imported, ("keras_model", "torch_model")):
            model = script.load_model()
            assert_allclose(script.predict(model, path), expected, atol=1e-3)
            assert_allclose(script.predict(model, dicts), expected, atol=1e-3)
        with pytest.raises(ValueError, match="row 1: area should be a number"):
            script.predict(model, [dicts[0] | {"area": "large"}])
