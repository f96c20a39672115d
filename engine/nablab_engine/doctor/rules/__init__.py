"""A rule tests for one cause of failure. It reads an `Examination`, and never the run itself."""

from enum import IntEnum


class Rank(IntEnum):
    """Findings are listed in this order. A symptom is real, but another cause may have brought it about."""

    CERTAIN = 0
    LIKELY = 1
    SYMPTOM = 2
    POSSIBLE = 3


# A rule returns a rank and a sentence with its evidence, or None if it finds nothing.
Match = tuple[Rank, str] | None
