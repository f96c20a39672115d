"""What a recipe says about layers that were trained before its run began."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from nablab_engine import limits
from nablab_engine.schema import Checked

MOST_NUMBERS = 350_000  # as text, this many still fit in a recipe file
# No file and no large batch can be asked for, since nobody counts the earlier training's memory.
MAY_BE_SET = (
    *(
        f"data.{name}"
        for name in ("name", "samples", "noise", "classes", "features", "standardize", "resize", "length")
    ),
    *("model.init", "train.optimizer", "train.lr"),
)


class Pretrained(Checked):
    """It holds the trained numbers themselves, or else the settings with which to train them first."""

    steps: int = Field(ge=0, le=limits.STEPS)  # of the earlier training
    set: dict[str, Any] = Field(default_factory=dict)  # its settings, where they are not the defaults
    source: str = Field("", max_length=80)  # the earlier data, in words
    # The shape of the input and then of each array, and all their numbers as little-endian float32 in base64.
    shapes: tuple[Annotated[tuple[int, ...], Field(max_length=4)], ...] = Field((), max_length=1000)
    numbers: str | None = Field(None, max_length=MOST_NUMBERS * 16 // 3 + 4, repr=False)

    @field_validator("set")
    @classmethod
    def _known_keys(cls, values: dict[str, Any]) -> dict[str, Any]:
        if others := [key for key in values if key not in MAY_BE_SET]:
            raise ValueError(f"takes only these keys, in quotes: {', '.join(MAY_BE_SET)}; got {others[0]!r:.60}")
        return values

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.set and self.numbers is not None:
            raise ValueError("give either set or numbers")
        return self
