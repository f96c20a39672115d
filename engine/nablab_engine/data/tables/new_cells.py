"""Reading new cells by what their columns meant in training.

The page, the command line, Python and exported scripts all read their rows here.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from unicodedata import category

import numpy as np

from nablab_engine.arrays import Booleans, Floats, Integers
from nablab_engine.data.tables.cells import Cells
from nablab_engine.data.tables.dates import TWO_WAY
from nablab_engine.data.tables.meaning import Meaning
from nablab_engine.data.tables.names import listed, matches, numbered
from nablab_engine.data.tables.numbers import LARGEST, Mark, evident_mark, read_amounts, usual_mark
from nablab_engine.data.tables.units import unit_key
from nablab_engine.errors import InputError


@dataclass(frozen=True)
class Schema:
    """What is kept of a training table in order to read new rows."""

    meanings: dict[str, Meaning]  # every column in its order; all but the inputs are of the kind "ignored"
    target: str
    separator: str | None = None
    encoding: str | None = None

    @cached_property
    def inputs(self) -> list[str]:
        return [name for name, meaning in self.meanings.items() if meaning.kind != "ignored"]

    @property
    def is_named(self) -> bool:
        """Whether the columns had names, and not only positions."""
        return not all(name.isdecimal() and int(name) < len(self.meanings) for name in self.inputs)

    def find(self, names: Iterable[str]) -> dict[str, str]:
        """How each input is spelled among these names."""
        found = matches(names := list(names), self.meanings)
        if absent := [name for name in self.inputs if name not in found]:
            raise InputError(f"the new rows lack {listed(absent)}; they have {listed(names)}")
        for name in self.inputs:
            # Names match whatever their punctuation, but price (€) is not price ($).
            signs = [{sign for sign in each if category(sign) == "Sc"} for each in (name, found[name])]
            if all(signs) and signs[0] != signs[1]:
                raise InputError(f"the new rows have {found[name]}, and training had {name}")
        return {name: found[name] for name in self.inputs}


@dataclass
class NewRows:
    """Rows as a source holds them, and an account of each cell that was not plain."""

    places: Integers  # each row's number, as the user counts
    place_word: str  # "line" or "row"
    columns: list[Floats] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)  # by row, why it cannot be read
    notes: list[str] = field(default_factory=list)  # what had to be assumed
    gaps: list[str] = field(default_factory=list)  # where values are missing
    decimal: Mark = "."

    @property
    def values(self) -> Floats:
        return np.column_stack(self.columns)

    def where(self, rows: Booleans | list[int]) -> str:
        return numbered(self.place_word, self.places[rows].tolist())

    @property
    def refusal(self) -> str:
        """The first fault, and where the others are."""
        first, *others = sorted(self.faults)
        more = f". There is also a fault in {self.where(others)}" if others else ""
        return f"{self.where([first])}: {self.faults[first]}{more}"


@dataclass(frozen=True)
class Writing:
    """What is known of how new cells were written."""

    separator: str | None = None
    decimal: Mark | None = None
    day_first: bool | None = None


def read_cells(
    schema: Schema, cells: Mapping[str, Cells], rows: NewRows, writing: Writing, numbers: Mapping[str, Floats]
) -> NewRows:
    """Fill in `rows` from each input's cells. `numbers` holds those that came as numbers, and NaN elsewhere."""
    marks = decimal_marks(schema, cells, writing)
    for name in schema.inputs:
        meaning, column = schema.meanings[name], ColumnReader(name, cells.get(name, Cells("")), rows)
        if name not in cells:
            values = numbers[name]
        elif meaning.kind == "category":
            values = column.labels(meaning)
        elif meaning.kind == "date":
            values = column.dates(meaning, writing.day_first)
        else:
            values = column.numbers(meaning, *marks[name])
            values = np.where(np.isnan(values), numbers.get(name, np.nan), values)
        if meaning.kind == "number":
            column.check_size(meaning, values)
        if (gaps := np.isnan(values) & ~column.is_refused).any():
            usual = "commonest label" if meaning.kind == "category" else "median"
            rows.gaps.append(f"{name} is missing in {rows.where(gaps)}, so the training rows' {usual} stands in.")
        rows.columns.append(values)
    rows.decimal = "," if any(mark == "," for mark, _ in marks.values()) else "."
    return rows


def decimal_marks(schema: Schema, cells: Mapping[str, Cells], writing: Writing) -> dict[str, tuple[Mark, bool]]:
    """Each column's decimal mark, and whether that is sure. Another program may have saved the new file."""
    trained = {name: schema.meanings[name].decimal for name in cells if schema.meanings[name].kind == "number"}
    shown = {name: mark for name in trained if (mark := evident_mark(cells[name].sample) or writing.decimal)}
    elsewhere = next(iter(shown.values()), None)
    is_saved_alike = writing.separator in (None, schema.separator) and shown.items() <= trained.items()

    def mark_of(name: str) -> tuple[Mark, bool]:
        if name in shown:
            return shown[name], True
        mark = trained[name] if is_saved_alike else elsewhere or usual_mark(cells[name].sample, writing.separator)
        return mark, set(shown.values()) == {mark}

    return {name: mark_of(name) for name in trained}


