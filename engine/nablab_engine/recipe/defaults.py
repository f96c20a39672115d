"""Defaults that depend on the data. They hold wherever a recipe does not give the setting."""

from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.recipe.settings import SETTINGS, Recipe, Settings

MANY_INPUTS = 256
RATE_FOR_MANY_INPUTS = 0.001


def usual_samples(settings: Settings) -> int:
    return DATA_SETS[settings.data.name].samples or SETTINGS["data.samples"].default


def usual_rate(settings: Settings, inputs: int) -> float:
    """Adam moves every weight by about the rate, and over hundreds of inputs that kills a unit in a few steps."""
    is_lowered = settings.train.optimizer in ("adam", "adamw") and inputs > MANY_INPUTS
    return RATE_FOR_MANY_INPUTS if is_lowered else SETTINGS["train.lr"].default


def with_default(recipe: Recipe, key: str, value: object) -> Recipe:
    """Give the recipe this value, unless it has one of its own."""
    section, name = key.split(".")
    settings = getattr(recipe, section)
    if name in settings.model_fields_set:
        return recipe
    return recipe.model_copy(update={section: settings.model_copy(update={name: value})})
