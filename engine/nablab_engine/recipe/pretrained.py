"""What a recipe says about layers that were trained before its run began."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from nablab_engine import limits
from nablab_engine.schema import Checked

MOST_NUMBERS = 350_000  # as text, this many still fit in a recipe file


class Pretrained(Checked):
    """It holds the trained numbers themselves, or else the settings with which to train them first."""

    steps: int = Field(ge=0, le=limits.STEPS)  # of the earlier training
    set: dict[str, Any] = Field(default_factory=dict)  # the data and train settings in which it differed
    source: str = Field("", max_length=80)  # the earlier data, in words
    # The shape of the input and then of each array, and all their numbers as little-endian float32 in base64.
    shapes: tuple[Annotated[tuple[int, ...], Field(max_length=3)], ...] = Field((), max_length=1000)
    numbers: str | None = Field(None, max_length=MOST_NUMBERS * 16 // 3 + 4, repr=False)

    @field_validator("set")
    @classmethod
    def _same_network(cls, values: dict[str, Any]) -> dict[str, Any]:
        for key in values:
            if not key.startswith(("data.", "train.")) or key in ("data.file", "data.digest"):
                raise ValueError(
                    f'takes quoted data and train keys, such as "data.name", and no file; got {key!r:.60}'
                )
        return values

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.set and self.numbers is not None:
            raise ValueError("give either set or numbers")
        return self
