"""A rule says what is seen, and blames no setting. Only those in `data` need more than an `Observed`."""

from enum import IntEnum
from typing import NamedTuple

from nablab_engine.doctor.findings import Chart


class Rank(IntEnum):
    """Symptoms are listed in this order, because an earlier one often brings about a later one."""

    FROM_THE_START = 0
    ON_THE_WAY = 1
    AFTER_EFFECT = 2
    RESULT = 3


class Seen(NamedTuple):
    rank: Rank
    message: str
    chart: Chart = "loss"
    where: str | None = None
