"""New rows are read by what each column meant in training, whatever else is beside them."""

import csv
import gzip
import io
from datetime import date, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nablab_engine import InputError, Run, load, save
from nablab_engine.data.tables.new_rows import read_rows, rows_in_file
from nablab_engine.data.tables.schema import schema_of
from tests.engine.tables import CLEAN, HEADER, ROWS, as_text, book, read

SIZES = [30 + 7 * row % 160 for row in range(40)]


def day(*parts):
    return (date(*parts) - date(1970, 1, 1)).days


def table_of(cells):
    return [["it", "y"], *([cell, row % 7 + 0.5] for row, cell in enumerate(cells))]


def schema_for(cells):
    return schema_of(read(as_text(table_of(cells), "\t"), target="y").source)


TRAINED = {
    "m²": [f"{size} m²" for size in SIZES],
    "bare": SIZES,
    "small": [size / 200 for size in SIZES],
    "percent": [f"{size // 4}%" for size in SIZES],
    "dollars": [f"${size * 10}K" if size < 100 else f"${size / 100}M" for size in SIZES],
    "kelvin": [f"{size + 200}K" for size in SIZES],
    "years": [f"{size % 5 + 1} year{'s' * (size % 5 > 0)}" for size in SIZES],
    "German": [f"{size}.{size:03},5" for size in SIZES],
    "month first": [f"{size % 12 + 1}/{size % 28 + 1}/2023" for size in SIZES],
    "ISO": [f"2023-{size % 12 + 1:02}-{size % 28 + 1:02}" for size in SIZES],
    "dotted times": [f"{size % 24:02}.00.00" for size in SIZES],
    "durations": [f"{size}:30:00" for size in SIZES],
    "regions": ["EU", "NA", "APAC"] * 5,
    "sexes": ["female", "male", "NA"] * 5,
    "codes": ["007", "1.5", "x"] * 5,
}
READ_AS = [
    ("m²", ["200", "50", "200 m²", "9m2"], [200, 50, 200, 9]),
    ("bare", ["200", "50 kg", "2,5"], [200, 50, 2.5]),
    ("bare", ["43%"], [43]),
    ("small", ["43%", "0.5"], [0.43, 0.5]),
    ("small", ["1,234"], [1.234]),
    ("percent", ["10%", "40", "0.5%", "5 percent"], [10, 40, 0.5, 5]),
    ("dollars", ["$950K", "1.2M", "$75,000", "80000", "2m USD"], [950e3, 1.2e6, 75e3, 8e4, 2e6]),
    ("kelvin", ["300K", "300 K", "300"], [300] * 3),
    ("years", ["1 year", "9 years", "3 yrs", "4"], [1, 9, 3, 4]),
    ("German", ["45.000"], [45_000]),
    (
        "month first",
        ["12/1/2023", "1/12/2023", "2023-03-04"],
        [day(2023, 12, 1), day(2023, 1, 12), day(2023, 3, 4)],
    ),
    ("ISO", ["31/01/2024", "4 Mar 2023"], [day(2024, 1, 31), day(2023, 3, 4)]),
    ("ISO", ["01.02.2024"], [day(2024, 2, 1)]),
    ("ISO", ["01/31/2024"], [day(2024, 1, 31)]),
    ("dotted times", ["06.03.04", "18:00"], [(6 + 3 / 60 + 4 / 3600) / 24, 0.75]),
    ("durations", ["2:30:00", "1 day, 2:00:00", "1.5 hours"], [2.5, 26, 1.5]),
    ("regions", ["NA", "eu", ""], [2, 1, np.nan]),
    ("sexes", ["NA", "Male"], [np.nan, 1]),
    ("codes", ["7", "1,5", "y"], [0, 1, 3]),
]


