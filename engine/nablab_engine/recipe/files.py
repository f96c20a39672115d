"""Recipes as people write them, in TOML or JSON."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import IO, Any

from nablab_engine import limits
from nablab_engine.errors import InputError
from nablab_engine.files import from_home, reading, text_of
from nablab_engine.recipe.migrations import migrated
from nablab_engine.recipe.overrides import check_one_source
from nablab_engine.recipe.settings import Recipe

DATA_ENDINGS = (
    ".csv",
    ".tsv",
    ".xlsx",
    ".npz",
    ".h5",
    ".hdf5",
    ".mat",
    ".zip",
    ".gz",
    ".tgz",
    ".tar",
    ".parquet",
    ".tab",
    ".data",
    ".xls",
)


def read_recipe(path: str | os.PathLike[str]) -> Recipe:
    """Read the recipe in a file. Its `data.file` is taken from the file's own folder."""
    with reading(path) as file:
        if Path(path).suffix.lower() in DATA_ENDINGS:
            raise InputError("this is data, not a recipe: give it as data.file")
        recipe = recipe_in(file)
    if recipe.data.file is None:
        return recipe
    return recipe.updated({"data.file": str(Path(path).absolute().parent / from_home(recipe.data.file))})


def recipe_in(file: IO[bytes]) -> Recipe:
    content = file.read(limits.RECIPE_BYTES + 1)
    if len(content) > limits.RECIPE_BYTES:
        raise InputError(f"a recipe is limited to {limits.RECIPE_BYTES:,} bytes")
    values = parse(text_of(content))
    # A recipe has no version. One that nablab wrote spells out every setting, and format 1 had no data.rules.
    given = values.get("data")
    is_first_format = isinstance(given, dict) and "digest" in given and "rules" not in given
    recipe = Recipe.check(migrated(values, 1) if is_first_format else values)
    data = recipe.data
    # A recipe that nablab wrote spells out every setting, and then the digest says which data it means.
    if "name" in data.model_fields_set and not data.digest:
        check_one_source(data.name, data.file)
    return recipe


def parse(text: str) -> dict[str, Any]:
    """Read values from TOML or JSON. A dotted key means the same with quotes as without."""
    is_json = text.lstrip().startswith(("{", "/"))
    try:
        values = json.loads(text, object_pairs_hook=without_repeats) if is_json else tomllib.loads(text)
    except RecursionError:
        raise InputError("the recipe is nested too deeply") from None
    except ValueError as error:
        raise InputError(
            f"not valid {'JSON' if is_json else 'TOML'}: {error}{line_at_fault(text, error)}"
        ) from None
    for key in [key for key in values if "." in key]:
        section, _, name = key.partition(".")
        if isinstance(table := values.setdefault(section, {}), dict):
            values[section] = without_repeats([*table.items(), (name, values.pop(key))])
    return values


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers let the last of two equal keys win, silently."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise InputError(f"the key {key!r:.60} is given twice")
        values[key] = value
    return values


def line_at_fault(text: str, error: ValueError) -> str:
    place = re.search(r"line (\d+),? column", str(error))
    line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
    return f": {line!r:.80}" if line else ""
