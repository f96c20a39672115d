"""A file as named columns of text, with an account of every row that was left out."""

import os
import re
from array import array
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import IO, Any, NamedTuple, Self

import numpy as np

from nablab_engine import limits
from nablab_engine.arrays import Booleans, Integers
from nablab_engine.data.tables.cells import END, Cells, Format, label_key
from nablab_engine.data.tables.header import Top, find_top
from nablab_engine.data.tables.packed import unpacked
from nablab_engine.data.tables.text import Record, table_encoding, text_records, used, without_runs
from nablab_engine.data.tables.workbook import Workbook
from nablab_engine.errors import InputError
from nablab_engine.zips import ZIP_START

SAMPLE_RECORDS, SAMPLE_CELLS = 300, 100_000
CHUNK_ROWS, FOOT_ROWS = 256, 3
TOTALS = re.compile(r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|average|mean):?")
MISSHAPEN = "where the table has"
# How each of these files starts.
NOT_TABLES = {
    rb"\xd0\xcf\x11\xe0": "an xls file or a workbook with a password",
    rb"7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd|\x1f\x8b|.{257}ustar[\0 ]": "a 7z, rar, zstd or tar archive",
    rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP|II\*\0|MM\0\*": "a single picture",
    rb"\0...ftyp(hei|hev|mif1|msf1)": "a HEIC picture",
    rb"\0\0\x08[\x01\x03]": "one of MNIST's idx files, which go into a zip together",
    rb"%PDF": "a PDF",
    rb"PAR1": "a Parquet file",
    rb"ARROW1": "a Feather file",
    rb"SQLite format 3": "an SQLite database",
    rb"\x80[\x02-\x05]": "a Python pickle",
    rb"\x93NUMPY": "a single NumPy array",
    rb"<!DOCTYPE|<!doctype|<html|<\?xml": "a web page or XML",
    rb'\{"|\[\{|[\[{][\r\n]': "JSON",
}


@dataclass(frozen=True)
class Container:
    """How a file holds its cells. Whatever is not given is guessed."""

    header: bool | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    rules: int = 2


class Skipped(NamedTuple):
    line: int
    reason: str


@dataclass(frozen=True)
class Grid:
    columns: dict[str, Cells]
    lines: Integers  # each row's line in the file
    skipped: list[Skipped] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)  # the data settings that it was read with
    sheets: list[str] = field(default_factory=list)

    def only(self, kept: Booleans, reason: str) -> Self:
        """Keep these rows, and list the others as skipped for this reason."""
        columns = {
            name: replace(cells, joined=END.join(compress(cells.texts(), kept)))
            for name, cells in self.columns.items()
        }
        skipped = self.skipped + [Skipped(line, reason) for line in self.lines[~kept].tolist()]
        return replace(self, columns=columns, lines=self.lines[kept], skipped=skipped)


@dataclass(frozen=True)
class Records:
    """A file's records, of which the first have been read already."""

    sample: list[Record]
    rest: Iterator[Record]
    settings: dict[str, Any]
    sheets: list[str]
    formats: dict[int, Format]  # by column; this is complete only after every record is read

    def grid(self, top: Top, rows: Iterable[Record] | None = None, labels: Collection[str] = ()) -> Grid:
        """`rows` stands in for the records. A row that starts with one of the `labels` is not taken for totals."""
        columns, lines, skipped = gather(rows or self, top, labels)
        named = {name: Cells(columns[at], self.formats.get(at)) for at, name in enumerate(top.names)}
        return Grid(named, lines, skipped, {**self.settings, "header": top.header is not None}, self.sheets)

    def __iter__(self) -> Iterator[Record]:
        return chain(self.sample, self.rest)


def read_grid(content: bytes, container: Container) -> Grid:
    content, member, members = unpacked(content, container.sheet)
    records = records_in(content, replace(container, sheet=None) if member else container)
    grid = records.grid(find_top(records.sample, container.header))
    return replace(grid, settings=grid.settings | {"sheet": member}, sheets=members) if member else grid


def records_in(content: bytes, container: Container) -> Records:
    """Open a workbook or a text file, and read its first records."""
    refuse_other_files(content)
    if content.startswith(ZIP_START):
        return sheet_records(Workbook(content), container)
    check_lines(content)
    encoding = container.encoding or table_encoding(content)
    records, separator = text_records(content, encoding, container.separator)
    if separator == "\t" and container.rules > 1:
        records = without_runs(chain(sample := first_records(records), records), sample)
    return Records(first_records(records), records, {"encoding": encoding, "separator": separator}, [], {})


