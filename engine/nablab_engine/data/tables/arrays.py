"""A caller's own arrays as a table."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine import limits
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source
from nablab_engine.data.tables.cells import Cells
from nablab_engine.data.tables.columns import Column
from nablab_engine.data.tables.fitting import with_powers
from nablab_engine.data.tables.grid import Grid
from nablab_engine.data.tables.header import distinct_names
from nablab_engine.data.tables.meaning import Meaning
from nablab_engine.data.tables.numbers import LARGEST
from nablab_engine.data.tables.table import table_of
from nablab_engine.errors import InputError


def table_source(x: NDArray[Any], y: NDArray[Any], data: DataSettings, header: list[str]) -> Source:
    """Without a header, columns are named by position. Every column of numbers is an input, even an id."""
    x = x[:, None] if x.ndim == 1 else x
    if x.ndim != 2 or not x.size or y.shape != x.shape[:1]:
        raise InputError(f"data: X should be (rows, columns) and y (rows,); got {x.shape} and {y.shape}")
    if len(x) > limits.TABLE_ROWS or x.shape[1] > limits.TABLE_COLUMNS:
        raise InputError(
            f"data: the limit is {limits.TABLE_ROWS:,} rows of {limits.TABLE_COLUMNS:,}; got {x.shape}"
        )

    names = distinct_names([*(header or [""] * x.shape[1]), "y"])
    known, cells = {}, dict.fromkeys(names, Cells(""))
    for name, values in zip(names, [*x.T, y], strict=True):
        if values.dtype.kind in "iuf":
            if (np.abs(values := values.astype(float)) > LARGEST).any():
                raise InputError(f"data: column {name} has a value that is infinite, or beyond ±{LARGEST:g}")
            meaning = Meaning("number", fraction=not (np.abs(values) > 1).any())
            known[name] = Column(name, with_powers(meaning, values), values)
        else:
            cells[name] = Cells.of(values.tolist())
    settings = data.model_copy(update={"target": names[-1] if data.target is None else data.target})
    return table_of(Grid(cells, np.arange(len(x))), settings, known).source
