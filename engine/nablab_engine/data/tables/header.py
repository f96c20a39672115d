"""Finding where a table starts: below any title, with or without names for its columns."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import compress, pairwise
from math import inf

import numpy as np

from nablab_engine.data.tables.cells import as_written, has_value, label_key
from nablab_engine.data.tables.dates import is_date
from nablab_engine.data.tables.numbers import LARGEST, readings
from nablab_engine.data.tables.text import Record, filled, used
from nablab_engine.errors import InputError

JUDGED_ROWS = 30
COMMENT = ("#", "%", "@", "```", "sep=")


@dataclass(frozen=True)
class Top:
    width: int
    header: list[str] | None  # its cells, as in the file
    header_line: int
    start: int  # the first line that may hold data
    units: set[int]  # lines just below the header that hold none

    @property
    def names(self) -> list[str]:
        cells = [as_written(cell) for cell in self.header or []][: self.width]
        if cells and cells[0].startswith("# "):
            cells[0] = cells[0][2:]
        return distinct_names(cells + [""] * (self.width - len(cells)))


def distinct_names(cells: list[str]) -> list[str]:
    """Give each column a distinct name. A column with no name is called by its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells):
        name = cell[:100] or str(position)
        while name in names:
            name = f"{name} ({position})"
        names[name] = None
    return list(names)


class Body:
    """It describes the cells of each column, so that a row that is unlike them can be found."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.is_value = cache(lambda text: bool(readings(text)) or is_date(text))
        columns = [[cell for cell in cells if has_value(cell)] for cells in zip(*rows[-JUDGED_ROWS:], strict=True)]
        self.holds_values = [any(map(self.is_value, cells[len(cells) // 2 :][-3:])) for cells in columns]
        self.labels = [
            Counter() if holds else Counter(label_key(row[at]) for row in rows)
            for at, holds in enumerate(self.holds_values)
        ]

    def words_and_values(self, row: list[str]) -> tuple[int, int]:
        """Count a row's words and its values, in the columns of numbers and dates."""
        cells = [cell for cell, holds in zip(row, self.holds_values, strict=True) if holds and has_value(cell)]
        values = sum(map(self.is_value, cells))
        return len(cells) - values, values

    def reads_as_units(self, row: list[str]) -> bool:
        return any(compress(row, self.holds_values)) and not self.words_and_values(row)[1]

    def heading_score(self, row: list[str], below: list[str]) -> float:
        """The score is above 0 if a row looks like a heading, and below 0 if it looks like data."""
        words, values = self.words_and_values(row)
        if counts_up(row) and not counts_up(below):
            return words + values
        repeats = [seen[label_key(cell)] > 1 for cell, seen in zip(row, self.labels, strict=True) if seen and cell]
        return 2 * words - values - sum(repeats) + 0.4 * repeats.count(False)


def counts_up(row: list[str]) -> bool:
    """Whether a row's numbers rise evenly, as years or positions do when they name columns."""
    numbers = [value for cell in row if abs(value := readings(cell).get(".", inf)) < LARGEST]
    steps = np.diff(numbers)
    if len(steps) == 1:
        return steps[0] == 1 and 1900 < numbers[0] < 2100
    return len(steps) > 1 and steps[0] > 0 and np.allclose(steps, steps[0])


def find_top(sample: list[Record], header: bool | None) -> Top:
    """Find the table's start in a file's first records. `header` overrides the guess of whether there is one."""
    records = [(line, cells) for line, cells in sample if any(cells)]
    if not records:
        raise InputError("the file is empty")
    lengths = Counter(len(cells) for _, cells in records)
    length = max(lengths, key=lambda length: (length > 1, lengths[length], length))
    width = max(used(cells) for _, cells in records if len(cells) == length)
    rows = {line: cells[:width] for line, cells in records if used(cells) <= width <= len(cells)}
    body = Body(list(rows.values()))

    # A title, or a line of export details, fills few of the cells.
    typical = np.median([filled(cells) for cells in rows.values()])
    full = [line for line, cells in rows.items() if filled(cells) > typical / 2][:JUDGED_ROWS]
    pairs = pairwise([*(rows[line] for line in full), []])
    heading_score = (body.heading_score(row, below) for row, below in pairs)
    first_data = next((line for line, score in zip(full, heading_score, strict=True) if score < 0), None)
    headings = [line for line in full if first_data is None or line < first_data]

    above = [record for record in records if record[0] == min(rows) - 1]
    if header is not False and not headings and above and (names := uneven_header(above[0], list(rows.values()))):
        return Top(width, names, above[0][0], min(rows), set())
    if not (bool(headings) if header is None else header):
        is_data = (line for line, cells in rows.items() if body.words_and_values(cells)[1] or line in full)
        return Top(width, None, 0, next(is_data), set())
    line = best_heading(headings or full[:1], rows) if first_data else full[0]
    units = {below for below in rows if line < below < (first_data or 0) and body.reads_as_units(rows[below])}
    return Top(width, rows[line], line, line + 1, units)


def best_heading(lines: list[int], rows: dict[int, list[str]]) -> int:
    """Choose the row with the most distinct names. In a tie, choose the first below the last empty line."""
    after_gap = max((line for line in lines if line - 1 not in rows), default=0)
    return max(lines, key=lambda line: (len(set(rows[line]) - {""}), line >= after_gap, -line))


def uneven_header(record: Record, rows: list[list[str]]) -> list[str] | None:
    """The names in the line above the data, where it has another number of cells. None if it is a title."""
    line, cells = record
    names, width = cells[: used(cells)], len(rows[0])
    if names[0] == "#" and len(names) == width + 1:
        return names[1:]
    if names[0].startswith(COMMENT) or len(names) < max(2, width / 2) or any(map(readings, names)):
        return None
    # R writes row names, with no heading above them.
    firsts = [row[0] for row in rows]
    are_names = len(set(firsts)) == len(rows) and not any(map(readings, firsts))
    if len(names) == width - 1 and (are_names or firsts == [str(row + 1) for row in range(len(rows))]):
        return ["", *names]
    raise InputError(
        f"line {line} names {len(names)} columns, but the rows below have {width} cells: put quotation marks "
        "around cells that hold the separator, or set data.header to false if that line is a title"
    )
