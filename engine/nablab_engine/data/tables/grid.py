"""A file as named columns of text, with an account of every row that was left out."""

import os
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nablab_engine import limits
from nablab_engine.arrays import Integers
from nablab_engine.data.tables.cells import END, Cells, label_key
from nablab_engine.data.tables.header import Top, find_top, used
from nablab_engine.data.tables.text import Record, text_records
from nablab_engine.errors import InputError

if TYPE_CHECKING:
    from nablab_engine.recipe import Data

SAMPLE_RECORDS, SAMPLE_CELLS = 300, 100_000
CHUNK_ROWS, FOOT_ROWS = 256, 3
TOTALS = re.compile(r"(grand |sub)?(totals?|totale|totaal|sum|summe|gesamt|average|mean):?")
NOT_TABLES = {
    (b"\xd0\xcf\x11\xe0",): "an xls file or a workbook with a password",
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!"): "a compressed file",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "a single picture",
    (b"%PDF",): "a PDF",
    (b"PAR1",): "a Parquet file",
    (b"\x93NUMPY",): "a single NumPy array",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<?xml"): "a web page or XML",
    (b'{"', b"[{", b"{\n", b"[\n", b"{\r", b"[\r"): "JSON",
}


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


def read_grid(content: bytes, data: "Data") -> Grid:
    for signatures, what in NOT_TABLES.items():
        if content.startswith(signatures):
            raise InputError(f"this is {what}, not a table in CSV, TSV or xlsx")
    if content.startswith(b"PK\x03\x04"):
        from nablab_engine.data.tables.workbook import workbook_records

        records, sheet, sheets = workbook_records(content, data.sheet)
        settings = {"sheet": sheet}
    else:
        check_lines(content)
        records, encoding, separator = text_records(content, data.encoding, data.separator)
        settings, sheets = {"encoding": encoding, "separator": separator}, []
    sample = first_records(records)
    top = find_top(sample, data.header)
    columns, lines, skipped = gather(chain(sample, records), top)
    return Grid(columns, lines, skipped, {**settings, "header": top.header is not None}, sheets)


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


def gather(records: Iterable[Record], top: Top) -> tuple[dict[str, Cells], Integers, list[Skipped]]:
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
        if is_plain or not (reason := fault_in(line, cells, top)):
            rows.append(cells)
            lines.append(line)
            if len(rows) == CHUNK_ROWS:
                store(rows[:-FOOT_ROWS])
                del rows[:-FOOT_ROWS]
        elif line != top.header_line:
            skipped.append(Skipped(line, reason))
    while len(rows) > 1 and is_totals(rows[-1], rows[:-1], pieces):
        rows.pop()
        skipped.append(Skipped(lines.pop(), "a row of totals"))
    store(rows)

    if not lines:
        raise InputError("the table has no rows of data")
    # Empty rows at the end are not rows of the table at all.
    skipped = sorted(each for each in skipped if each.line < lines[-1] or each.reason != "an empty row")
    columns = {name: Cells(END.join(pieces.pop(0))) for name in top.names}
    return columns, np.array(lines), skipped


def fault_in(line: int, cells: list[str], top: Top) -> str | None:
    """Why a record is not a row of data."""
    if not any(cells):
        return "an empty row"
    if line < top.start:
        return "above the table"
    if line in top.units:
        return "units, or a second header"
    if len(cells) < top.width or any(cells[top.width :]):
        count = min(len(cells), max(used(cells), top.width))
        return f"{count} {'cell' if count == 1 else 'cells'} where the table has {top.width}"
    if top.header and all(cell.strip() == name.strip() for cell, name in zip(cells, top.header, strict=False)):
        return "the header again"
    return None


def is_totals(last: list[str], others: list[list[str]], pieces: list[list[str]]) -> bool:
    """Whether the last row starts with a word such as Total, which no other row has in that column."""
    at, word = next((at, cell) for at, cell in enumerate(last) if cell)
    above = chain((row[at] for row in others), (cell for piece in pieces[at] for cell in piece.split(END)))
    return bool(TOTALS.fullmatch(label_key(word))) and word not in above
