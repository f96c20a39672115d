"""Tables as people save them give the same source as a clean one, or a message that names the cause."""

import bz2
import csv
import gzip
import io
import lzma
import struct
from contextlib import suppress
from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from nablab_engine import InputError, Run, limits
from nablab_engine.data.loading import read_file
from nablab_engine.data.report import report_on
from nablab_engine.recipe import Data
from tests.engine.published_tables import COUNT, PUBLISHED
from tests.engine.tables import CLEAN, HEADER, ROWS, as_text, placed, read, workbook, zipped

LINES = CLEAN.splitlines(keepends=True)
QUICK = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def with_prices(spell, separator=";"):
    return as_text([HEADER, *([city, spell(price), *rest] for city, price, *rest in ROWS)], separator)


def german(price):
    return f"{price:,}".translate(str.maketrans(".,", ",."))


def inserted(at, line):
    return "".join([*LINES[:at], line, *LINES[at:]])


SAVED = {
    "clean": CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r").rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "bars": CLEAN.replace(",", " | "),
    "bars, from Windows": CLEAN.replace(",", "|").encode("cp1252"),
    "aligned": "".join("".join(f"{cell!s:>12}" for cell in row) + " \n" for row in [HEADER, *ROWS]),
    "NumPy's header": "# " + CLEAN.replace(",", " "),
    "quoted, with spaces": as_text([[f'"{cell}" ' for cell in row] for row in [HEADER, *ROWS]], ", "),
    "empty last columns": CLEAN.replace("\n", ",,\n") + ",,,,,\n" * 40,
    "a separator after each row": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "row names": LINES[0] + "".join(f"{row},{line}" for row, line in enumerate(LINES[1:], 1)),
    "index": "," + LINES[0] + "".join(f"{row},{line}" for row, line in enumerate(LINES[1:])),
    "title": "Sales, by city,,\nExported,2024-03-01,,\n\n" + CLEAN,
    "group names": "place,home,home,result\n" + CLEAN,
    "units": inserted(1, ",EUR,(n),\n"),
    "dashes for units": inserted(1, ",-,-,\n"),
    "header again": inserted(9, "\n" + LINES[0]),
    "totals": CLEAN + "Total,268716,72,\nAverage,11196.5,3,no\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "spellings": CLEAN.replace("yes", " YES.", 2).replace("Zürich", "zu\u0308rich ", 1),
    "decimal commas": with_prices(lambda price: str(price).replace(".", ",")),
    "thousands points": with_prices(german),
    "thousands spaces": with_prices(lambda price: german(price).replace(".", "\u202f")),
    "thousands commas": with_prices(lambda price: f'"{price:,}"', ","),
    "minus signs": with_prices(lambda price: str(price).replace("-", "−")),
    "accounts": with_prices(lambda price: f"${price:,}" if price > 0 else f"(${-price:,})"),
    "unit beside": with_prices(lambda price: f"{price} EUR"),
    "a mark on some cells": with_prices(lambda price: f"${price:,}" if price > 10_000 else price),
    "a unit on some cells": with_prices(lambda price: f"{price} euros" if price < 2000 else price),
    "K on some cells": with_prices(lambda price: f"{price / 1000}K" if price > 1000 else price),
    "some runs of tabs": CLEAN.replace(",", "\t").replace("Oslo\t", "Oslo\t\t"),
    "runs of tabs in all": LINES[0].replace(",", "\t") + "".join(LINES[1:]).replace(",", "\t\t"),
    "Orange's three header lines": inserted(1, "discrete,continuous,continuous,discrete\n,,,class\n"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"homes/homes.csv": CLEAN, "homes/README.txt": CLEAN * 2, "__MACOSX/._homes.csv": "?"}),
    "zip of several": zipped({"test.csv": LINES[0] + CLEAN * 2, "train.csv": CLEAN}),
    "zipped workbook": zipped({"homes.xlsx": workbook(homes=placed([HEADER, *ROWS]))}),
    "workbook": workbook(notes=placed([["About"]]), homes=placed([["Sales"], [], HEADER, *ROWS], 2, "BCDE")),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_source(form):
    source = read(SAVED[form]).source
    assert (source.columns, source.target, source.classes) == (HEADER[:3], "sold", ["no", "yes"])
    assert source.categories == {"city": ["Lima", "Oslo", "Zürich"]}
    assert_array_equal(source.inputs.round(9), [[(row + 1) % 3, *cells[1:3]] for row, cells in enumerate(ROWS)])
    assert_array_equal(source.targets, np.arange(24) % 2)


@pytest.mark.parametrize("form", SAVED)
def test_the_recorded_guesses_read_the_file_the_same_way_again(form):
    first = read(SAVED[form]).source
    again = read(SAVED[form], **first.resolved).source
    assert again.parts()[1] == first.parts()[1]
    assert_array_equal(again.inputs, first.inputs)


