"""What the jobs report while they work, and what they return."""

from typing import Literal, TypedDict

from nablab.protocol.parts import Flag
from nablab.protocol.values import RecipeFields, SomeSettings
from nablab_engine.doctor.findings import Finding, Kind
from nablab_engine.doctor.postmortem import Moment
from nablab_engine.doctor.trials import Way
from nablab_engine.training.state import Quantity


class Trials(TypedDict):
    done: int
    total: int


class TrialEnd(TypedDict):
    words: str  # the score that it reached
    last: int  # the step at which it ended


class Fix(TrialEnd):
    label: str
    way: Way
    step: int  # the step from which its trial began
    recipe: RecipeFields


class Fixes(TypedDict):
    findings: list[Finding]
    trials: int
    unchanged: TrialEnd
    fixes: list[Fix]


class Overflow(TypedDict):
    step: int
    layer: int
    quantity: Quantity
    message: str
    moments: list[Moment]
    change: Flag | None  # the change that came shortly before it


class PlannedCell(TypedDict):
    settings: SomeSettings


class Cell(PlannedCell):
    """One point of a sweep, once all its seeds are trained."""

    seed: int
    error: float
    score: float | None
    words: str
    kind: Kind | None
    failure: str | None
    message: str | None


class SweepPlan(TypedDict):
    recipe: RecipeFields
    measure: Literal["accuracy", "balanced accuracy", "RMSE"]
    chance: float
    seeds: int
    columns: int | None  # None unless the points form a grid


class SweepReport(SweepPlan, Trials):
    cells: list[PlannedCell | Cell]
