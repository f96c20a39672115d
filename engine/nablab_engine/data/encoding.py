"""From a source's rows to a network's inputs, with statistics of the training rows only."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.features import FEATURES
from nablab_engine.data.source import Source

if TYPE_CHECKING:
    from nablab_engine.recipe import Data


@dataclass(frozen=True)
class Encoder:
    """Expands rows into inputs, then scales each: (input − centre) / spread."""

    data: "Data"
    on_plane: bool
    names: list[str]
    shape: tuple[int, ...]
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, source: Source, training_rows: Integers, data: "Data") -> Self:
        on_plane = source.generated and len(source.columns) == 2
        names = [FEATURES[name][0] for name in data.features] if on_plane else source.columns
        centre, spread = scaling_of(expand(source.inputs[training_rows], data, on_plane), data)
        return cls(data, on_plane, names, (len(names),), centre, spread)

    def encode(self, rows: NDArray[Any]) -> Floats:
        """One flat row of inputs for each row given."""
        return (expand(rows, self.data, self.on_plane) - self.centre) / self.spread


def expand(rows: Floats, data: "Data", on_plane: bool) -> Floats:
    if not on_plane:
        return rows
    x1, x2 = rows[:, 0], rows[:, 1] * data.input_scale
    return np.column_stack([FEATURES[name][1](x1, x2) for name in data.features])


def scaling_of(values: Floats, data: "Data") -> tuple[Floats, Floats]:
    """The centre and spread of each column. One that never varies is only moved."""
    if not data.standardize:
        return np.zeros(values.shape[1]), np.ones(values.shape[1])
    low, high = values.min(axis=0), values.max(axis=0)
    centre, spread = (low, high - low) if data.scaling == "minmax" else (values.mean(axis=0), values.std(axis=0))
    return centre, np.where(high > low, spread, 1)
