"""Opening whatever describes a run: a recipe file or a link."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nablab_engine import limits
from nablab_engine.errors import InputError
from nablab_engine.links import read_link
from nablab_engine.recipe import Recipe
from nablab_engine.training.run import Run


def open_run(what: str | Path, settings: Mapping[str, Any] | None = None) -> Run:
    """The run that a file or a link describes, with some dotted keys set."""
    return Run(read_recipe(what).updated(settings or {}))


def read_recipe(what: str | Path) -> Recipe:
    if isinstance(what, str) and "#" in what and "=" in what:
        return read_link(what)[0]
    path = Path(what)
    try:
        if path.stat().st_size > limits.RECIPE_BYTES:
            raise InputError(f"{path.name}: a recipe is limited to {limits.RECIPE_BYTES:,} bytes")
        text = path.read_text("utf-8-sig")
        values = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    return Recipe.check(values)