@pytest.mark.parametrize("name", PUBLISHED)
def test_tables_as_they_are_published_give_their_counts_and_train(name, tmp_path):
    expected = PUBLISHED[name]
    (path := tmp_path / "upload").write_bytes(expected.content)
    report = report_on(read_file(path, Data(target=expected.target)))
    task = {0: "regression", 2: "binary", 3: "multiclass"}[len(expected.classes or ())]
    assert (report["rows"], report["task"], report["classes"]) == (COUNT, task, expected.classes)
    assert {each["name"]: each["missing"] for each in report["columns"] if each["missing"]} == expected.missing
    assert tuple(each["name"] for each in report["columns"] if each["kind"] == "ignored") == expected.ignored
    run = Run({"data": {"file": str(path)}})
    before = run.measure().train.loss
    assert run.advance(200).measure().train.loss < 0.8 * before
    assert run.settings.data.target == expected.target or not expected.is_target_clear


def test_every_skipped_row_has_its_line_and_reason():
    lines = [
        "Homes\n",
        *LINES[:4],
        '"Os\nlo",1,2,no\n',
        "\n",
        "Lima,3\n",
        "Lima,1,2,\n",
        "Lima,1,2,no,5\n",
        *LINES[4:],
    ]
    assert read("".join(lines) + "\n\n").skipped == [
        (1, "above the table"),
        (8, "an empty row"),
        (9, "2 cells where the table has 4"),
        (10, "no sold"),
        (11, "5 cells where the table has 4"),
    ]


def test_a_workbook_counts_lines_as_the_sheet_does_and_any_sheet_can_be_chosen():
    content = workbook(small=placed([HEADER, *ROWS[:8]]), large=placed([HEADER, ["Oslo", 1, 2], *ROWS], 5))
    assert (read(content).skipped[-1], read(content).sheets) == ((6, "no sold"), ["small", "large"])
    assert len(read(content, sheet="small").source.targets) == 8


def test_a_number_in_a_workbook_is_not_taken_for_thousands():
    rows = [["a", "b", "y"], *([f"{row},5", 1.125 + row, row % 2] for row in range(9))]
    assert read(workbook(sheet=placed(rows))).source.inputs[0].tolist() == [0.5, 1.125]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (as_text(ROWS), ["0", "1", "2", "3"]),
        ("red,small,yes\nblue,big,no\n" * 5, ["0", "1", "2"]),
        ("colour,size,ok\n" + "red,small,yes\nblue,big,no\n" * 5, ["colour", "size", "ok"]),
        ("0,1,2\n" + "0.5,7,1\n0.25,3,0\n" * 5, ["0", "1", "2"]),
        ("land,2020,2021,2022\n" + "a,5,7,1.5\nb,2,3,0.5\n" * 5, ["land", "2020", "2021", "2022"]),
        ("a,a,\n" + "0.5,7,1\n0.25,3,0\n" * 5, ["a", "a (1)", "2"]),
    ],
)
def test_the_header_is_found_or_found_absent(text, names):
    table = read(text)
    assert [column["name"] for column in table.columns] == names
    assert len(table.source.targets) in (10, len(ROWS))


def column_of(cells, **settings):
    """How a column with these cells is read, beside two plain ones."""
    rows = [["it", "x", "y"], *([cell, row % 3 + 0.5, row % 2] for row, cell in enumerate(cells))]
    table = read(as_text(rows, "\t"), **settings)
    return table.columns[0], table.source.inputs[:, 0], " ".join(table.source.notes)


@pytest.mark.parametrize(
    ("cells", "kind", "reason"),
    [
        (range(1, 31), "ignored", "a row number"),
        ([7] * 30, "ignored", "constant"),
        (["NA"] * 30, "ignored", "empty"),
        ([f"note {row}" for row in range(30)], "ignored", "free text or ids"),
        (["0", "1", "2", "3+"] * 8, "category", None),
        (["1", "2", "1a", "2a"] * 8, "category", None),
        (["4K", "8K", "1080p", "720p"] * 8, "category", None),
        (["1 year", "2 years", "5 years"] * 8, "number", None),
        (["+", "-"] * 15, "category", None),
        (["1_1", "1_2"] * 15, "category", None),
        (range(1990, 2020), "number", None),
    ],
)
def test_kinds_are_guessed(cells, kind, reason):
    column, _, notes = column_of(cells)
    assert (column["kind"], column["reason"]) == (kind, reason)
    assert (f"Left out: it ({reason})" in notes) == (kind == "ignored")


