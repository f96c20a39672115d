"""A file of new rows. Only its container is worked out afresh: its encoding, separator and sheet."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nablab_engine.data.tables.cells import Cells, has_value, label_key
from nablab_engine.data.tables.dates import is_date, parse_duration
from nablab_engine.data.tables.grid import Container, Grid, Records, records_in, refuse_other_files, sheet_records
from nablab_engine.data.tables.header import Top, find_top, uneven_header
from nablab_engine.data.tables.meaning import Meaning
from nablab_engine.data.tables.names import listed, matches
from nablab_engine.data.tables.new_cells import Schema
from nablab_engine.data.tables.numbers import readings
from nablab_engine.data.tables.packed import unpacked
from nablab_engine.data.tables.text import SEPARATORS, Record, table_encoding, used
from nablab_engine.data.tables.workbook import Workbook
from nablab_engine.errors import InputError
from nablab_engine.zips import ZIP_START

HEADER_LINES = 40  # a header is looked for among this many records


class Candidate(NamedTuple):
    """One way to cut a file up, and how well the result suits the training table."""

    records: Records
    top: Top
    fit: float  # the share of the first rows that have the right width


def read_new_grid(content: bytes, schema: Schema, container: Container) -> Grid:
    """Read the file's rows. If it has no header, its columns get the training table's names."""
    content, member, members = unpacked(content, container.sheet)
    container = replace(container, sheet=None) if member else container
    refuse_other_files(content)
    if content.startswith(ZIP_START):
        records, top, _ = first_suitable_sheet(Workbook(content), schema, container)
    else:
        container = replace(container, encoding=container.encoding or table_encoding(content, schema.encoding))
        records, top, _ = best_separator(content, schema, container)
    labels = {label_key(label) for meaning in schema.meanings.values() for label in meaning.labels}
    grid = records.grid(top, padded(records, top, schema, records.sample), labels)
    if top.header is None:
        grid = replace(grid, columns=dict(zip(unnamed(top.width, schema), grid.columns.values(), strict=True)))
    return replace(grid, settings=grid.settings | {"sheet": member}, sheets=members) if member else grid


def first_suitable_sheet(workbook: Workbook, schema: Schema, container: Container) -> Candidate:
    """Choose the sheet that was open when the workbook was saved, or else the next that has the columns."""
    errors = []
    for sheet in [container.sheet] if container.sheet else workbook.active_first:
        try:
            return candidate(sheet_records(workbook, Container(sheet=sheet)), schema, container.header)
        except InputError as error:
            errors.append(f"sheet {sheet}: {error}" if len(workbook.names) > 1 else str(error))
    raise InputError(errors[0] if errors else "the workbook has no sheet")


def best_separator(content: bytes, schema: Schema, container: Container) -> Candidate:
    """Choose the separator that gives the training table's columns. For a file of one column, any will do."""
    candidates = []
    for separator in container.separator or SEPARATORS:
        with suppress(InputError):
            records = records_in(content, replace(container, separator=separator))
            candidates.append(candidate(records, schema, container.header))
    if not candidates:  # the likeliest separator gives the clearest message
        return candidate(records_in(content, container), schema, container.header)
    return max(candidates, key=lambda each: (each.top.header is not None, each.fit))


def candidate(records: Records, schema: Schema, header: bool | None) -> Candidate:
    sample = [(line, cells) for line, cells in records.sample if any(cells)]
    if not sample:
        raise InputError("the file is empty")
    top = None if header is False else named_top(sample, schema, header)
    top = top or (None if header else unnamed_top(sample, schema))
    if top is None:
        guess = find_top(records.sample, header)
        if guess.header:
            schema.find(guess.names)
        raise InputError(
            f"the file names none of the columns, so its rows should have the cells {listed(schema.inputs)}; "
            f"got {listed(next(cells for line, cells in sample if line >= guess.start))}"
        )
    rows = [cells for line, cells in padded(sample, top, schema, sample) if line >= top.start]
    return Candidate(records, top, sum(used(cells) <= top.width <= len(cells) for cells in rows) / (len(rows) or 1))


