"""What the user chooses for a report."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field

from nablab_engine import limits
from nablab_engine.doctor.findings import KINDS
from nablab_engine.schema import Checked
from nablab_engine.tuner import Point

MOST_NOTES = 50_000  # characters
Words = Annotated[str, Field(max_length=200)]


class SweepPoint(Checked):
    settings: dict[str, Any] = Field(min_length=1, max_length=20)
    score: float | None  # None if it overflowed or was refused
    words: Words
    measure: Words
    spread: float | None = None
    failure: Words | None = None


class SweepResults(Checked):
    points: list[SweepPoint] = Field(min_length=1, max_length=limits.SWEEP_RUNS)
    seeds: int = Field(ge=1)
    recipe: dict[str, Any] | None = None  # the settings and steps that its runs shared, if they are known

    @classmethod
    def of(cls, points: Sequence[Point], recipe: dict[str, Any] | None = None) -> Self:
        fields = [name for name in SweepPoint.model_fields if name != "failure"]
        plain = [
            {name: getattr(point, name) for name in fields}
            | {"failure": KINDS[point.kinds[0][0]] if point.kinds else None}
            for point in points
        ]
        return cls.check({"points": plain, "seeds": len(points[0].runs), "recipe": recipe})


class ReportOptions(Checked):
    title: Words = ""
    notes: str = Field("", max_length=MOST_NOTES)
    rows: bool = False  # whether it may show single rows of the user's own data
    test: bool = False  # whether it scores the test split
    threshold: float = Field(0.5, gt=0, lt=1)
    address: str = Field("http://127.0.0.1:8000/", max_length=500, pattern=r"^https?://[^\s#]+$")  # of the link
    sweep: SweepResults | None = None
