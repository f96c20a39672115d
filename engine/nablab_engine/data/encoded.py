"""A split's inputs, encoded a chunk at a time: once and kept or, for many images, as they are needed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nablab_engine.arrays import Floats, Integers, chunks
from nablab_engine.data.source import Source

Encode = Callable[[NDArray[Any]], Floats]

KEPT_VALUES = 16_000_000
KEPT_ROWS = 2_000  # a split as short as this is used whole, in place of a sample of it


@dataclass(frozen=True)
class Encoded:
    """Stands in for an array with a row for each example, and encodes only the rows that are asked for."""

    source: Source
    rows: Integers
    encode: Encode
    width: int
    dtype: np.dtype[Any]
    nbytes = 0

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, positions: slice | Integers) -> Floats:
        inputs, rows = self.source.inputs, self.rows[positions]
        x = np.empty((len(rows), self.width), self.dtype)
        for chunk in chunks(len(rows), max(self.width, inputs[0].size)):
            x[chunk] = self.encode(inputs[rows[chunk]])
        return x

    def take(self, positions: Integers, axis: int) -> Floats:
        return self[positions]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return self[:]


def encoded(source: Source, rows: Integers, encode: Encode, width: int, dtype: DTypeLike) -> Floats:
    """Inputs are four times the size of pixels, and each crop or filter that is tried would keep its own copy."""
    x = Encoded(source, rows, encode, width, np.dtype(dtype))
    is_large = source.is_images and len(rows) > KEPT_ROWS and len(rows) * width > KEPT_VALUES
    return cast(Floats, x) if is_large else x[:]
