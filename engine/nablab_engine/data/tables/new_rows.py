"""Rows that a network has never seen, read the way its training table was."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.source import Source
from nablab_engine.data.tables.cells import Cells, label_key
from nablab_engine.data.tables.columns import Column, Style, listed, matching, read_column
from nablab_engine.data.tables.grid import Grid, read_grid
from nablab_engine.errors import InputError
from nablab_engine.files import ENCODINGS

if TYPE_CHECKING:
    from nablab_engine.recipe import Data


def rows_given(rows: Any, source: Source) -> Floats:
    """From a mapping for each row, or from the input columns in order. Categories are given by their labels."""
    if isinstance(rows, Sequence) and rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        columns = {str(name): Cells.of(row.get(name) for row in rows) for name in names}
    else:
        table = rows if isinstance(rows, np.ndarray) else np.array(rows, object)
        if table.shape[1:] != (len(source.columns),):
            expected = f"(n, {len(source.columns)}), for {listed(source.columns)}"
            raise InputError(f"rows should have the shape {expected}; got {table.shape}")
        if not len(table) or (table.dtype.kind in "biuf" and not source.categories):
            return table.astype(float)
        columns = {name: Cells.of(values.tolist()) for name, values in zip(source.columns, table.T, strict=True)}
    read = read_inputs(columns, source, Style(".", source.resolved.get("day_first", True)))
    for column in read:
        for text in column.unreadable.values():
            raise InputError(f"rows: {column.name} should be a {column.kind}; got {text!r:.40}")
    return np.column_stack([column.values for column in read])


def rows_in_file(content: bytes, source: Source, data: "Data") -> tuple[Floats, Grid, list[str]]:
    """The rows of a table file, the file as it was cut up, and what the user should know about it."""
    # It may have been saved another way than the training table was, unless in an encoding that cannot be guessed.
    named = None if data.encoding in ENCODINGS else data.encoding
    grid = read_grid(content, type(data)(encoding=named))
    if not grid.settings["header"] and len(grid.columns) == len(source.columns):
        grid = replace(grid, columns=dict(zip(source.columns, grid.columns.values(), strict=True)))
    same_form = grid.settings.get("separator") == data.separator
    usual = Style(data.decimal or ".", data.day_first is not False) if same_form else None
    style = Style.guess(grid.columns.values(), grid.settings.get("separator"), usual)
    read = read_inputs(grid.columns, source, style)
    notes = [f"Skipped line {line:,}: {reason}." for line, reason in grid.skipped[:5]]
    notes += [f"Skipped {len(grid.skipped) - 5:,} more."] if len(grid.skipped) > 5 else []
    notes += [note for column in read for note in column.remarks(grid.lines)]
    grid = replace(grid, settings={**grid.settings, "decimal": style.decimal})
    return np.column_stack([column.values for column in read]), grid, notes


def read_inputs(columns: dict[str, Cells], source: Source, style: Style) -> list[Column]:
    found = {name: matching(list(columns), name) for name in source.columns}
    if absent := [name for name, match in found.items() if match is None]:
        raise InputError(f"the new rows lack {listed(absent)}; they have {listed(list(columns))}")
    return [read_input(name, columns[str(match)], source, style) for name, match in found.items()]


def read_input(name: str, cells: Cells, source: Source, style: Style) -> Column:
    if name not in source.categories:
        return read_column(name, cells, "date" if name in source.dates else "number", style)
    column = read_column(name, cells, "category", style)
    known = {label_key(label): position for position, label in enumerate(source.categories[name])}
    unseen = [label for label in column.labels if label_key(label) not in known]
    positions = np.array([*(known.get(label_key(label), len(known)) for label in column.labels), np.nan])
    notes = [f"not in the training table, so taken as none of its categories: {listed(unseen)}"] if unseen else []
    return replace(column, values=positions[np.nan_to_num(column.values, nan=-1).astype(int)], notes=notes)
