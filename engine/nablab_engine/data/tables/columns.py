"""What kind of thing each column holds, and its values."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from nablab_engine import limits
from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.tables.cells import MISSING, Cells, has_value, read_labels, tidy
from nablab_engine.data.tables.dates import evident_order, format_date, is_date, read_dates
from nablab_engine.data.tables.numbers import Mark, evident_mark, is_ambiguous, read_numbers, readings
from nablab_engine.errors import InputError

if TYPE_CHECKING:
    from nablab_engine.recipe import ColumnKind

FEW = 10  # distinct values
MOST_LABELS = 10 * limits.CATEGORIES


@dataclass(frozen=True)
class Style:
    """How to read the cells that could be read two ways: 1,234 and 01/02/2024."""

    decimal: Mark
    day_first: bool

    @classmethod
    def guess(cls, columns: Iterable[Cells], separator: str | None, usual: Self | None = None) -> Self:
        """From the cells, in any column, that can be read only one way."""
        texts = [text for cells in columns for text in cells.sample[: FEW * 3]]
        # Where cells are separated by semicolons, it is because the comma is taken.
        has_commas = separator == ";" and any("," in text and readings(text) for text in texts)
        usual, day_first = usual or cls("," if has_commas else ".", True), evident_order(texts)
        return cls(evident_mark(texts) or usual.decimal, usual.day_first if day_first is None else day_first)


@dataclass(frozen=True)
class Column:
    name: str
    kind: "ColumnKind"
    values: Floats  # as in a source; NaN where missing
    labels: list[str] = field(default_factory=list)
    reason: str | None = None  # why it is ignored
    notes: list[str] = field(default_factory=list)
    unreadable: dict[int, str] = field(default_factory=dict)  # by row, the cells that are not of its kind

    @property
    def present(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    def ignored(self, reason: str) -> Self:
        return replace(self, kind="ignored", reason=reason, notes=[], unreadable={})

    def remarks(self, lines: Integers) -> list[str]:
        """What the user should know of how it was read."""
        notes = list(self.notes)
        if self.unreadable:
            row, text = next(iter(self.unreadable.items()))
            more = f", and {len(self.unreadable) - 1:,} more," if len(self.unreadable) > 1 else ""
            notes.append(
                f"“{text:.40}” in line {lines[row]:,}{more} counts as missing: not a {self.kind} like the rest"
            )
        return [f"{self.name}: {note}." for note in notes]


def read_column(name: str, cells: Cells, kind: "ColumnKind", style: Style) -> Column:
    """A column of a known kind."""
    if kind == "category":
        values, labels, merged = read_labels(cells.texts())
        more = f", and likewise for {len(merged) - 1:,} more" if len(merged) > 1 else ""
        notes = [f"“{one:.40}” and “{other:.40}” are taken as one label{more}" for one, other, *_ in merged[:1]]
        return Column(name, kind, values, labels, notes=notes)
    if kind == "ignored":
        is_missing = np.array([text.strip() in MISSING for text in cells.texts()])
        return Column(name, kind, np.where(is_missing, np.nan, 0))
    values, notes = numbers_of(cells, style) if kind == "number" else dates_of(cells, style)
    gaps = np.flatnonzero(np.isnan(values)).tolist()
    texts = cells.texts() if gaps else []
    unreadable = {row: texts[row] for row in gaps if has_value(texts[row])}
    return Column(name, kind, values, notes=notes, unreadable=unreadable)


def numbers_of(cells: Cells, style: Style) -> tuple[Floats, list[str]]:
    evident = evident_mark(cells.sample)
    mark = evident or style.decimal
    values = read_numbers(cells, mark)
    doubtful = None if evident else next(filter(is_ambiguous, cells.sample), None)
    if doubtful and ("," in doubtful or mark == ","):
        return values, [f"“{doubtful}” is read as {readings(doubtful)[mark]:g}; if not, change the decimal mark"]
    return values, []


def dates_of(cells: Cells, style: Style) -> tuple[Floats, list[str]]:
    texts = cells.texts()
    values = read_dates(texts, style.day_first)
    first = cells.sample[:FEW]
    as_read, other_way = read_dates(first, style.day_first), read_dates(first, not style.day_first)
    if np.array_equal(as_read, other_way, equal_nan=True):
        return values, []
    # One date such as 13/01/2024, anywhere in the column, settles it.
    other = read_dates(texts, not style.day_first)
    if np.isnan(values).sum() != np.isnan(other).sum():
        return min(values, other, key=lambda each: np.isnan(each).sum()), []
    at = np.flatnonzero(np.abs(as_read - other_way) > 0)[:1]
    return values, [f"“{first[i]}” is read as {format_date(as_read[i])}; if not, change day first" for i in at]


def guess_column(name: str, cells: Cells, style: Style) -> Column:
    """Numbers or dates if nearly every cell is one, a category if the labels repeat, and otherwise ignored."""
    kind = likely_kind(cells.sample)
    if kind != "category" and fits(column := read_column(name, cells, kind, style)):
        return column
    if len(set(cells.texts())) > 3 * MOST_LABELS:
        return read_column(name, cells, "ignored", style).ignored("free text or ids")
    column = read_column(name, cells, "category", style)
    labels, rows = len(column.labels), len(column.present)
    most = max(min(rows - 1, FEW), min(rows / 2, limits.CATEGORIES), min(rows / 10, MOST_LABELS), 1)
    return column if labels <= most else column.ignored("free text or ids")


def likely_kind(sample: list[str]) -> Literal["number", "date", "category"]:
    sample = sample[:: len(sample) // (2 * FEW) + 1]
    kinds = Counter("number" if readings(text) else "date" if is_date(text) else "category" for text in sample)
    return (
        "category"
        if kinds["category"] > len(sample) / 2
        else "date"
        if kinds["date"] > kinds["number"]
        else "number"
    )


def fits(column: Column) -> bool:
    """Whether the cells that could not be read are slips, and not labels such as 3+ beside 0, 1 and 2."""
    slips, present = column.unreadable.values(), column.present
    if len(slips) <= 1:
        return not slips or len(present) > 1
    return len(np.unique(present)) > FEW and (len(slips) <= len(present) / 10 or len(set(slips)) <= 3)


def words_in(name: str) -> list[str]:
    """PassengerId and passenger_id are both passenger, id."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(name)).casefold())


