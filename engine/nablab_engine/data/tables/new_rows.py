"""New rows in any form that a caller has them: lists, mappings, a data frame, an array or a file."""

import logging
import os
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.tables.cells import Cells
from nablab_engine.data.tables.grid import MISSHAPEN, Container, Grid, content_of
from nablab_engine.data.tables.names import listed, numbered
from nablab_engine.data.tables.new_cells import NewRows, Schema, Writing, read_cells
from nablab_engine.data.tables.new_files import read_new_grid
from nablab_engine.errors import InputError
from nablab_engine.files import reading

Note = Callable[[str], object]
warn: Note = logging.getLogger(__name__).warning


def read_rows(rows: Any, schema: Schema, note: Note = warn) -> Floats:
    """A row of values for each row given, or else an error that names the row. `note` hears what was assumed."""
    if isinstance(rows, str | os.PathLike):
        with reading(rows) as file:
            read, grid = rows_in_file(content_of(file), schema)
            for line, reason in grid.skipped:
                if MISSHAPEN in reason:
                    raise InputError(f"line {line:,} has {reason}")
            if read.faults:
                raise InputError(read.refusal)
    elif (read := rows_given(rows, schema)).faults:
        raise InputError(read.refusal)
    for text in read.notes:
        note(text)
    return read.values


def rows_in_file(content: bytes, schema: Schema, **settings: Any) -> tuple[NewRows, Grid]:
    """A file's rows, and the file as it was cut up. `settings` say how it was saved, where a guess would not do."""
    decimal, day_first = settings.pop("decimal", None), settings.pop("day_first", None)
    grid = read_new_grid(content, schema, Container(**settings))
    rows = NewRows(grid.lines, "line")
    if len(grid.sheets) > 1:
        rows.notes.append(f"The rows are those of “{grid.settings['sheet']}”; the file has {listed(grid.sheets)}.")
    if schema.is_named and not grid.settings["header"]:
        rows.notes.append(f"The file has no header, so its columns are taken to be {listed(list(grid.columns))}.")
    skipped: dict[str, list[int]] = {}
    for line, reason in grid.skipped:
        skipped.setdefault(reason, []).append(line)
    rows.notes += [f"Skipped {numbered('line', lines)}: {reason}." for reason, lines in list(skipped.items())[:10]]
    cells = {name: grid.columns[spelled] for name, spelled in schema.find(grid.columns).items()}
    # A file of one column has no separator to tell which program saved it.
    separator = grid.settings.get("separator") if len(grid.columns) > 1 else None
    return read_cells(schema, cells, rows, Writing(separator, decimal, day_first), {}), grid


def rows_given(rows: Any, schema: Schema) -> NewRows:
    columns = columns_of(rows, schema)
    lengths = {len(values) for values in columns.values()}
    if len(lengths) > 1:
        raise InputError(f"the columns should be of one length; got {listed([*map(str, sorted(lengths))])}")
    cells, numbers = {}, {}
    for name, values in columns.items():
        kind = schema.meanings[name].kind
        is_numeric = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
        are_days = kind == "date" and isinstance(rows, np.ndarray)  # as a source holds them
        if not len(values) or (is_numeric and (kind == "number" or are_days)):
            numbers[name] = np.asarray(values, float)
        elif kind == "number" and set(map(type, values)) <= {int, float}:
            numbers[name] = np.array(values, float)
        elif kind == "number":
            numbers[name] = np.array([value if isinstance(value, Real) else np.nan for value in values], float)
            cells[name] = Cells.of(None if isinstance(value, Real) else value for value in values)
        else:
            cells[name] = Cells.of(values)
    return read_cells(schema, cells, NewRows(np.arange(lengths.pop()) + 1, "row"), Writing(), numbers)


def columns_of(rows: Any, schema: Schema) -> dict[str, Any]:
    """Each input's values. They are found by name wherever both the rows and the training table have names."""
    if hasattr(rows, "columns"):  # a data frame
        names = list(rows.columns)
        if len(set(names)) < len(names):
            raise InputError("two columns of the data frame have one name")
        named = {str(name): rows[name].to_numpy() for name in names}
        is_named = any(isinstance(name, str) and not name.isdecimal() for name in names)
        if is_named != schema.is_named and len(named) == len(schema.inputs):
            return dict(zip(schema.inputs, named.values(), strict=True))
    elif hasattr(rows, "keys"):  # columns by name, or one row
        named = {str(name): np.atleast_1d(np.array(values, object)) for name, values in rows.items()}
    elif isinstance(rows, np.ndarray) and rows.dtype.names:
        named = {name: rows[name] for name in rows.dtype.names}
    elif isinstance(rows, Sequence) and rows and all(hasattr(row, "keys") for row in rows):
        keys = dict.fromkeys(name for row in rows for name in row.keys())  # noqa: SIM118 (a row of pandas too)
        named = {str(name): [row.get(name) for row in rows] for name in keys}
    else:
        table = rows if isinstance(rows, np.ndarray) else np.array(rows, object)
        if table.shape[1:] != (len(schema.inputs),):
            expected = f"(n, {len(schema.inputs)}), for {listed(schema.inputs)}"
            raise InputError(f"rows should have the shape {expected}; got {table.shape}")
        return dict(zip(schema.inputs, table.T, strict=True))
    return {name: named[spelled] for name, spelled in schema.find(named).items()}
