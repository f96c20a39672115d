"""Recipes: the settings that a run starts with, the changes made on the way, and the files that hold them."""

from nablab_engine.recipe.changes import Change
from nablab_engine.recipe.settings import (
    REDRAWS,
    RESTARTS,
    SECTIONS,
    SETTINGS,
    Data,
    Model,
    Recipe,
    Settings,
    Train,
    check_live,
    effect_of,
)

__all__ = [
    "REDRAWS",
    "RESTARTS",
    "SECTIONS",
    "SETTINGS",
    "Change",
    "Data",
    "Model",
    "Recipe",
    "Settings",
    "Train",
    "check_live",
    "effect_of",
]