@pytest.mark.parametrize(("trained", "cells", "values"), READ_AS)
def test_a_cell_means_what_it_did_in_training_alone_or_among_others(trained, cells, values):
    schema = schema_for(TRAINED[trained])
    for some in [range(len(cells)), *([at] for at in range(len(cells)))]:
        rows, expected = [[cells[at]] for at in some], [values[at] for at in some]
        assert_allclose(read_rows(rows, schema)[:, 0], expected)
        for separator in "\t;":
            in_file, _ = rows_in_file(
                as_text([["note", "it"], *(["a", *row] for row in rows)], separator).encode(), schema
            )
            assert not in_file.faults
            assert_allclose(in_file.values[:, 0], expected)


@pytest.mark.parametrize(
    ("trained", "cells", "cause"),
    [
        ("m²", ["9", "1582 ft²"], "row 2: it should be a number in m²; got '1582 ft²'"),
        ("m²", ["0 ft²"], "row 1: it should be a number in m²"),
        ("bare", ["dear", 5, "1O"], "row 1: it should be a number; got 'dear'. There is also a fault in row 3"),
        ("bare", ["2 kg", "300 g"], "row 1"),
        ("bare", [np.inf], "within ±1e\\+30"),
        ("percent", [0.4], "a percentage, as 12% or 12"),
        ("dollars", ["€950K"], r"a number in \$"),
        ("years", ["6 months"], "a number in year"),
        ("month first", ["25/12/2023", "01/02/2023"], "month first, as in training.*also a fault in row 2"),
        ("ISO", ["01/02/2024"], "nothing shows whether the day comes first"),
        ("ISO", ["18:00"], "should be a date"),
        ("dotted times", ["2024-01-31"], "should be a time"),
    ],
)
def test_a_cell_that_cannot_mean_that_is_refused_by_row(trained, cells, cause):
    with pytest.raises(InputError, match=cause):
        read_rows([[cell] for cell in cells], schema_for(TRAINED[trained]))


@pytest.mark.parametrize(
    ("trained", "cell", "words"),
    [
        ("bare", "50 kg", "it in row 1 is in kg, which training did not name"),
        ("small", "1,234", "“1,234” is read as 1.234"),
        ("bare", "50000", "over ten times as large"),
        ("sexes", "other", "never seen in training"),
    ],
)
def test_an_assumption_is_said_by_row(trained, cell, words):
    read_rows([[cell]], schema_for(TRAINED[trained]), (notes := []).append)
    assert words in " ".join(notes)


def test_a_workbook_s_percentages_are_the_same_as_typed_ones():
    shown = book(table_of([size / 100 for size in SIZES]), formats={1: "0.0%"})
    from_workbook, from_text = schema_of(read(shown, target="y").source), schema_for([f"{size}%" for size in SIZES])
    assert_allclose(read_rows([["10%"], [0.4]], from_workbook)[:, 0], [0.1, 0.4])
    assert_allclose(rows_in_file(shown, from_text)[0].values[:, 0], SIZES)
    assert_allclose(rows_in_file(shown, from_workbook)[0].values[:, 0], np.divide(SIZES, 100))
    with pytest.raises(InputError, match=r"as 12% or 0\.12"):
        read_rows([[40]], from_workbook)


def test_a_workbook_s_durations_are_hours():
    source = read(book(table_of([timedelta(hours=size / 4) for size in SIZES])), target="y").source
    assert_allclose(source.inputs[:, 0], np.divide(SIZES, 4))
    assert_allclose(read_rows([["100:15:00"], [timedelta(minutes=30)]], schema_of(source))[:, 0], [100.25, 0.5])
    times = read(book(table_of([timedelta(minutes=size) for size in SIZES])), target="it").source
    assert (times.task, times.targets[0]) == ("regression", 0.5)


HOMES = schema_of(read(CLEAN).source)
ONE_HOME = [[2, 12.5, 3]]


