"""A rule tests for one kind of failure. Those in `symptoms` read only an `Observed`; the others need a recipe."""

from enum import IntEnum


class Rank(IntEnum):
    """Findings are listed in this order. A symptom is real, but another cause may have brought it about."""

    CERTAIN = 0
    LIKELY = 1
    SYMPTOM = 2
    POSSIBLE = 3


# A rule returns a rank and a sentence with its evidence, or None if it finds nothing.
Match = tuple[Rank, str] | None
