"""The kinds of array that the engine passes around, and two common ways to handle them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine.yielding import yield_point

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Booleans = NDArray[np.bool_]

CHUNK_VALUES = 250_000  # about what fits in the processor's cache


def chunks(rows: int, values_per_row: int, fewest: int = 1) -> Iterator[slice]:
    """Work through a large array a few rows at a time, so that it needs no second copy and can be suspended."""
    return slices(rows, max(CHUNK_VALUES // values_per_row, fewest))


def slices(rows: int, size: int) -> Iterator[slice]:
    for start in range(0, rows, size):
        if start:
            yield_point()
        yield slice(start, start + size)


def by_class(predictions: Floats) -> Floats:
    """A column of chances for each class, even where there are only two."""
    return predictions if predictions.ndim == 2 else np.column_stack([1 - predictions, predictions])
