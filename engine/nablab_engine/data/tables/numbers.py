"""Numbers as people write them: 1,234.5 and 1.234,5, (12) and −12, $5 and 5 kg."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.tables.cells import Cells, tidy
from nablab_engine.data.tables.dates import parse_duration
from nablab_engine.data.tables.units import Marks

Mark = Literal[".", ","]
LARGEST = 1e30  # its square still fits a float, and it fits a float32
SWAP_MARKS = str.maketrans(".,", ",.")
NUMBER = re.compile(
    r"""(?P<sign>[-+−–]?)\ ?(?P<currency>[A-Z]{0,2}[$€£¥₹₩₽])?\ ?(?P<late_sign>-?)
    (?P<digits>[1-9]\d{0,2}(?:[,\ '’]\d{2,3})*[,\ '’]\d{3}(?:\.\d*)? | (?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    (?P<minus>-?)(?P<gap>\ ?)(?P<unit>(?:[^\W\d_]|[%°$€£¥₹₩₽])\D{0,11}[23]?)?""",
    re.VERBOSE,
)
CODE_FIRST = re.compile(
    r"^ ?(USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|PLN|SEK|NOK|DKK|RUB|ZAR|Rs|kr)[.,]? ?([-\d].*)"
)


class Amounts(NamedTuple):
    """A column's numbers as they are written, before any unit is looked at."""

    values: Floats  # NaN where a cell is no number
    marked: dict[Marks, list[int]]  # the rows that have each set of marks

    @property
    def bare(self) -> Floats:
        """The values that have no marks."""
        values = np.delete(self.values, [row for rows in self.marked.values() for row in rows])
        return values[np.isfinite(values)]


def parse_number(text: str) -> tuple[float, Marks] | None:
    """The value and marks of a number that is written with a decimal point."""
    text = tidy(text)
    in_brackets = text.startswith("(") and text.endswith(")")
    match = NUMBER.fullmatch(text[1:-1] if in_brackets else text) if len(text) < 60 else None
    if not match:
        return None
    value = float(re.sub("[, '’]", "", match["digits"]))
    negative = in_brackets or match["sign"] not in ("", "+") or match["late_sign"] or match["minus"]
    suffix = match["gap"] + match["unit"] if match["unit"] else ""
    return -value if negative else value, Marks(match["currency"] or "", suffix)


def code_last(text: str) -> str:
    """Move a currency's code behind its number, so that USD 5 becomes 5 USD."""
    return CODE_FIRST.sub(r"\2 \1", text)


def readings(text: str) -> dict[Mark, float]:
    """A cell's value with each decimal mark that makes a number of it."""
    parsed: dict[Mark, tuple[float, Marks] | None] = {".": parse_number(text)}
    parsed[","] = parse_number(text.translate(SWAP_MARKS)) if "." in text or "," in text else parsed["."]
    return {mark: number[0] for mark, number in parsed.items() if number}


def evident_mark(texts: Iterable[str]) -> Mark | None:
    """The decimal mark that most cells can only be read with, as 2,5 can. 1,234 says nothing."""
    texts = (text for text in texts if "." in text or "," in text)
    votes = Counter(next(iter(marks)) for marks in map(readings, texts) if len(marks) == 1)
    return max(votes, key=votes.__getitem__, default=None)


def usual_mark(texts: Iterable[str], separator: str | None) -> Mark:
    """Programs separate cells by semicolons where the comma is the decimal mark."""
    return "," if separator == ";" and any("," in text and readings(text) for text in texts) else "."


def is_ambiguous(text: str) -> bool:
    return len(set(readings(text).values())) > 1


def read_amounts(cells: Cells, mark: Mark, durations: bool = False, strict: bool = False) -> Amounts:
    """With `durations`, 26:30:00 is a number of hours. Unless `strict`, a cell may use the other decimal mark."""
    texts = (Cells(cells.joined.translate(SWAP_MARKS)) if mark == "," else cells).texts()
    try:
        return Amounts(np.array(texts, float), {})
    except ValueError:
        numbers, marked, parse = [], defaultdict(list), cache(parse_number)
    for row, text in enumerate(texts):
        try:
            numbers.append(float(text))
        except ValueError:
            # A workbook's own numbers have points, whatever was typed beside them.
            found = parse(text) or (None if strict else parse(code_last(text)) or parse(text.translate(SWAP_MARKS)))
            value, marks = found or (parse_duration(text) if durations else nan, Marks("", ""))
            numbers.append(value)
            if any(marks):
                marked[marks].append(row)
    return Amounts(np.array(numbers), dict(marked))
