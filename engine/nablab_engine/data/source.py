"""Every row of a data set as it was read or generated, before it is split and scaled."""

from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from nablab_engine.arrays import Floats, Integers

Task = Literal["binary", "multiclass", "regression"]
TRAIN, VALIDATION, TEST = range(3)


@dataclass(frozen=True)
class Source:
    """Arrays, and a description of them that is plain JSON.

    A table's `inputs` are (rows, columns) floats, with NaN where a value is missing and with a
    category as its position in `categories`. Images are (rows, channels, height, width), from 0 to 255.
    """

    inputs: NDArray[Any]
    targets: Floats  # a value, or a position in `classes`
    task: Task
    columns: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    target: str = "y"
    classes: list[str] = field(default_factory=list)
    splits: Integers | None = None  # each row's split, where the source decides that itself
    groups: Integers | None = None  # rows of one group stay in one split
    times: Floats | None = None  # the earliest rows are trained on
    generated: bool = False
    digest: str | None = None  # SHA-256 of the user's file or arrays
    notes: list[str] = field(default_factory=list)  # what the user should know, such as a credit
    resolved: dict[str, Any] = field(default_factory=dict)  # data settings that reading it had to guess

    @property
    def is_images(self) -> bool:
        return self.inputs.ndim == 4


def task_for(classes: int) -> Task:
    """The task with this many classes, where none means regression."""
    return "regression" if classes == 0 else "binary" if classes == 2 else "multiclass"