@pytest.mark.parametrize(
    "content",
    [
        "rooms;PRICE;city\n3;12,5;Zürich\n",
        "city,price,rooms,sold\nZürich,12.5,3\n",
        "city,sold,price,rooms\nZürich,12.5,3\n",
        "city,price,rooms,sold,agent\nZürich,12.5,3\n",
        "Homes for sale\n\ncity,price,rooms\n,EUR,(n)\nZürich,12.5,3\nTotal,12.5,3\n",
        "# city price rooms\nZürich 12.5 3\n",
        "city,price,rooms\n1,Zürich,12.5,3\n",
        "Zürich,12.5,3\n",
        "Zürich\t12.5\t3\tyes\n",
        "city,price,rooms\nZürich,12.5,3\n".encode("cp1252"),
        "city\tprice\trooms\nZürich\t12.5\t3\n".encode("utf-16"),
        gzip.compress("city,price,rooms\nZürich,12.5,3\n".encode(), mtime=0),
    ],
)
def test_only_the_container_belongs_to_the_new_file(content):
    rows, _ = rows_in_file(content.encode() if isinstance(content, str) else content, HOMES)
    assert_array_equal(rows.values, ONE_HOME)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("town,cost,beds\nZürich,12.5,3\n", "lack city, price, rooms; they have town, cost, beds"),
        ("city,price\nZürich,12.5\n", "lack rooms"),
        ("12.5,3\n7.5,2\n", "should have the cells city, price, rooms"),
        ("city,price,rooms\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_file_without_the_columns_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        rows_in_file(content.encode(), HOMES)


@pytest.mark.parametrize(
    ("text", "values"), [("it\n300 m²\n20 m²\n", [300, 20]), ("it\n2,5\n", [2.5]), ("300 m²\n", [300])]
)
def test_a_file_of_one_column_is_not_cut_up(text, values):
    assert rows_in_file(text.encode(), schema_for(TRAINED["m²"]))[0].values[:, 0].tolist() == values


def test_a_heading_in_another_currency_is_another_column():
    schema = schema_of(read(CLEAN.replace("price", "price ($)")).source)
    assert_array_equal(read_rows([{"city": "Zürich", "Price": 12.5, "rooms": 3}], schema), ONE_HOME)
    with pytest.raises(InputError, match=r"have price \(€\), and training had price \(\$\)"):
        read_rows([{"city": "Zürich", "price (€)": 12.5, "rooms": 3}], schema)


def test_a_last_row_whose_label_is_average_is_no_row_of_totals():
    rows, _ = rows_in_file(b"it\nGood\nAverage\n", schema_for(["Good", "Average", "Poor"] * 5))
    assert rows.values[:, 0].tolist() == [1, 0]


def test_unnamed_columns_are_found_with_or_without_the_target():
    schema = schema_of(read(as_text([row[::-1] for row in ROWS]), target=0).source)
    for text in ("3,12.5,Zürich\n", "yes,3,12.5,Zürich\n", ",3,12.5,Zürich\n", "1,2,3\n3,12.5,Zürich\n"):
        assert rows_in_file(text.encode(), schema)[0].values.tolist() == [[3, 12.5, 2]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1251"])
def test_a_named_encoding_is_not_forced_on_a_new_file(encoding):
    schema = schema_of(read(CLEAN.replace("Zürich", "Тверь").encode("cp1251"), encoding="windows-1251").source)
    rows, _ = rows_in_file("city,price,rooms\nТверь,12.5,3\n".encode(encoding), schema)
    assert_array_equal(rows.values, ONE_HOME)


@pytest.mark.parametrize(("active", "count", "name"), [(0, 24, "all"), (1, 1, "new"), (2, 24, "all")])
def test_the_active_sheet_is_predicted_and_named_if_it_has_the_columns(active, count, name):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in {"all": [HEADER, *ROWS], "new": [HEADER, ROWS[0]], "about": [["Homes"]]}.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.active = active
    workbook.save(content := io.BytesIO())
    rows, _ = rows_in_file(content.getvalue(), HOMES)
    assert (len(rows.values), f"those of “{name}”" in rows.notes[0]) == (count, True)


@pytest.fixture
def homes(tmp_path):
    (path := tmp_path / "homes.csv").write_text(CLEAN, "utf-8")
    return Run({"data": {"file": str(path)}}).advance(20)


def test_a_data_frame_is_matched_by_name(homes):
    frame, expected = pd.DataFrame(ROWS, columns=HEADER), homes.predict([row[:3] for row in ROWS])
    for rows in (frame, frame[HEADER[::-1]], frame.convert_dtypes(), frame.to_dict("list"), frame.to_records()):
        assert_array_equal(homes.predict(rows), expected)
    assert_array_equal(homes.predict(pd.DataFrame([row[:3] for row in ROWS])), expected)
    with pytest.raises(InputError, match="lack rooms"):
        homes.predict(frame.rename(columns={"rooms": "beds"}))


def test_a_run_on_a_data_frame_keeps_its_names():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["y", "b"])
    run = Run({}, (frame, frame["y"] * 2)).advance(5)
    assert run.dataset.source.columns == ["y", "b"]
    assert_array_equal(run.predict(frame[["b", "y"]]), run.predict(frame.to_numpy()))


def test_predictions_are_written_beside_the_rows_and_text_stays_text(homes, tmp_path):
    (path := tmp_path / "new.csv").write_text(
        "@note,city,price,rooms\n=1+1,Oslo,-5.5,2\n-2+A1,Rome,,3\nshort\nx,Oslo,dear,1\n"
    )
    result = homes.predict_file(path)
    header, *rows = csv.reader(io.StringIO(result.csv))
    assert header == [
        "'@note",
        *HEADER[:3],
        "predicted sold",
        "chance of no",
        "chance of yes",
        "not predicted because",
    ]
    assert [row[:3] for row in rows] == [["'=1+1", "Oslo", "-5.5"], ["'-2+A1", "Rome", ""], ["x", "Oslo", "dear"]]
    chances = homes.predict([["Oslo", -5.5, 2], ["Rome", None, 3]])
    assert_allclose(
        [[float(cell) for cell in row[5:7]] for row in rows[:2]], np.c_[1 - chances, chances], atol=1e-6
    )
    assert [row[4] for row in rows[:2]] == ["yes" if chance > 0.5 else "no" for chance in chances]
    assert rows[2][4:] == ["", "", "", "price should be a number; got 'dear'"]
    assert result.summary(20) == "Predicted 2 of 3 rows with the weights at step 20."
    for words in ("No prediction for line 5", "Skipped line 4", "city in line 3", "price is missing in line 3"):
        assert words in " ".join(result.notes)
    with pytest.raises(InputError, match="line 4 has 1 cell"):
        homes.predict(path)


def test_the_meanings_are_saved_with_the_run(tmp_path):
    (path := tmp_path / "areas.csv").write_text(as_text(table_of(TRAINED["m²"])), "utf-8")
    save(Run({"data": {"file": str(path)}}), tmp_path / "run.nablab")
    with pytest.raises(InputError, match="in m²"):
        load(tmp_path / "run.nablab").predict([["5 ft²"]])


@pytest.mark.parametrize("target", ["sold", "price"])
def test_a_diverged_run_predicts_nothing(homes, tmp_path, target):
    run = homes.restarted({"data.target": target, "data.task": None, "train.optimizer": "sgd", "train.lr": 1e6})
    assert run.change({"train.l2": 1}).advance(100).status == "diverged"
    with pytest.raises(InputError, match="diverged at step"):
        run.predict(tmp_path / "homes.csv")
    with pytest.raises(InputError, match="diverged at step"):
        run.predict_file(tmp_path / "homes.csv")


def test_a_target_with_a_large_offset_keeps_its_spread(tmp_path):
    x = np.linspace(-2, 2, 200)
    run = Run({"model": {"hidden": []}, "train": {"lr": 0.05}}, (x, 1.7e9 + 20 * x)).advance(400)
    assert_allclose(run.predict([[-1], [0], [1]]) - 1.7e9, [-20, 0, 20], atol=0.1)
    (path := tmp_path / "new.csv").write_text("-1\n0.025\n")
    written = [float(line.split(",")[1]) for line in run.predict_file(path).csv.splitlines()[1:]]
    assert_allclose(np.subtract(written, 1.7e9), [-20, 0.5], atol=0.1)
