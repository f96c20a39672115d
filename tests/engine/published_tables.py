"""Made-up tables, each with the quirks that come together in some much-used published one."""

from dataclasses import dataclass, field

import numpy as np

from tests.engine.tables import as_text, placed, workbook

COUNT = 120
# Every target follows from `a`, and the rows are sorted by it, as many tables are sorted by class.
NUMBERS = np.random.default_rng(0).normal(5, 1, (COUNT, 3)).round(2)
ROWS = [(row, *numbers) for row, numbers in enumerate(sorted(NUMBERS.tolist()))]
THREE = {"ash": 40, "elm": 40, "oak": 40}


@dataclass
class Published:
    content: bytes
    target: str
    classes: dict[str, int] | None = None
    missing: dict[str, int] = field(default_factory=dict)
    ignored: tuple[str, ...] = ()
    is_target_clear: bool = True


def lines(cells, header=None, separator=","):
    names = [header.split("|")] if header else []
    return as_text([*names, *(cells(*row) for row in ROWS)], separator)


def tree(row):
    return list(THREE)[row // 40]


def comma(number):
    return str(number).replace(".", ",")


def day(row):
    return f"{1 + row % 28:02}/{1 + row // 28:02}/2021"


def passengers(row, a, b, c):
    name, berth = f'"Guest {row}, Ms. ""G{row}"""', "" if row % 4 else f"B{row}"
    return row + 1, int(row >= 70), name, "fm"[row % 2], "" if row % 5 == 0 else b, a, berth, "NS"[row % 3 > 0]


def survey(row, a, b, c):
    measured = ("NA", "NA") if row in (3, 90) else (a, b)
    return (
        tree(row),
        ("North", "South")[row % 2],
        *measured,
        "NA" if row % 12 == 3 else "fm"[row % 2],
        2020 + row % 3,
    )


def two_regions():
    header = "day,year, heat, wind ,Classes  "
    first, *rows = lines(
        lambda row, a, b, c: (1 + row % 30, 2012, a, b, ("calm   ", "storm ")[row >= 50]), header
    ).splitlines()
    return "\n".join(
        ["North Region", first, *rows[:60], "", "South Region", first, "7,2012,5.1 4.9,calm", *rows[60:]]
    )


def organisms(row, a, b, c):
    return f"P{row:03}_BACT ", f" {a:.2f}", f" {b:.2f} ", "cp" if row < 60 else "im" if row < 118 else "omL"


PUBLISHED = {
    "blanks, quoted names, ids and the target second": Published(
        lines(passengers, "GuestId|Survived|Name|Sex|Age|Fare|Berth|Port").encode(),
        "Survived",
        {"0": 70, "1": 50},
        missing={"Age": 24, "Berth": 90},
        ignored=("GuestId", "Name", "Berth"),
    ),
    "NA, the target first and a year last": Published(
        lines(survey, "species|site|girth_mm|height_m|sex|year").encode(),
        "species",
        THREE,
        missing={"girth_mm": 2, "height_m": 2, "sex": 10},
    ),
    "no header, and a blank line at the end": Published(
        (lines(lambda row, a, b, c: (a, b, c, tree(row))) + "\n").encode(), "3", THREE
    ),
    "an id that gives the class away": Published(
        lines(lambda row, a, b, c: (row + 1, a, b, tree(row)), "Id|Girth|Height|Species").encode(),
        "Species",
        THREE,
        ignored=("Id",),
    ),
    "semicolons with decimal points, and a score": Published(
        lines(lambda row, a, b, c: (a, b, c, 3 + row // 20), '"free acid"|"sugar"|"pH"|"quality"', ";").encode(),
        "quality",
    ),
    "bare carriage returns, and a rare class": Published(
        lines(lambda row, a, b, c: (a, b, c, int(row >= 108))).replace("\n", "\r").rstrip().encode(),
        "3",
        {"0": 108, "1": 12},
    ),
    "decimal commas, dates, times, and empty columns and rows": Published(
        (
            lines(
                lambda row, a, b, c: (
                    day(row),
                    f"{row % 24:02}.00.00",
                    comma(a),
                    comma(round(2 * a + b, 1)),
                    comma(c),
                    "",
                    "",
                ),
                "Date|Time|CO(GT)|NO2(GT)|RH||",
                ";",
            )
            + ";;;;;;\n" * 30
        ).encode(),
        "NO2(GT)",
        is_target_clear=False,
    ),
    "Windows' encoding, a count second and yes or no last": Published(
        lines(
            lambda row, a, b, c: (day(row), round(200 * a), a, b, ("No", "Yes")[row % 30 > 0]),
            "Date|Rented Boat Count|Temperature(°C)|Wind (m/s)|Working Day",
        )
        .replace("\n", "\r\n")
        .encode("cp1252"),
        "Rented Boat Count",
    ),
    "Excel's Unicode text, with decimal commas and no header": Published(
        lines(
            lambda row, a, b, c: (comma(a), *(("no", "yes")[is_so] for is_so in (b > 5, c > 5, row >= 70))),
            None,
            "\t",
        )
        .replace("\n", "\r\n")
        .encode("utf-16"),
        "3",
        {"no": 70, "yes": 50},
    ),
    "two titled parts, padded names and a broken row": Published(
        two_regions().encode(), "Classes", {"calm": 50, "storm": 70}, ignored=("year",)
    ),
    "a byte-order mark": Published(
        lines(lambda row, a, b, c: (a, b, c, round(400 + 9 * a - b, 2)), "T|V|P|Output").encode("utf-8-sig"),
        "Output",
    ),
    "question marks, the target first and free text last": Published(
        lines(
            lambda row, a, b, c: (
                round(60 - 7 * a, 1),
                "?" if row % 24 == 0 else b,
                a,
                1 + row % 3,
                f"model {row}",
            ),
            "mpg|power|weight|origin|name",
        )
        .replace("\n", "\r\n")
        .encode(),
        "mpg",
        missing={"power": 5},
        ignored=("name",),
    ),
    "no header, ids with repeats, and classes coded 2 and 4": Published(
        lines(
            lambda row, a, b, c: (
                1_000_000 + 7919 * (row % 112),
                round(a),
                "?" if row % 15 == 0 else round(b),
                2 + 2 * (row >= 80),
            )
        ).encode(),
        "3",
        {"2": 80, "4": 40},
        missing={"2": 8},
        ignored=("0",),
    ),
    "runs of spaces, text ids, and a class of two rows": Published(
        lines(organisms, None, " ").encode(), "3", {"cp": 60, "im": 58, "omL": 2}, ignored=("0",)
    ),
    "a workbook whose second sheet is a citation": Published(
        workbook(
            seeds=placed(
                [["Area", "Extent", "Class"], *([a, b, ("large", "small")[row < 60]] for row, a, b, _ in ROWS)]
            ),
            citation=placed([["Please cite this table."]]),
        ),
        "Class",
        {"large": 60, "small": 60},
    ),
}
