"""Sequences that are made from a seed, with targets that follow a known rule.

A row depends only on the seed and its number, and its split only on its symbols. So more samples
add rows, and no sequence is ever both trained on and held out.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nablab_engine import limits
from nablab_engine.arrays import Integers
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import PADDING, Source, Targets
from nablab_engine.data.splitting import row_hashes
from nablab_engine.errors import InputError
from nablab_engine.randomness import Stream

LETTERS, DIGITS = "abcdefgh", "0123456789"
SHORTEST = 4  # shorter sequences have so few forms that most rows would be copies


def first(x: Integers) -> Integers:
    return x[:, 0]


def commonest(x: Integers) -> Integers:
    """Of several that tie, the earliest in the alphabet wins."""
    return np.argmax([np.count_nonzero(x == symbol, axis=1) for symbol in range(x.max() + 1)], axis=0)


def reversed_(x: Integers) -> Integers:
    last, real = np.count_nonzero(x != PADDING, axis=1)[:, None] - 1, x != PADDING
    return np.where(real, np.take_along_axis(x, last - np.arange(x.shape[1]), axis=1), PADDING)


def in_order(x: Integers) -> Integers:
    real = x != PADDING
    return np.where(real, np.sort(np.where(real, x, x.max()), axis=1), PADDING)


@dataclass(frozen=True)
class Generated:
    symbols: str
    kind: Targets
    target: str
    targets: Callable[[Integers], Integers] | None  # the rule; with none, the target is the next random symbol
    length: int = 8
    is_padded: bool = False  # whether the rows differ in length

    def __call__(self, data: DataSettings, seed: int) -> Source:
        length = data.length or self.length
        check_size(data.samples, length, "lower data.samples or data.length")
        drawn = Stream(seed, "sequences").at().random((data.samples, length + 1), np.float32)
        symbols = (drawn * len(self.symbols)).astype(np.int8).clip(max=len(self.symbols) - 1)
        x = symbols[:, :-1].copy()
        if self.is_padded:
            shortest = min(SHORTEST, length // 2)
            x[np.arange(1, length + 1) > shortest + drawn[:, -1:] * (length + 1 - shortest)] = PADDING
        y = self.targets(x) if self.targets else symbols[:, 1:]
        splits = np.searchsorted(np.cumsum(data.split)[:2], row_hashes(x + 2) / 2.0**64, side="right")
        return Source(
            x,
            y.astype(np.float32),
            "multiclass",
            target=self.target,
            classes=list(self.symbols),
            splits=splits,
            sequences=self.kind,
            generated=True,
        )


def check_size(rows: int, length: int, advice: str) -> None:
    if rows * length > limits.SEQUENCE_SYMBOLS:
        raise InputError(
            f"{rows:,} sequences of {length} are past the limit of {limits.SEQUENCE_SYMBOLS:,} symbols: {advice}"
        )


TASKS = {
    "recall": Generated(LETTERS, "one", "first symbol", first),
    "majority": Generated(LETTERS[:4], "one", "commonest symbol", commonest, length=16, is_padded=True),
    "reverse": Generated(DIGITS, "each", "reversed symbols", reversed_),
    "sort": Generated(DIGITS, "each", "sorted symbols", in_order),
    "random": Generated(DIGITS, "next", "next symbol", None),
}