class ColumnReader:
    """Reads one column, and notes each of its faults and assumptions."""

    def __init__(self, name: str, cells: Cells, rows: NewRows) -> None:
        self.name, self.cells, self.rows = name, cells, rows
        self.is_refused, self.is_marked = np.zeros((2, len(rows.places)), bool)

    @cached_property
    def texts(self) -> list[str]:
        return self.cells.texts()

    def refuse(self, rows: Iterable[int], should_be: str, values: Floats | None = None) -> None:
        for row in rows:
            got = repr(self.texts[row]) if values is None else f"{values[row]:g}"
            self.rows.faults.setdefault(int(row), f"{self.name} should be {should_be}; got {got:.40}")
            self.is_refused[row] = True

    def note(self, rows: Booleans, words: str) -> None:
        if (rows := rows & ~self.is_refused).any():
            self.rows.notes.append(f"{self.name} in {self.rows.where(rows)} {words}.")

    def labels(self, meaning: Meaning) -> Floats:
        values = meaning.positions(self.cells)
        is_new = values == len(meaning.labels)
        new = list(dict.fromkeys(f"“{self.texts[row]:.40}”" for row in np.flatnonzero(is_new)))
        self.note(is_new, f"was never seen in training, so it counts as none of the labels: {listed(new, 5)}")
        return values

    def dates(self, meaning: Meaning, day_first: bool | None) -> Floats:
        order = meaning.day_first if day_first is None else day_first
        if order is None and all("." in match[0] for match in map(TWO_WAY.match, self.texts) if match):
            order = True  # no country writes 01.02.2024 with the month first
        values = meaning.dates(self.texts, order is not False)
        if any(map(TWO_WAY.match, self.texts)):
            other = meaning.dates(self.texts, order is False)
            only_this, only_other = (~np.isnan(a) & np.isnan(b) for a, b in ((values, other), (other, values)))
            two_ways = np.flatnonzero(np.abs(values - other) > 0)
            if order is None and only_other.any() and not only_this.any():
                values = other
            elif order is None and only_other.any() == only_this.any():
                self.refuse(two_ways, "a date such as 2024-01-31, since nothing shows whether the day comes first")
            elif only_other.any() and not only_this.any():
                # These dates are in the other order, so those that could be read either way would be misread.
                doubtful = [*np.flatnonzero(only_other), *two_ways]
                self.refuse(doubtful, f"a date with the {'day' if order else 'month'} first, as in training")
        self.refuse(self.cells.unread(values), "a time" if meaning.clock else "a date")
        return values

    def numbers(self, meaning: Meaning, mark: Mark, is_sure: bool) -> Floats:
        amounts = read_amounts(self.cells, mark, meaning.clock)
        values, unit = meaning.numbers(amounts), meaning.unit_among(amounts)
        if not is_sure and any(each in self.cells.joined for each in ".,"):
            # 1,234 is one of two numbers that are a thousand times apart, and training shows which is likely.
            other = meaning.numbers(read_amounts(self.cells, "." if mark == "," else ",", meaning.clock))
            two_ways = np.abs(values - other) > 0
            is_other = two_ways & meaning.is_plausible(other) & ~meaning.is_plausible(values)
            values = np.where(is_other, other, values)
            is_open = is_other | (two_ways & meaning.is_plausible(other) & (mark != meaning.decimal))
            for row in np.flatnonzero(is_open)[:1]:
                self.note(is_open, f"could be read two ways; “{self.texts[row]}” is read as {values[row]:.10g}")

        self.is_marked[[row for rows in amounts.marked.values() for row in rows]] = True
        self.refuse(self.cells.unread(values), f"a number in {meaning.unit}" if meaning.unit else "a number")
        if unit and not meaning.unit:
            taken = "as a fraction" if meaning.fraction and unit_key(unit) == "%" else "to be training's unit too"
            self.note(self.is_marked, f"is in {unit}, which training did not name; it is taken {taken}")
        return values

    def check_size(self, meaning: Meaning, values: Floats) -> None:
        """Catch what is in another unit and does not say so."""
        sizes, (low, high) = np.abs(values), meaning.powers
        self.refuse(np.flatnonzero(sizes > LARGEST), f"a number within ±{LARGEST:g}", values)
        if unit_key(meaning.unit) == "%":
            # 0.1 may be 10%, and 10 may be 0.1.
            is_doubtful = sizes > 2 * 10.0**high if meaning.fraction else (sizes > 0) & (sizes < 1) & (low >= 0)
            as_trained = "0.12" if meaning.fraction else "12"
            self.refuse(
                np.flatnonzero(is_doubtful & ~self.is_marked), f"a percentage, as 12% or {as_trained}", values
            )
        self.note(sizes > 10.0 ** (high + 1), "is over ten times as large as any in training")
