"""Working out what a training column means, from its cells."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.tables.cells import MISSING
from nablab_engine.data.tables.meaning import Meaning
from nablab_engine.data.tables.numbers import LARGEST, Amounts
from nablab_engine.data.tables.units import Marks, Multipliers, unit_key

FEW = 10  # distinct values
CODE = re.compile(r"[A-Z][A-Z&/ ]{1,4}")
ANSWERS = {"YES", "NO", "TRUE", "FALSE", "MALE", "LOW", "HIGH", "PASS", "FAIL", "POS", "NEG", "ON", "OFF"}


def fit_unit(amounts: Amounts) -> Meaning:
    """The unit of a column in which any share of the cells may name it."""
    multipliers = multipliers_in(amounts)
    counts: Counter[str] = Counter()
    examples: dict[str, Marks] = {}
    for marks, rows in amounts.marked.items():
        if any(left := marks.split(multipliers)[1]):
            counts[left.key] += len(rows)
            examples.setdefault(left.key, left)
    if not counts:
        return Meaning("number", multipliers=multipliers)
    [(key, count)] = counts.most_common(1)
    unnamed = np.count_nonzero(np.abs(amounts.values) > 0) - counts.total()
    is_varied = len(np.unique(amounts.values)) > FEW
    # 1a and 2a, beside 1 and 2, are labels.
    is_unit = examples[key].is_surely_a_unit or unnamed <= 0 or (is_varied and count > 1)
    is_agreed = len(counts) == 1 or count >= unnamed
    return Meaning("number", unit=examples[key].unit if is_unit and is_agreed else "", multipliers=multipliers)


def multipliers_in(amounts: Amounts) -> Multipliers:
    """Beside 950 k, 1.2 m is in millions. A letter that every cell has, as in 300K and 310K, is a unit."""
    words = {marks.multiplier for marks in amounts.marked} - {""}
    if len(words) > 1:
        return "always"
    is_one_letter = all(not marks.currency and len(marks.suffix.strip()) == 1 for marks in amounts.marked)
    return "never" if words and is_one_letter and not amounts.bare.any() else "plain"


def holds_fractions(amounts: Amounts, unit: str) -> bool:
    """Whether 12% would be 0.12 among the column's bare numbers."""
    bare = np.abs(amounts.bare)
    if not bare.any() or bare.max() > 1:
        return False
    percentages = [amounts.values[rows] for marks, rows in amounts.marked.items() if marks.key == "%"]
    return not unit or (unit_key(unit) == "%" and np.median(np.abs(np.concatenate(percentages))) > 5)


def with_powers(meaning: Meaning, values: Floats) -> Meaning:
    sizes = np.abs(values[np.abs(values) > 0])
    if not len(sizes):
        return meaning
    return replace(meaning, powers=(int(np.floor(np.log10(sizes.min()))), int(np.ceil(np.log10(sizes.max())))))


def is_na_a_label(texts: set[str]) -> bool:
    """NA is North America among other short codes in capitals, such as EU and APAC."""
    labels = {text.strip() for text in texts} - MISSING
    return bool(labels) and all(map(CODE.fullmatch, labels)) and labels.isdisjoint(ANSWERS)


def by_first_rules(amounts: Amounts) -> tuple[Meaning, Floats]:
    """Under rules 1 only the commonest marks count, to the letter, and no marks at all are one of the choices."""
    values = amounts.values.copy()
    units = {
        row: marks.currency + marks.suffix.strip().casefold()
        for marks, rows in amounts.marked.items()
        for row in rows
    }
    rows = np.flatnonzero(np.abs(values) > 0).tolist() if units else []
    unit = Counter(units.get(row, "") for row in rows).most_common(1)[0][0] if rows else ""
    values[[row for row in rows if units.get(row, "") != unit]] = np.nan
    values[np.abs(values) > LARGEST] = np.nan
    return Meaning("number", unit=unit, multipliers="never"), values
