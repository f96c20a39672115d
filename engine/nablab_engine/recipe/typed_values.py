"""A setting's value as people type it, after --set or in a sweep."""

import json
import re
import tomllib
from contextlib import suppress
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

from nablab_engine.recipe.settings import SETTINGS


def typed(text: str, key: str) -> Any:
    """Read a value as a recipe would write it, except that names need no quotes and lists need no brackets."""
    types, value = types_of(key), literal(text)
    if NoneType in types and text.lower() in ("none", "null", ""):
        return None
    if tuple in types and not isinstance(value, list):
        return [literal(part) for part in re.findall(r"[^,\s]+", text.strip("[]()"))]
    # Only a plain whole number is a column's position: 1.5, 007 and true are columns' names.
    is_position = int in types and text.isdecimal()
    return text if str in types and not (isinstance(value, str) or is_position) else value


def types_of(key: str) -> set[Any]:
    """The types that a setting can have."""
    kind: Any = SETTINGS[key].annotation if key in SETTINGS else object
    options = get_args(kind) if get_origin(kind) in (Union, UnionType) else [kind]
    return {get_origin(option) or option for option in options}


def literal(text: str) -> Any:
    """Read some text as TOML or JSON. If it is neither, return the text itself."""
    with suppress(ValueError, RecursionError):
        return tomllib.loads(f"value = {text}")["value"]
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text
