"""What kind of thing each column holds, and its values."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from nablab_engine import limits
from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.kinds import Kind
from nablab_engine.data.tables.cells import MISSING, Cells, read_labels
from nablab_engine.data.tables.dates import (
    TWO_WAY,
    evident_order,
    format_date,
    is_date,
    is_time,
    parse_duration,
    read_dates,
    with_colons,
)
from nablab_engine.data.tables.fitting import (
    FEW,
    by_first_rules,
    fit_unit,
    holds_fractions,
    is_na_a_label,
    with_powers,
)
from nablab_engine.data.tables.meaning import Meaning
from nablab_engine.data.tables.names import numbered, words_in
from nablab_engine.data.tables.numbers import (
    Mark,
    code_last,
    evident_mark,
    is_ambiguous,
    read_amounts,
    readings,
    usual_mark,
)

MOST_LABELS = 10 * limits.CATEGORIES


@dataclass(frozen=True)
class Style:
    """How to read the cells that could be read two ways, such as 1,234 and 01/02/2024."""

    decimal: Mark
    day_first: bool
    rules: int = 2
    na_is_label: bool | None = None

    @classmethod
    def guess(cls, columns: Iterable[Cells], separator: str | None) -> Self:
        """Guess from those cells, in any column, that can be read only one way."""
        texts = [text for cells in columns for text in cells.sample[: FEW * 3]]
        return cls(evident_mark(texts) or usual_mark(texts, separator), evident_order(texts) is not False)


@dataclass(frozen=True)
class Column:
    name: str
    meaning: Meaning
    values: Floats  # as in a source; NaN where missing
    reason: str | None = None  # why it is ignored
    notes: list[str] = field(default_factory=list)
    unreadable: dict[int, str] = field(default_factory=dict)  # by row, the cells that are not of its kind
    has_na: bool = False  # a category with NA among its cells

    @property
    def kind(self) -> Kind:
        return self.meaning.kind

    @property
    def labels(self) -> list[str]:
        return list(self.meaning.labels)

    @property
    def present(self) -> Floats:
        return self.values[~np.isnan(self.values)]

    def ignored(self, reason: str) -> Self:
        return replace(self, meaning=Meaning("ignored"), reason=reason, notes=[], unreadable={}, has_na=False)

    def remarks(self, lines: Integers) -> list[str]:
        """What the user should know of how it was read."""
        notes = list(self.notes)
        if self.unreadable:
            first, *others = self.unreadable
            more = f", and likewise {numbered('line', lines[others])}" if others else ""
            notes.append(
                f"“{self.unreadable[first]:.40}” in line {lines[first]:,} counts as missing, "
                f"since it is not a {self.kind} like the rest{more}"
            )
        return [f"{self.name}: {note}." for note in notes]


def read_column(name: str, cells: Cells, kind: Kind, style: Style) -> Column:
    """A column of a known kind."""
    if kind == "category":
        return labels_of(name, cells, style)
    if kind == "ignored":
        is_missing = np.array([text.strip() in MISSING for text in cells.texts()])
        return Column(name, Meaning(kind), np.where(is_missing, np.nan, 0))
    column = (numbers_of if kind == "number" else dates_of)(name, cells, style)
    return replace(column, unreadable=cells.unread(column.values))


def labels_of(name: str, cells: Cells, style: Style) -> Column:
    texts = cells.texts()
    has_na = any(text.strip() in ("NA", "na") for text in set(texts))
    guess = has_na and style.rules > 1 and is_na_a_label(set(texts))
    meaning = Meaning("category", na_is_label=guess if style.na_is_label is None else style.na_is_label)
    values, labels, merged = read_labels(texts, meaning.missing)
    more = f", and likewise for {len(merged) - 1:,} more" if len(merged) > 1 else ""
    notes = [f"“{one:.40}” and “{other:.40}” are taken as one label{more}" for one, other, *_ in merged[:1]]
    if has_na and style.na_is_label is None:
        reading = "is taken as a label" if guess else "counts as missing"
        notes.append(f"“NA” {reading}; if that is wrong, change data.na_is_label")
    return Column(name, replace(meaning, labels=labels), values, notes=notes, has_na=has_na)


def numbers_of(name: str, cells: Cells, style: Style) -> Column:
    evident, notes = evident_mark(cells.sample), []
    mark = evident or style.decimal
    doubtful = None if evident else next(filter(is_ambiguous, cells.sample), None)
    if doubtful and ("," in doubtful or mark == ","):
        notes.append(f"“{doubtful}” is read as {readings(doubtful)[mark]:g}; if not, change the decimal mark")
    clock = style.rules > 1 and 2 * len(durations_in(cells)) > len(cells.sample)
    amounts = read_amounts(cells, mark, clock, strict=style.rules == 1)
    if style.rules == 1:
        meaning, values = by_first_rules(amounts)
        meaning = replace(meaning, fraction=not meaning.unit and holds_fractions(amounts, ""))
    else:
        meaning = Meaning("number", unit="h", clock=True) if clock else fit_unit(amounts)
        meaning = replace(meaning, fraction=cells.format == "percent" or holds_fractions(amounts, meaning.unit))
        values = meaning.numbers(amounts)
        # One cell shows how multipliers are read, and another that a unit holds for the cells that lack it.
        scaled = [rows[0] for marks, rows in amounts.marked.items() if marks.split(meaning.multipliers)[0] > 1]
        notes += [f"“{cells.texts()[row]:.40}” is read as {values[row]:,.10g}" for row in scaled[:1]]
        notes += [f"numbers with no unit are taken to be in {meaning.unit}, like the rest"] * bool(
            meaning.unit and amounts.marked and amounts.bare.any() and not meaning.fraction
        )
        notes += ["durations are read as hours"] * clock
    return Column(name, with_powers(replace(meaning, decimal=mark), values), values, notes=notes)


def durations_in(cells: Cells) -> list[float]:
    return [hours for hours in map(parse_duration, cells.sample) if not np.isnan(hours)]


def dates_of(name: str, cells: Cells, style: Style) -> Column:
    def read(texts: list[str], day_first: bool) -> Floats:
        return read_dates(with_colons(texts, day_first), day_first)

    texts, first, day_first, notes = cells.texts(), cells.sample[:FEW], style.day_first, []
    values, as_read, other_way = read(texts, day_first), read(first, day_first), read(first, not day_first)
    if not np.array_equal(as_read, other_way, equal_nan=True):
        # One date such as 13/01/2024, anywhere in the column, settles it.
        other = read(texts, not day_first)
        if np.isnan(other).sum() < np.isnan(values).sum():
            values, day_first = other, not day_first
        elif np.isnan(other).sum() == np.isnan(values).sum():
            at = np.flatnonzero(np.abs(as_read - other_way) > 0)[:1]
            notes = [f"“{first[i]}” is read as {format_date(as_read[i])}; if not, change day first" for i in at]
    sample = with_colons(cells.sample, day_first)
    clock = 2 * sum(map(is_time, sample)) > len(sample)
    order = day_first if any(map(TWO_WAY.match, sample)) else None
    return Column(name, Meaning("date", day_first=order, clock=clock), values, notes=notes)


def guess_column(name: str, cells: Cells, style: Style) -> Column:
    """Numbers or dates if nearly every cell is one, a category if the labels repeat, and otherwise ignored."""
    hours = durations_in(cells) if style.rules > 1 else []
    # A time of day stays below 24 hours.
    are_durations = 2 * len(hours) > len(cells.sample) and (cells.format == "duration" or max(hours) > 24)
    kind = "number" if are_durations else likely_kind(cells.sample)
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
    kinds = Counter(
        "number" if readings(code_last(text)) else "date" if is_date(text) else "category" for text in sample
    )
    if kinds["category"] > len(sample) / 2:
        return "category"
    return "date" if kinds["date"] > kinds["number"] else "number"


def fits(column: Column) -> bool:
    """Whether the unreadable cells are typing mistakes, and not labels such as 3+ beside 0, 1 and 2."""
    typos, present = column.unreadable.values(), column.present
    if len(typos) <= 1:
        return not typos or len(present) > 1
    return len(np.unique(present)) > FEW and (len(typos) <= len(present) / 10 or len(set(typos)) <= 3)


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