def sheet_records(workbook: Workbook, container: Container) -> Records:
    records, sheet, formats = workbook.records(container.sheet, as_shown=container.rules > 1)
    return Records(first_records(records), records, {"sheet": sheet}, workbook.names, formats)


def refuse_other_files(content: bytes) -> None:
    for start, what in NOT_TABLES.items():
        if re.match(start, content, re.DOTALL):
            raise InputError(f"this is {what}, not a table in CSV, TSV or xlsx")


def content_of(file: IO[bytes]) -> bytes:
    if (size := file.seek(0, os.SEEK_END)) > limits.TABLE_BYTES:
        raise InputError(f"a table is limited to {limits.TABLE_BYTES // 10**6} MB; got {size / 1e6:,.1f} MB")
    file.seek(0)
    return file.read(size)


def check_lines(content: bytes) -> None:
    """Refuse at once what is far past the limit, with room for empty lines and for line breaks in cells."""
    if (lines := max(content.count(b"\n"), content.count(b"\r"))) > 3 * limits.TABLE_ROWS:
        raise InputError(f"a table is limited to {limits.TABLE_ROWS:,} rows; this one has {lines:,} lines")


def first_records(records: Iterator[Record]) -> list[Record]:
    sample, rows, cells = [], 0, 0
    for record in records:
        if (width := used(record[1])) > limits.TABLE_COLUMNS:
            raise InputError(f"a table is limited to {limits.TABLE_COLUMNS:,} columns; got {width:,}")
        sample.append(record)
        rows, cells = rows + bool(width), cells + width
        if rows == SAMPLE_RECORDS or cells > SAMPLE_CELLS:
            break
    return sample


def gather(
    records: Iterable[Record], top: Top, labels: Collection[str]
) -> tuple[list[str], Integers, list[Skipped]]:
    """Turn rows into columns, a few at a time."""
    pieces: list[list[str]] = [[] for _ in range(top.width)]
    lines, skipped, rows = array("q"), list[Skipped](), list[list[str]]()

    def store(rows: list[list[str]]) -> None:
        for column, cells in zip(pieces, zip(*rows, strict=False), strict=False):
            column.append(END.join(cells))
        if len(lines) > limits.TABLE_ROWS:
            raise InputError(f"a table is limited to {limits.TABLE_ROWS:,} rows")

    width, first_name = top.width, top.header and top.header[0]
    below_top = max([top.start - 1, *top.units])
    for line, cells in records:
        is_plain = len(cells) == width and cells[0] and cells[0] != first_name and line > below_top
        if is_plain or not (reason := reason_to_skip(line, cells, top)):
            rows.append(cells)
            lines.append(line)
            if len(rows) == CHUNK_ROWS:
                store(rows[:-FOOT_ROWS])
                del rows[:-FOOT_ROWS]
        elif line != top.header_line:
            skipped.append(Skipped(line, reason))
    while len(rows) > 1 and is_totals(rows[-1], rows[:-1], pieces, labels):
        rows.pop()
        skipped.append(Skipped(lines.pop(), "a row of totals"))
    store(rows)

    if not lines:
        raise InputError("the table has no rows of data")
    # Empty rows at the end are not rows of the table at all.
    skipped = sorted(each for each in skipped if each.line < lines[-1] or each.reason != "an empty row")
    return [END.join(pieces.pop(0)) for _ in range(width)], np.array(lines), skipped


def reason_to_skip(line: int, cells: list[str], top: Top) -> str | None:
    """Why a record is not a row of data."""
    if not any(cells):
        return "an empty row"
    if line < top.start:
        return "above the table"
    if line in top.units:
        return "units, or a second header"
    if len(cells) < top.width or any(cells[top.width :]):
        count = min(len(cells), max(used(cells), top.width))
        return f"{count} {'cell' if count == 1 else 'cells'} {MISSHAPEN} {top.width}"
    if top.header and all(cell.strip() == name.strip() for cell, name in zip(cells, top.header, strict=False)):
        return "the header again"
    return None


def is_totals(last: list[str], others: list[list[str]], pieces: list[list[str]], labels: Collection[str]) -> bool:
    """Whether the last row starts with a word such as Total, which no other row has in that column."""
    at, word = next((at, cell) for at, cell in enumerate(last) if cell)
    above = chain((row[at] for row in others), (cell for piece in pieces[at] for cell in piece.split(END)))
    return bool(TOTALS.fullmatch(label_key(word))) and label_key(word) not in labels and word not in above