def test_a_guess_can_be_corrected():
    assert column_of(range(1, 31), kinds={"it": "number"})[1].tolist() == list(range(1, 31))
    assert column_of([10, 9] * 5, kinds={"IT": "category"})[1].tolist() == [1, 0] * 5
    assert read(CLEAN, target=2, task="regression").source.targets.tolist() == [row[2] for row in ROWS]
    assert len(read(as_text(ROWS), header=True).source.targets) == len(ROWS) - 1
    russian = CLEAN.replace("Zürich", "Тверь").encode("cp1251")
    assert "Тверь" in read(russian, encoding="cp1251").source.categories["city"]


def test_a_cell_that_is_not_a_number_is_missing_and_named():
    column, values, notes = column_of([*(f"{row}.5 kg" for row in range(20)), "300 g", "?", "inf"])
    assert column["missing"] == 3
    assert values[:2].tolist() == [0.5, 1.5]
    assert (
        "“300 g” in line 22 counts as missing, since it is not a number like the rest, and likewise line 24"
        in notes
    )


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$950K", "$1.2M", "$75"], [950e3, 1.2e6, 75]),
        (["950 k", "1.2 m", "3bn"], [950e3, 1.2e6, 3e9]),
        (["€1,5 million", "2,5 Mio €", "7,5"], [1.5e6, 2.5e6, 7.5]),
        (["5m", "7 m", "9"], [5, 7, 9]),
        (["300K", "310K"], [300, 310]),
        (["1 inch", "2 inches", "3"], [1, 2, 3]),
        (["1 child", "2 children"], [1, 2]),
        (["1 story", "2 stories"], [1, 2]),
        (["1 Stunde", "2 Stunden"], [1, 2]),
        (["1 person", "2 people"], [1, 2]),
        (["30 sq ft", "37 sq. ft."], [30, 37]),
        (["USD 37", "$5", "7"], [37, 5, 7]),
        (["Rs. 1.5", "Rs 20"], [1.5, 20]),
        (["$37B", "$0.3T"], [37e9, 3e11]),
        (["43%", "0.2", "0.5"], [0.43, 0.2, 0.5]),
        (["43%", "20", "0.5"], [43, 20, 0.5]),
        (["26:30:00", "2:00:00"], [26.5, 2]),
    ],
)
def test_plurals_multipliers_and_marks_on_some_cells(cells, values):
    assert_allclose(column_of(cells * 4)[1], values * 4)


def test_na_is_a_label_among_codes_and_can_be_set_either_way():
    regions, sexes = ["EU", "NA", "APAC"] * 4, ["female", "NA", "male"] * 4
    assert [column_of(cells)[0]["missing"] for cells in (regions, sexes, ["YES", "NA", "NO"] * 4)] == [0, 4, 4]
    assert "“NA” is taken as a label" in column_of(regions)[2]
    assert "“NA” counts as missing" in column_of(sexes)[2]
    assert column_of(regions, na_is_label={"it": False})[0]["missing"] == 4
    assert column_of(sexes, na_is_label={"it": True})[0]["missing"] == 0


def test_na_in_the_only_input_is_not_skipped_without_a_word():
    table = read("region,y\n" + "Europe,a\nNA,b\nAsia,b\n" * 4)
    assert (table.skipped, table.columns[0]["na_is_label"]) == ([], False)


def test_any_table_in_a_zip_can_be_chosen():
    table = read(SAVED["zip of several"], sheet="test.csv")
    assert (len(table.source.targets), table.sheets) == (48, ["test.csv", "train.csv"])


def test_a_stray_word_among_numbered_classes_skips_its_row():
    table = read("x,y\n" + "1.5,0\n2.5,1\n" * 5 + "3.5,oops\n")
    assert (table.source.classes, table.skipped) == (["0", "1"], [(12, "an unreadable y: “oops”")])


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]
)
def test_dates_are_days_since_1970(form):
    days = [date(2024, 1 + row % 12, 1 + row) for row in range(20)]
    column, values, notes = column_of([day.strftime(form) for day in days])
    assert (column["kind"], notes) == ("date", "")
    assert values.tolist() == [(day - date(1970, 1, 1)).days for day in days]


def test_times_of_day_and_zones():
    cells = ["1970-01-02T06:00:00Z", "1970-01-02 6:00 PM", "1970-01-02T09:00:00.0+03:00", "1970-01-02"]
    assert_allclose(column_of(cells)[1], [1.25, 1.75, 1.25, 1])
    assert_allclose(column_of(["18.00.00", "06.00.00"] * 2)[1], [0.75, 0.25] * 2)