def named_top(sample: list[Record], schema: Schema, header: bool | None) -> Top | None:
    """Start the table at the first line that names every input."""
    for at, (line, cells) in enumerate(sample[:HEADER_LINES]):
        names = cells[cells[0] == "#" and len(cells) > 1 : used(cells)]
        below = [cells for _, cells in sample[at + 1 :]]
        if not set(schema.inputs) <= set(matches(Top(len(names), names, 0, 0, set()).names, schema.meanings)):
            continue
        # Columns that are named by their positions have a header only where it is written out in full.
        if not (schema.is_named or header or (below and sorted(names) in positions_written(schema))):
            return None
        if below and all(used(cells) == len(names) + 1 for cells in below) and len(names) > 1:
            names = uneven_header((line, names), [cells[: used(cells)] for cells in below]) or names
        top = Top(len(names), names, line, line + 1, set())
        return replace(top, units={line for line, cells in sample[at + 1 : -1][:2] if is_units(cells, top, schema)})
    return None


def positions_written(schema: Schema) -> list[list[str]]:
    """The headers that pandas gives to unnamed columns. A row of 0 and 1 is too likely to be data."""
    return [sorted(names) for names in (schema.inputs, schema.meanings) if len(names) > 2]


def is_units(cells: list[str], top: Top, schema: Schema) -> bool:
    """Whether a row has words with no digit in all its columns of numbers and dates, and no known label."""
    found, row = schema.find(top.names), dict(zip(top.names, cells, strict=False))
    given = [(schema.meanings[name], row.get(found[name], "")) for name in schema.inputs]
    words = [cell for meaning, cell in given if meaning.kind != "category" and has_value(cell)]
    return bool(words) and not any(is_of(meaning, cell) for meaning, cell in given)


def unnamed_top(sample: list[Record], schema: Schema) -> Top | None:
    """Start the table at the first line of a suitable width, if that line looks like data."""
    [(length, _)] = Counter(len(cells) for _, cells in sample).most_common(1)
    rows = [(line, cells) for line, cells in sample if len(cells) == length]
    width = length if unnamed(length, schema) else max(used(cells) for _, cells in rows)
    line, first = rows[0]
    given = [(schema.meanings[name], cell) for name, cell in zip(unnamed(width, schema), first, strict=False)]
    readable = [is_of(meaning, cell) for meaning, cell in given if meaning.kind != "ignored" and has_value(cell)]
    return Top(width, None, 0, line, set()) if given and 2 * sum(readable) >= max(len(readable), 1) else None


def unnamed(width: int, schema: Schema) -> list[str]:
    """The columns that a row of this many cells has: the inputs, all of them, or all but the target."""
    choices = schema.inputs, list(schema.meanings), [name for name in schema.meanings if name != schema.target]
    return next((names for names in choices if len(names) == width), [])


def is_of(meaning: Meaning, cell: str) -> bool:
    if meaning.kind == "category":
        return bool(meaning.positions(Cells(cell))[0] < len(meaning.labels))
    return bool(readings(cell)) or is_date(cell) or not np.isnan(parse_duration(cell))


def padded(records: Iterable[Record], top: Top, schema: Schema, sample: list[Record]) -> Iterator[Record]:
    """Rows may leave off the target's cell, and any last cells that are not inputs."""
    names = top.names if top.header else unnamed(top.width, schema)
    found = matches(names, schema.meanings)
    needed = 1 + max(names.index(found[name]) for name in schema.inputs)
    target = names.index(found[schema.target]) if schema.target in found else None
    # A short row could lack any cell, so a target among the inputs must be absent from every row.
    lacks_target = all(len(cells) == top.width - 1 for line, cells in sample if line >= top.start and any(cells))
    for line, cells in records:
        if line >= top.start and any(cells) and len(cells) < top.width:
            if target is not None and lacks_target:
                cells = [*cells[:target], "", *cells[target:]]
            elif len(cells) >= needed and (target is None or target >= needed):
                cells = cells + [""] * (top.width - len(cells))
        yield line, cells
