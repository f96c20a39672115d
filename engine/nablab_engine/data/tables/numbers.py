"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and −12, $5 and 5 kg."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from math import nan
from typing import Literal

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.tables.cells import Cells, tidy

Mark = Literal[".", ","]
LARGEST = 1e30  # its square still fits a float, and it fits a float32
SWAP_MARKS = str.maketrans(".,", ",.")
NUMBER = re.compile(
    r"""(?P<sign>[-+−–]?)\ ?(?P<currency>[A-Z]{0,2}[$€£¥₹₩₽])?\ ?(?P<late_sign>-?)
    (?P<digits>[1-9]\d{0,2}(?:[,\ '’]\d{2,3})*[,\ '’]\d{3}(?:\.\d*)? | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    (?P<minus>-?)\ ?(?P<unit>(?:[^\W\d_]|[%°$€£¥₹₩₽])\D{0,11}[23]?)?""",
    re.VERBOSE,
)


def parse_number(text: str) -> tuple[float, str] | None:
    """The value and unit of a number that is written with a decimal point."""
    text = tidy(text)
    in_brackets = text.startswith("(") and text.endswith(")")
    match = NUMBER.fullmatch(text[1:-1] if in_brackets else text) if len(text) < 60 else None
    if not match:
        return None
    value = float(re.sub("[, '’]", "", match["digits"]))
    negative = in_brackets or match["sign"] not in ("", "+") or match["late_sign"] or match["minus"]
    return -value if negative else value, (match["currency"] or "") + (match["unit"] or "").casefold()


def readings(text: str) -> dict[Mark, float]:
    """A cell's value with each decimal mark that makes a number of it."""
    parsed: dict[Mark, tuple[float, str] | None] = {".": parse_number(text)}
    parsed[","] = parse_number(text.translate(SWAP_MARKS)) if "." in text or "," in text else parsed["."]
    return {mark: number[0] for mark, number in parsed.items() if number}


def evident_mark(texts: Iterable[str]) -> Mark | None:
    """The decimal mark that most cells can only be read with, as 2,5 can. 1,234 says nothing."""
    votes = Counter(next(iter(marks)) for marks in map(readings, texts) if len(marks) == 1)
    return max(votes, key=votes.__getitem__, default=None)


def is_ambiguous(text: str) -> bool:
    return len(set(readings(text).values())) > 1


def read_numbers(cells: Cells, mark: Mark) -> Floats:
    """Each cell's value, or NaN. Only the column's commonest unit counts, so 2 kg never stands beside 300 g."""
    texts = (Cells(cells.joined.translate(SWAP_MARKS)) if mark == "," else cells).texts()
    try:
        values = np.array(texts, float)
    except ValueError:
        values = read_mixed(texts)
    values[np.abs(values) > LARGEST] = nan
    return values


def read_mixed(texts: list[str]) -> Floats:
    numbers, units, parse = [], {}, cache(parse_number)
    for row, text in enumerate(texts):
        try:
            numbers.append(float(text))
        except ValueError:
            value, unit = parse(text) or (nan, "")
            numbers.append(value)
            if unit and value:
                units[row] = unit
    values = np.array(numbers)
    if units:
        rows = np.flatnonzero(np.abs(values) > 0).tolist()
        [(commonest, _)] = Counter(units.get(row) for row in rows).most_common(1)
        values[[row for row in rows if units.get(row) != commonest]] = nan
    return values
