"""One entry of a recipe's change log."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic_core import to_jsonable_python

from nablab_engine import limits
from nablab_engine.data.settings import Point
from nablab_engine.errors import InputError
from nablab_engine.schema import Checked

Action = Literal["redraw", "revive", "restore_best", "weight", "draw", "erase"]


class Change(Checked):
    """New settings, or an action, applied after `step` updates and before the next."""

    step: int = Field(ge=0, le=limits.STEPS)
    set: dict[str, Any] = Field(default_factory=dict)
    action: Action | None = None
    # For "weight". All count from 1; with no input, the unit's bias is set.
    layer: int | None = Field(default=None, ge=1)
    unit: int | None = Field(default=None, ge=1)
    input: int | None = Field(default=None, ge=1)
    value: float | None = Field(default=None, ge=-1e30, le=1e30)
    # For "revive": whether a unit that is still dead after the new draw has its signs changed.
    mirror: bool = True
    # For "draw", each is the inputs and the target; for "erase", a place in the picture and a radius.
    points: tuple[Point, ...] = Field(default=(), max_length=limits.POINTS)

    @field_validator("set")
    @classmethod
    def _dotted(cls, values: dict[str, Any]) -> dict[str, Any]:
        """TOML reads an unquoted `train.lr` as a table within a table."""
        dotted: dict[str, Any] = {}
        for key, value in values.items():
            nested = isinstance(value, dict) and "." not in key
            dotted |= {f"{key}.{name}": inner for name, inner in value.items()} if nested else {key: value}
        # The copy holds only plain values, so the log can be saved, and the caller's lists cannot alter it.
        return to_jsonable_python(
            dotted, fallback=lambda value: value.tolist() if hasattr(value, "tolist") else repr(value)
        )

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if bool(self.set) == bool(self.action):
            raise ValueError("a change needs either set or action")
        if self.action == "weight" and None in (self.layer, self.unit, self.value):
            raise ValueError("the weight action needs layer, unit and value")
        lengths = {len(point) for point in self.points}
        if self.action == "erase" and lengths != {3}:
            raise ValueError("the erase action needs points of three numbers each")
        if self.action == "draw" and lengths not in ({2}, {3}):
            raise ValueError("the draw action needs points of three numbers each, or of two for a curve")
        return self


@contextmanager
def naming_the_change(change: Change) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"the change at step {change.step}: {error}") from None
