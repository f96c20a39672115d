"""Giving a recipe other starting settings."""

from collections.abc import Mapping
from typing import Any

from nablab_engine.data.loading import READING
from nablab_engine.data.sequences.tasks import TASKS
from nablab_engine.errors import InputError
from nablab_engine.recipe.settings import REDRAWS, SETTINGS, Data, Recipe, effect_of

# These describe one data set's file and columns, so they mean nothing for another.
OF_ONE_DATA_SET = {"file", "digest", *READING}


def overridden(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    """Give a recipe other starting settings. Whatever they replace is dropped, so that they take effect."""
    check_one_source(settings.get("data.name"), settings.get("data.file"))
    replaced: dict[str, Any] = {}
    if "data.name" in settings and (
        settings["data.name"] != recipe.data.name or recipe.data.file or recipe.data.digest
    ):
        replaced |= {f"data.{name}": Data.model_fields[name].default for name in OF_ONE_DATA_SET}
        task = TASKS.get(recipe.data.name)
        if task and settings["data.name"] in TASKS and recipe.data.length != task.length:
            del replaced["data.length"]  # it was chosen, and it suits any generated task
    if replaced or settings.get("data.task", recipe.data.task) != recipe.data.task:
        replaced["model.causal"] = None  # the new targets may be the next symbols, which need the mask
    if any(key in SETTINGS and effect_of(key) is REDRAWS for key in settings):
        replaced["model.weights"] = None
    return recipe.updated(replaced | dict(settings))


def check_one_source(name: object, file: object) -> None:
    if name is not None and file is not None:
        raise InputError("data.name and data.file are both given; keep one of them")
