"""From symbols to a network's inputs, which are the symbols' numbers, and back."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.sequences.text import NEW_LINE, RARE, normalised
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import PADDING, Source
from nablab_engine.errors import InputError


@dataclass(frozen=True)
class SequenceEncoder:
    on_plane: ClassVar = False

    symbols: list[str]
    shape: tuple[int, ...]
    by_lines: bool  # if so, symbol 0 is a new line, which starts every input
    continues: bool  # whether the target is the next symbol

    @classmethod
    def fit(cls, source: Source, training_rows: Integers, data: DataSettings) -> Self:
        by_lines = bool(source.resolved.get("lines"))
        return cls(source.classes, source.inputs.shape[1:], by_lines, source.sequences == "next")

    @property
    def names(self) -> list[str]:
        return [f"position {position + 1}" for position in range(self.shape[0])]

    def encode(self, rows: NDArray[Any]) -> Floats:
        return rows.astype(np.float32)

    def encode_texts(self, texts: Iterable[str]) -> Floats:
        """Return a padded row for each text, or say what is wrong with the first one that does not fit."""
        return np.array([self._row(text) for text in texts], np.float32).reshape(-1, *self.shape)

    def read(self, given: Any) -> Floats:
        """Encode a caller's sequences. They are strings, or a padded array of the symbols' numbers."""
        given = [given] if isinstance(given, str) else given
        if isinstance(given, np.ndarray) and given.dtype.kind in "iuf" and given.ndim == 2:
            if not np.isin(given, np.arange(PADDING, len(self.symbols))).all():
                raise InputError(
                    f"symbols are numbered from 0 to {len(self.symbols) - 1}, and padding is {PADDING}"
                )
            given = [self.text_of(row) for row in given]
        if not (isinstance(given, Collection) and all(isinstance(text, str) for text in given)):
            raise InputError(f"sequences should be a list of strings, such as [{''.join(self.symbols[-3:])!r}]")
        return self.encode_texts(given)

    def text_of(self, row: Iterable[float]) -> str:
        return "".join(self.symbols[int(number)] for number in row if number != PADDING)

    def describe(self) -> dict[str, Any]:
        """All that it takes to encode a text without nablab, as JSON values."""
        return {"symbols": self.symbols, "length": self.shape[0], "by_lines": self.by_lines, "padding": PADDING}

    def _row(self, text: str) -> list[int]:
        (length,), numbers = self.shape, {symbol: number for number, symbol in enumerate(self.symbols)}
        given = normalised(text)
        if self.by_lines:
            given = NEW_LINE + given.rpartition(NEW_LINE)[2]
        elif self.continues:
            given = given[-length:]  # the network reads only this much of a running text
        if not 1 <= len(given) <= length:
            fewest, most = 1 - self.by_lines, length - self.by_lines
            raise InputError(f"a sequence has {fewest} to {most} symbols here; got {len(given) - self.by_lines:,}")
        if RARE not in numbers and (unknown := [symbol for symbol in given if symbol not in numbers]):
            known = "".join(self.symbols[self.by_lines :])
            raise InputError(f"the network has never seen the symbol {unknown[0]!r}; it knows {known!r}")
        row = [numbers[symbol if symbol in numbers else RARE] for symbol in given]
        return row + [PADDING] * (length - len(row))
