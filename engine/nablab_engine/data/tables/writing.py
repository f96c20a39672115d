"""Writing a table that a spreadsheet will open."""

import csv
import io
import re
from math import isnan

import numpy as np

from nablab_engine.arrays import Floats, by_class
from nablab_engine.data.source import Source
from nablab_engine.data.tables.numbers import Mark, readings

FORMULA_STARTS = tuple("=+-@＝＋－＠")
PLAIN_NUMBER = re.compile(r"-\d+([.,]\d+)?")
DIGITS = 7  # about what float32 holds


def prediction_columns(predictions: Floats, source: Source, mark: Mark = ".") -> list[list[str]]:
    """Each column's name, and then its cells. A row whose prediction is NaN is left empty."""

    def written(values: Floats, digits: int = DIGITS) -> list[str]:
        return ["" if isnan(value) else f"{value:.{digits}g}".replace(".", mark) for value in values.tolist()]

    answer = f"predicted {source.target}"
    if not source.classes:
        # A target such as 1,700,000,000 ± 20 needs the digits of its offset as well.
        offset = np.abs(source.targets).max() / (np.ptp(source.targets) or np.inf)
        return [[answer, *written(predictions, DIGITS + int(np.log10(max(offset, 1))))]]
    chances = by_class(predictions)
    likeliest = np.where(np.isnan(chances[:, 0]), "", np.array(source.classes, object)[chances.argmax(axis=1)])
    each = ([f"chance of {name}", *written(values)] for name, values in zip(source.classes, chances.T, strict=True))
    return [[answer, *likeliest], *each]


def csv_text(columns: list[list[str]], separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(zip(*(map(as_text, cells) for cells in columns), strict=True))
    return text.getvalue()


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if not cell.lstrip().startswith(FORMULA_STARTS) or PLAIN_NUMBER.fullmatch(cell):
        return cell
    return cell if readings(cell) and cell[-1].isdecimal() else f"'{cell}"
