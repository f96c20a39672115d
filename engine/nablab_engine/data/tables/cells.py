"""A column's cells as text, and as labels."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, nan
from typing import Literal, Self

import numpy as np

from nablab_engine.arrays import Floats

Format = Literal["percent", "duration"]
END = "\0"
SAMPLE = 100
SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
MISSING = {"", "?", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT", "null", "NULL"}
MISSING |= {"\\N", *SPREADSHEET_ERRORS}
# These can be real labels, but not real numbers or dates.
NO_VALUE = {text.casefold() for text in MISSING} | {"-", "--", "–", "—", ".", "..", "none", "missing", "unknown"}


@dataclass(frozen=True)
class Cells:
    """The cells are kept in one string, which takes a tenth of the memory that a list of strings would."""

    joined: str
    format: Format | None = None  # how a workbook shows some of its numbers

    @classmethod
    def of(cls, values: Iterable[object]) -> Self:
        return cls(END.join("" if value is None else str(value).replace(END, "") for value in values))

    def texts(self, most: int | None = None) -> list[str]:
        return self.joined.split(END, most or -1)[:most]

    def unread(self, values: Floats) -> dict[int, str]:
        """Find the cells that are not empty and could not be read, by row."""
        gaps = np.flatnonzero(np.isnan(values)).tolist()
        texts = self.texts() if gaps else []
        return {row: texts[row] for row in gaps if has_value(texts[row])}

    @cached_property
    def sample(self) -> list[str]:
        """Distinct cells with a value, from all along the column."""
        joined = self.joined
        if len(joined) < 10 * SAMPLE:
            texts = self.texts()
        else:
            starts = (joined.rfind(END, 0, at) + 1 for at in range(0, len(joined), len(joined) // SAMPLE))
            texts = [joined[start : start + 100].partition(END)[0] for start in starts]
        return [text for text in dict.fromkeys(map(tidy, texts)) if has_value(text)]


def tidy(text: str) -> str:
    """Remove stray spaces, and give each accent and full-width letter one spelling."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def as_written(text: str) -> str:
    """Remove stray spaces only, so that m² is still shown as m²."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def has_value(text: str) -> bool:
    return text.strip().casefold() not in NO_VALUE


def label_key(text: str) -> str:
    """What spellings of one label have in common: " Yes", "yes." and "YES", or 1 and 1.0."""
    key = tidy(text).casefold()
    with suppress(ValueError):
        if "." in key and "_" not in key and isfinite(number := float(key)):
            return repr(number).removesuffix(".0")
    return key.removesuffix(".") or key


def read_labels(texts: list[str], missing: Collection[str] = MISSING) -> tuple[Floats, list[str], list[list[str]]]:
    """Return each cell's position among the sorted labels, the labels, and the spellings that were merged."""
    counts = Counter(texts)
    spellings: dict[str, list[str]] = {}
    for text, _ in counts.most_common():
        if text.strip() not in missing:
            spellings.setdefault(label_key(text), []).append(text)
    try:
        keys = sorted(spellings, key=float)
    except ValueError:
        keys = sorted(spellings)
    positions = dict.fromkeys(counts, nan) | {text: at for at, key in enumerate(keys) for text in spellings[key]}
    shown = [list(dict.fromkeys(map(as_written, spellings[key]))) for key in keys]
    labels = [key if key.isdecimal() else each[0] for key, each in zip(keys, shown, strict=True)]
    values = np.fromiter(map(positions.__getitem__, texts), float, len(texts))
    return values, labels, [each for each in shown if len(each) > 1]
