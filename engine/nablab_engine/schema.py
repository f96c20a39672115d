"""What settings are declared with, and how their faults are put into words."""

import difflib
import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, GetCoreSchemaHandler, ValidationError, field_validator
from pydantic_core import ErrorDetails, core_schema

from nablab_engine.errors import InputError

PART_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,29}")


class Effect(StrEnum):
    """What changing a setting does to a run that is under way."""

    KEEPS = "keeps the weights"
    REDRAWS = "redraws the weights"
    RESTARTS = "starts a new run"


def setting(default: Any, label: str, explanation: str, effect: Effect = Effect.KEEPS, **bounds: Any) -> Any:
    """Declare a setting. The page's controls and the settings reference are made from these."""
    return Field(default, title=label, description=explanation, json_schema_extra={"effect": effect}, **bounds)


class OneOf:
    """Marks a string as one of a table's names, so that a new entry is a valid setting at once."""

    def __init__(self, *tables: Iterable[str], part: str | None = None) -> None:
        """`part` says what the entries are, if users can register their own."""
        self._tables, self._part = tables, part

    @property
    def names(self) -> list[str]:
        return [name for table in self._tables for name in table]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return core_schema.no_info_before_validator_function(self._known, core_schema.str_schema())

    def __get_pydantic_json_schema__(self, schema: object, handler: object) -> dict[str, Any]:
        return {"enum": self.names, "type": "string"}

    def _known(self, name: object) -> object:
        if name in self.names:
            return name
        *others, last = map(repr, self.names)
        problem = f"should be {', '.join(others)} or {last}; got {name!r:.60}"
        if self._part and isinstance(name, str) and PART_NAME.fullmatch(name):
            problem += (
                f". If {name} is someone's own {self._part}, register its code first, as with "
                "nablab --parts FILE.py: links, recipes and saves hold only its name"
            )
        raise ValueError(problem)


class Checked(BaseModel):
    """Frozen data from outside, which allows no unknown key and no NaN."""

    # Any bound on length makes pydantic refuse text that is not valid Unicode, which could not be written out.
    model_config = ConfigDict(str_min_length=0, frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, given: object, validate: Callable[[object], object]) -> object:
        value = validate(given)
        if holds_bool(given) and not holds_bool(value):
            raise ValueError("should be a number, not true or false")
        return value

    @classmethod
    def check(cls, values: object) -> Self:
        """Validate plain values, or raise an `InputError` that names the first bad one."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(describe(error.errors()[0], cls)) from None


def holds_bool(value: object) -> bool:
    return any(map(holds_bool, value)) if isinstance(value, list | tuple) else isinstance(value, bool)


def describe(error: ErrorDetails, model: type[BaseModel]) -> str:
    """One sentence on a validation error: where it is, what was expected and what came."""
    path = [part for part in error["loc"] if part not in ("int", "str")]  # pydantic names the type that it tried
    where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    if error["type"] == "extra_forbidden":
        return unknown(where, keys_of(model))
    if error["type"] == "value_error":
        problem = error["msg"].removeprefix("Value error, ")
    elif error["type"] == "missing":
        problem = "is required"
    else:
        expected = PLAIN_WORDS.get(error["type"], error["msg"].removeprefix("Input ").removeprefix("Tuple "))
        expected = re.sub(r"[\d.]{16,}", lambda long: f"{float(long[0]):g}", expected)
        problem = f"{expected.replace(' after validation', '')}; got {error['input']!r:.60}"
    return f"{where}: {problem}" if where else problem


PLAIN_WORDS = {
    "tuple_type": "should be a list",
    "model_type": "should be a table of keys and values",
    "float_parsing": "should be a number",
    "string_unicode": "should be valid Unicode text",
    "int_parsing": "should be a whole number",
    "int_from_float": "should be a whole number",
}


def unknown(key: str, known: Iterable[str]) -> str:
    """The message for a key that does not exist, with the nearest one that does."""
    known = list(known)
    misplaced = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
    near = misplaced or difflib.get_close_matches(key, known, n=1, cutoff=0.75)
    return f"{key:.60}: unknown key" + (f"; did you mean {near[0]}?" if near else "")


def keys_of(model: type[BaseModel]) -> list[str]:
    """The dotted name of every field, through nested models."""
    keys = []
    for name, field in model.model_fields.items():
        inner = field.annotation
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            keys += [f"{name}.{key}" for key in keys_of(inner)]
        else:
            keys.append(name)
    return keys
