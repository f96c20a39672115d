"""From a source's rows to a network's inputs, with statistics of the training rows only."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from nablab_engine import limits
from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.features import FEATURES
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source
from nablab_engine.errors import InputError
from nablab_engine.yielding import yield_point

NOT_A_CATEGORY = -1


@dataclass(frozen=True)
class Encoder:
    """Fills gaps, expands each row into inputs, then scales each input: (input − centre) / spread.

    A number is one input. A category is one input for each value seen in training, 1 where the row
    has that value, so a value never seen is all zeros. A point on the plane becomes its features.
    """

    source: Source
    data: DataSettings
    fills: Floats  # for each column: its median, or its commonest category
    # For each input of a table:
    column: Integers
    category: Integers
    # For each input:
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, source: Source, training_rows: Integers, data: DataSettings) -> Self:
        fills, inputs, scalings = [], [], []
        for position, name in enumerate(source.columns):
            yield_point()
            values = source.inputs[training_rows, position].astype(float)
            present = values[~np.isnan(values)]
            if name in source.categories:
                seen = by_frequency(present)[: limits.CATEGORIES]
                fills.append(seen[0] if seen else NOT_A_CATEGORY)
                inputs += [(position, category) for category in sorted(seen)]
                scalings += [(0.0, 1.0)] * len(seen)
            else:
                fills.append(float(np.median(present)) if len(present) else 0.0)
                inputs.append((position, NOT_A_CATEGORY))
                scalings.append(scaling_of(np.nan_to_num(values, nan=fills[-1]), data))
        check_size(len(source.inputs), len(inputs))
        encoder = cls(source, data, np.array(fills, float), *np.transpose(inputs), *np.transpose(scalings))
        if encoder.on_plane:
            features = encoder.expand(source.inputs[training_rows])
            centre, spread = np.transpose([scaling_of(values, data) for values in features.T])
            return replace(encoder, centre=centre, spread=spread)
        return encoder

    @property
    def on_plane(self) -> bool:
        return self.source.generated and len(self.source.columns) == 2

    @property
    def shape(self) -> tuple[int, ...]:
        return self.centre.shape

    @property
    def names(self) -> list[str]:
        """What to call each input."""
        if self.on_plane:
            return [FEATURES[name][0] for name in self.data.features]
        columns, categories = self.source.columns, self.source.categories
        return [
            columns[at] if category == NOT_A_CATEGORY else f"{columns[at]} = {categories[columns[at]][category]}"
            for at, category in zip(self.column, self.category, strict=True)
        ]

    def encode(self, rows: NDArray[Any]) -> Floats:
        """One flat row of inputs for each row given."""
        return (self.expand(rows) - self.centre) / self.spread

    def expand(self, rows: Floats) -> Floats:
        rows = np.where(np.isnan(rows), self.fills, rows)
        if self.on_plane:
            x1, x2 = rows[:, 0], rows[:, 1] * self.data.input_scale
            return np.column_stack([FEATURES[name][1](x1, x2) for name in self.data.features])
        values = rows[:, self.column]
        return np.where(self.category == NOT_A_CATEGORY, values, values == self.category)

    def describe(self) -> dict[str, Any]:
        """All that it takes to encode a row without nablab, as JSON values."""
        plane = {"features": list(self.data.features), "input_scale": self.data.input_scale}
        return {
            "columns": [self._describe_column(position) for position in range(len(self.fills))],
            **(plane if self.on_plane else {}),
            "inputs": self.names,
            "centre": self.centre.tolist(),
            "spread": self.spread.tolist(),
        }

    def _describe_column(self, position: int) -> dict[str, Any]:
        name, fill = self.source.columns[position], float(self.fills[position])
        if name not in self.source.categories:
            return {"name": name, "kind": "date" if name in self.source.dates else "number", "fill": fill}
        labels = self.source.categories[name]
        seen = [labels[category] for category in self.category[self.column == position]]
        return {"name": name, "kind": "category", "fill": labels[int(fill)] if seen else None, "categories": seen}


def by_frequency(categories: Floats) -> list[float]:
    """The categories that occur, commonest first."""
    counts = np.bincount(categories.astype(int))
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()


def scaling_of(values: Floats, data: DataSettings) -> tuple[float, float]:
    """The centre and spread of one input. One that never varies is only moved."""
    if not data.standardize:
        return 0.0, 1.0
    low, high = values.min(), values.max()
    centre, spread = (low, high - low) if data.scaling == "minmax" else (values.mean(), values.std())
    return float(centre), float(spread) if high > low and spread else 1.0


def check_size(rows: int, inputs: int) -> None:
    if not inputs:
        raise InputError("the training rows have no value in any input column")
    if rows * inputs > limits.TABLE_VALUES:
        raise InputError(
            f"one-hot encoding makes {inputs:,} inputs for each of {rows:,} rows, and the limit is "
            f"{limits.TABLE_VALUES:,} values: leave out a column that has many categories"
        )