def test_what_could_be_read_two_ways_is_said_and_can_be_set():
    dates, amounts = ["01/02/1970", "01/03/1970"] * 3, ["1,234", "2,500"] * 3
    assert "“01/02/1970” is read as 1970-02-01" in column_of(dates)[2]
    assert column_of(dates, day_first=False)[1][0] == 1
    assert "“1,234” is read as 1234" in column_of(amounts)[2]
    assert column_of(amounts, decimal=",")[1][0] == 1.234


@pytest.mark.parametrize(
    ("content", "settings", "cause"),
    [
        ("", {}, "empty"),
        (LINES[0], {}, "no rows"),
        ("a\n1\n2\n", {}, "one column"),
        ("a,b\n" + "1,5,2,5\n2,5,3,25\n" * 3, {}, "line 1 names 2 columns, but the rows below have 4"),
        (inserted(3, 'Oslo,1,2,"no\n'), {}, "line 4: a quotation mark"),
        (bytes(range(256)), {}, "not text"),
        ("город,цена\nТверь,5\nМосква,7\n".encode("cp1251"), {}, "set data.encoding"),
        (b"%PDF-1.7", {}, "a PDF"),
        (b"PAR1\x15\x04", {}, "a Parquet file"),
        (zipped({"homes.parquet": b"PAR1\x15\x04"}), {}, "a Parquet file"),
        (b"\0\0\0\x18ftypheic\0\0\0\0", {}, "a HEIC picture"),
        (inserted(3, f"{'a' * 200_000},1,2,no\n"), {}, "line 4 has a cell that is too long"),
        (inserted(3, f"{'a' * 2_000_000},1,2,no\n"), {}, "line 4 is too long: a cell may have"),
        (SAVED["gzip"][:-20], {}, "damaged or cut off"),
        (gzip.compress(bytes(limits.TABLE_BYTES + 1), 1), {}, "the limit is 100 MB"),
        (b"PK\x03\x04 and no more", {}, "damaged"),
        (CLEAN, {"encoding": "ascii"}, "not in ascii"),
        (CLEAN, {"encoding": "zlib"}, "data.encoding: unknown"),
        (CLEAN, {"target": "prize"}, "no column 'prize'; there are city, price"),
        (CLEAN, {"target": "city", "task": "binary"}, "city has 3"),
        (CLEAN, {"target": "city", "task": "regression"}, "city holds no numbers"),
        (CLEAN, {"kinds": {"city": "date"}}, "no cell of city is a date"),
        (CLEAN, {"time": "city"}, "neither dates nor numbers"),
        (CLEAN, {"kinds": dict.fromkeys(HEADER[:3], "ignored")}, "no column is left"),
        (SAVED["workbook"], {"sheet": "other"}, "there are notes, homes"),
        ("1," * limits.TABLE_COLUMNS + "1\n", {}, "2,000 columns"),
        ("1,2\n" * (3 * limits.TABLE_ROWS + 1), {}, "1,000,000 rows"),
        (workbook(far={1: {"A": 1}, 1_000_000: {"XFD": 2}}), {}, "spans 1,000,000 rows and 16,384 columns"),
    ],
    ids=lambda value: value[:25] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, settings, cause):
    with pytest.raises(InputError, match=cause):
        read(content, **settings)


@pytest.mark.parametrize(("size", "cause"), [(100, "damaged"), (2_000_000_000, "the limit is 500 MB")])
def test_a_workbook_that_declares_a_false_or_huge_size_is_refused(size, cause):
    content = bytearray(SAVED["workbook"])
    struct.pack_into("<I", content, content.rfind(b"PK\x01\x02") + 24, size)
    with pytest.raises(InputError, match=cause):
        read(bytes(content))


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (path := tmp_path / "large.csv").open("wb") as file:
        file.truncate(limits.TABLE_BYTES + 1)
    with pytest.raises(InputError, match="limited to 100 MB"):
        read_file(path, Data())


@QUICK
@given(
    st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 2), min_size=4, max_size=20),
    st.sampled_from(",;\t| "),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(".,"),
)
def test_numbers_survive_any_dialect(rows, separator, quoting, mark):
    rows = [(0.5, -0.25), (1.75, 2.5), *rows]
    writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerow(["a", "b", "label"])
    writer.writerows([*(repr(x).replace(".", mark) for x in row), "pq"[at % 2]] for at, row in enumerate(rows))
    assert_array_equal(read(text.getvalue(), target="label").source.inputs, rows)


PIECES = [*',;\t \n\n\r"#-.:\0', "1", "2", "0.5", "1e999", "a", "NA", "Total", "1/2/2024", "9:99", "²", "é"]


@QUICK
@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(LINES), max_size=60).map("".join) | st.binary())
def test_any_bytes_train_or_are_refused(content):
    with suppress(InputError):
        run = Run({}, read(content).source)
        assert np.isfinite(run.dataset.train.x).all()
