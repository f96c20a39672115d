"""What a column means. It is fitted once, to the training table, and every later cell is read by it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nablab_engine.arrays import Booleans, Floats
from nablab_engine.data.kinds import Kind
from nablab_engine.data.tables.cells import MISSING, Cells, label_key, read_labels
from nablab_engine.data.tables.dates import DOTTED_CLOCK, is_time, read_dates
from nablab_engine.data.tables.numbers import LARGEST, Amounts, Mark, readings
from nablab_engine.data.tables.units import Multipliers, unit_key


@dataclass(frozen=True)
class Meaning:
    kind: Kind
    # Numbers
    decimal: Mark = "."
    unit: str = ""  # empty if the training cells named none
    multipliers: Multipliers = "plain"
    fraction: bool = False  # 12% is 0.12, and not 12
    powers: tuple[int, int] = (-30, 30)  # the powers of ten between which the training values lay, but for 0
    # Dates
    day_first: bool | None = None  # None if no training cell was written like 01/02/2024
    clock: bool = False  # the cells are times with no date or, among numbers, durations
    # Categories
    labels: Sequence[str] = ()
    na_is_label: bool = False

    @property
    def missing(self) -> set[str]:
        """The cells that a category has no label for."""
        return MISSING - {"NA", "na"} if self.na_is_label else MISSING

    def unit_among(self, amounts: Amounts) -> str:
        """The column's unit. If training showed none, it is the one unit that these cells name, if any."""
        named = [marks for marks in (each.split(self.multipliers)[1] for each in amounts.marked) if any(marks)]
        # A save of format 1 did not keep its units, so any may be the one.
        is_unit = self.multipliers == "never" or any(marks.is_surely_a_unit for marks in named)
        return self.unit or (named[0].unit if is_unit and len({marks.key for marks in named}) == 1 else "")

    def numbers(self, amounts: Amounts) -> Floats:
        """Each cell's value in the column's unit. A cell in another unit is NaN."""
        values, keys = amounts.values.copy(), {"", unit_key(self.unit_among(amounts))}
        for marks, rows in amounts.marked.items():
            factor, left = marks.split(self.multipliers)
            values[rows] *= factor if left.key in keys else np.nan
            values[rows] /= 100 if self.fraction and left.key == "%" else 1
        values[np.abs(values) > LARGEST] = np.nan
        return values

    def is_plausible(self, values: Floats) -> Booleans:
        """Whether each value is within a factor of ten of the training values' sizes."""
        low, high = self.powers
        return (np.abs(values) >= 10.0 ** (low - 1)) & (np.abs(values) <= 10.0 ** (high + 1))

    def dates(self, texts: list[str], day_first: bool) -> Floats:
        """Each cell's moment. A time with no date is NaN among dates, as is a date among times."""
        if self.clock:
            texts = [text.replace(".", ":") if DOTTED_CLOCK.fullmatch(text.strip()) else text for text in texts]
        values = read_dates(texts, day_first)
        values[np.array([*map(is_time, texts)]) != self.clock] = np.nan
        return values

    def positions(self, cells: Cells) -> Floats:
        """Each cell's position among the labels. A label that training never saw comes after them all."""
        values, found, _ = read_labels(cells.texts(), self.missing)
        known = {label_key(label): position for position, label in enumerate(self.labels)}
        # A spreadsheet writes the label 007 as 7, and 1.5 as 1,5.
        respelled = {plain_number(label): position for position, label in enumerate(self.labels)}
        unseen = len(self.labels)
        positions = [known.get(label_key(label), respelled.get(plain_number(label), unseen)) for label in found]
        return np.array([*positions, np.nan])[np.nan_to_num(values, nan=-1).astype(int)]


def plain_number(label: str) -> float | str:
    is_plain = label.replace(",", "", 1).replace(".", "", 1).lstrip("-").isdecimal()
    return next(iter(readings(label.replace(",", ".")).values()), label) if is_plain else label
