"""The sign of each cause: a function from an examination to a rank and a sentence, or to nothing."""

from enum import IntEnum


class Rank(IntEnum):
    """A root cause that is certain comes first, and a symptom, which another cause may bring about, after."""

    CERTAIN = 0
    LIKELY = 1
    SYMPTOM = 2
    POSSIBLE = 3


Sign = tuple[Rank, str] | None
