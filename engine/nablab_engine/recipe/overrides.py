"""Giving a recipe other starting settings."""

from collections.abc import Mapping
from typing import Any

from nablab_engine import limits
from nablab_engine.data.loading import READING
from nablab_engine.data.sequences.tasks import TASKS
from nablab_engine.errors import InputError
from nablab_engine.recipe.defaults import SEQUENCE_HIDDEN
from nablab_engine.recipe.settings import REDRAWS, SETTINGS, Data, Recipe, Settings, effect_of

# These describe one data set's file and columns, so they mean nothing for another.
OF_ONE_DATA_SET = {"file", "digest", *READING}
# These two are not settings. They are another way to give model.hidden, so that a sweep can vary each alone.
SHAPE_KEYS = {"model.depth": limits.HIDDEN_LAYERS, "model.width": limits.UNITS}


def overridden(recipe: Recipe, settings: Mapping[str, Any]) -> Recipe:
    """Give a recipe other starting settings. Whatever they replace is dropped, so that they take effect."""
    check_one_source(settings.get("data.name"), settings.get("data.file"))
    settings = with_shape(recipe, settings)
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


def with_shape(now: Settings, values: Mapping[str, Any]) -> dict[str, Any]:
    """Turn a depth and a width into hidden layers. A layer that is added is as wide as the last."""
    others = {key: value for key, value in values.items() if key not in SHAPE_KEYS}
    if len(others) == len(values):
        return others
    if "model.hidden" in others:
        raise InputError("model.hidden gives both the depth and the width; leave it out, or those")
    for key, least in ("model.depth", 0), ("model.width", 1):
        if key in values and not (type(values[key]) is int and least <= values[key] <= SHAPE_KEYS[key]):
            raise InputError(
                f"{key}: should be a whole number from {least} to {SHAPE_KEYS[key]:,}; got {values[key]!r:.60}"
            )
    if not (hidden := now.model.hidden) and "model.depth" not in values:
        raise InputError("model.width: this network has no hidden layer; give model.depth too")
    depth, last = values.get("model.depth", len(hidden)), (hidden or SETTINGS["model.hidden"].default)[-1]
    widths = [*hidden, *[last] * depth][:depth]
    return others | {"model.hidden": [values.get("model.width", width) for width in widths]}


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
