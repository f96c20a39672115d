"""An assignment's rules for one student. The workspace keeps to them, and the marker checks them again."""

import hashlib
import unicodedata
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints
from pydantic_core import to_jsonable_python

from nablab.protocol.values import SettingKey
from nablab_engine import InputError, Recipe, limits
from nablab_engine.recipe import SETTINGS
from nablab_engine.recipe.wording import describe
from nablab_engine.schema import Checked, OneOf

ALLOWED_ACTIONS = (None, "redraw", "revive", "restore_best")  # the others put in weights or points by hand


def plain_name(name: str) -> str:
    """Keep only a name's letters and digits, in one case and in one Unicode form."""
    # The Turkish dotted and dotless i have other capitals, so all of them become a plain i.
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).upper().casefold())
    return "".join(each for each in folded.replace("i\u0307", "i") if unicodedata.category(each)[0] in "LMN")


def seed_of(name: str) -> int:
    return int.from_bytes(hashlib.sha256(plain_name(name).encode()).digest()[:4])


def tidy_name(name: str) -> str:
    if not plain_name(name):
        raise ValueError("should be your name, with at least one letter or digit")
    return " ".join(name.split())


Student = Annotated[str, StringConstraints(max_length=100), AfterValidator(tidy_name)]


class Rules(Checked):
    student: Student
    steps: int = Field(ge=1, le=limits.STEPS)  # the budget
    doctor: bool = True  # whether the page shows the doctor's findings
    # The value that each locked setting must keep. The seed is one of them.
    locked: dict[Annotated[SettingKey, OneOf(SETTINGS)], Any]

    def breaches(self, recipe: Recipe, step: int = 0) -> Iterator[str]:
        """Say how a run at this step breaks the rules. A lock holds for the whole run, and not only at its end."""
        for key in self.locked:
            if self._differs(key, recipe.get(key)):
                yield self._lock_in_words(key)
        for change in recipe.changes:
            if change.action not in ALLOWED_ACTIONS:
                yield f"{describe(change)} at step {change.step:,} is not allowed"
            for key, value in change.set.items():
                if self._differs(key, value):
                    yield f"{self._lock_in_words(key)}, but changes at step {change.step:,}"
        if step > self.steps:
            yield f"step {step:,} is past the budget of {self.steps:,} steps"

    def require(self, recipe: Recipe, step: int = 0) -> None:
        if breach := next(self.breaches(recipe, step), None):
            raise InputError(f"in this assignment, {breach}")

    def _differs(self, key: str, value: object) -> bool:
        return key in self.locked and to_jsonable_python(value) != self.locked[key]

    def _lock_in_words(self, key: str) -> str:
        if key == "seed":
            return f"the seed must be {self.locked[key]}, which follows from the name {self.student}"
        return f"“{SETTINGS[key].title}” is locked"