def reason_to_ignore(column: Column, is_first: bool) -> str | None:
    """Why a column would tell a network nothing, or give the answer away."""
    present, words = column.present, words_in(column.name)
    if not len(present):
        return "empty"
    if present.min() == present.max():
        return "constant"
    if column.kind == "date" or (present % 1).any():
        return None
    distinct = len(np.unique(present))
    if {"id", "uuid", "guid"} & {*words[:1], *words[-1:]} and distinct > min(len(present) / 2, limits.CATEGORIES):
        return "an id"
    if column.kind == "category":
        return None
    unnamed = is_first and words in ([], ["0"], ["unnamed", "0"], ["index"], ["no"], ["nr"], ["row"])
    counts_rows = distinct == len(present) == np.ptp(present) + 1 and present.min() in (0, 1)
    rises = distinct == len(present) and (np.diff(present) > 0).all()
    if (counts_rows and (distinct > FEW or (rises and is_first))) or (unnamed and rises and distinct > FEW):
        return "a row number"
    return "an id" if unnamed and present.min() >= 10_000 and distinct > 0.9 * len(present) else None


def find_column(names: list[str], wanted: int | str, setting: str) -> str:
    """The column that a setting names, in any letter case and spacing, or by its position from 0."""
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        return names[wanted]
    if (name := matching(names, str(wanted))) is not None:
        return name
    if str(wanted).isdecimal() and len(str(wanted)) < 5 and int(wanted) < len(names):
        return names[int(wanted)]
    raise InputError(f"{setting}: there is no column {wanted!r:.60}; there are {listed(names)}")


def matching(names: list[str], wanted: str) -> str | None:
    if wanted in names:
        return wanted
    letters = "".join(words_in(wanted))
    near = [name for name in names if "".join(words_in(name)) == letters]
    return near[0] if len(near) == 1 else None


def listed(names: list[str]) -> str:
    return ", ".join(names[:20]) + (f" and {len(names) - 20:,} more" if len(names) > 20 else "")
