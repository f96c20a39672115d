"""Giving a recipe other starting settings."""

from collections.abc import Mapping
from typing import Any

from nablab_engine.data.loading import READING
from nablab_engine.data.sequences.tasks import TASKS
from nablab_engine.errors import InputError
from nablab_engine.recipe.defaults import SEQUENCE_HIDDEN
from nablab_engine.recipe.settings import REDRAWS, SETTINGS, Data, Recipe, Settings, effect_of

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
    return recipe.updated(replaced | other_family_off(recipe, settings) | dict(settings))


def family_of(settings: Settings) -> tuple[bool, bool]:
    """Say whether a network is recurrent, and whether it has attention."""
    return settings.model.recurrent != "none", settings.model.blocks > 0


def other_family_off(now: Settings, values: Mapping[str, Any]) -> dict[str, Any]:
    """Whoever turns on recurrence or attention wants it in place of the other, unless they give both keys."""
    if len(given := values.keys() & {"model.recurrent", "model.blocks"}) != 1:
        return {}
    families = family_of(now), family_of(now.updated({key: values[key] for key in given}))
    if families == ((True, False), (True, True)):
        return {"model.recurrent": "none", "model.hidden": ()}
    if not families[0][0] and families[1][0]:
        return {"model.blocks": 0} | ({} if now.model.hidden else {"model.hidden": SEQUENCE_HIDDEN})
    return {}


def check_one_source(name: object, file: object) -> None:
    if name is not None and file is not None:
        raise InputError("data.name and data.file are both given; keep one of them")
