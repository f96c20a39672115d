"""The small parts of a frame. The outline, the clock and the logs are declared beside the code that builds them."""

from typing import TypedDict

from nablab_engine.arrays import Floats, Integers


class Failure(TypedDict):
    error: str
    cause: str  # the name of the error's class, such as "MissingUpload"


class Success(TypedDict):
    result: object


Reply = Success | Failure


class Answer(TypedDict):
    """An answer also holds the fields of a `Reply`."""

    id: int | None  # None if the message had no id, or could not be read


class JobProgress(TypedDict):
    id: int
    progress: object


class ViewData(TypedDict):
    key: str  # the JSON of [name, fields]
    step: int  # the step that it was computed from
    rest: float  # the seconds that the view waits before it is computed again
    data: object


class ViewFailure(Failure):
    key: str


class Flag(TypedDict):
    """A change, as the timeline marks it."""

    step: int
    label: str


class CurveRows(TypedDict):
    run: int
    name: str
    start: int  # the position of the first of these rows in the curve
    steps: Integers
    values: Floats


class CurveNews(TypedDict):
    whole: bool  # these rows replace all that the page has
    news: list[CurveRows]
    gone: list[tuple[int, str]]  # the run and the name of each curve that the page should drop
