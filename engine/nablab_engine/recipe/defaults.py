"""Defaults that depend on the data. They hold wherever a recipe does not give the setting."""

from typing import Any

from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.data.sequences.tasks import TASKS
from nablab_engine.data.source import Source
from nablab_engine.recipe.settings import SETTINGS, Recipe, Settings

MANY_INPUTS = 256
RATE_FOR_MANY_INPUTS = 0.001
RATE_FOR_BLOCKS = 0.003
SEQUENCE_HIDDEN = (32,)


def usual_samples(settings: Settings) -> int:
    return DATA_SETS[settings.data.name].samples or SETTINGS["data.samples"].default


def usual_data(settings: Settings) -> dict[str, Any]:
    """Sequences are slow to score, and a twentieth of a generated set is enough to do it."""
    data = settings.data
    is_generated = data.is_sequences and data.task != "text" and data.name in TASKS
    return {"data.samples": usual_samples(settings), **({"data.split": (0.9, 0.05, 0.05)} if is_generated else {})}


def usual_rate(settings: Settings, inputs: int) -> float:
    """Adam moves every weight by about the rate, and over hundreds of inputs that kills a unit in a few steps."""
    is_lowered = settings.train.optimizer in ("adam", "adamw") and inputs > MANY_INPUTS
    return RATE_FOR_MANY_INPUTS if is_lowered else SETTINGS["train.lr"].default


def usual_network(settings: Settings, source: Source) -> dict[str, Any]:
    """Choose the kind of network for sequences, where a recipe asks neither for recurrence nor for attention."""
    if source.generated and settings.data.name == "recall":
        return {"model.recurrent": "gru", "model.blocks": 0}
    return {"model.recurrent": "none", "model.blocks": 1 if source.generated else 2}


def usual_values(settings: Settings, source: Source, inputs: int) -> dict[str, Any]:
    """Return the defaults that suit this data and this kind of network."""
    if not source.is_sequences:
        return {"train.lr": usual_rate(settings, inputs)}
    is_recurrent, has_blocks = settings.model.recurrent != "none", settings.model.blocks > 0
    return {
        "model.hidden": () if has_blocks and not is_recurrent else SEQUENCE_HIDDEN,
        "model.init": "pytorch",
        "model.causal": source.sequences == "next",
        "train.lr": RATE_FOR_BLOCKS if has_blocks else SETTINGS["train.lr"].default,
        "train.clip_norm": 1.0 if is_recurrent else 0.0,
    }


def keys_at_usual(settings: Settings, source: Source, inputs: int) -> list[str]:
    """List the settings that depend on the data and have their default, so that other data may give its own."""
    usual = {key: SETTINGS[key].default for key in ("model.init", "train.clip_norm")}
    usual |= usual_values(settings, source, inputs)
    return [key for key, value in usual.items() if settings.get(key) == value]


def with_usual_values(recipe: Recipe, source: Source, inputs: int) -> Recipe:
    if source.is_sequences and not {"recurrent", "blocks"} & recipe.model.model_fields_set:
        recipe = with_defaults(recipe, usual_network(recipe, source))
    return with_defaults(recipe, usual_values(recipe, source, inputs))


def with_defaults(recipe: Recipe, values: dict[str, Any]) -> Recipe:
    """Give the recipe each of these values, unless it has one of its own."""
    for key, value in values.items():
        section, name = key.split(".")
        settings = getattr(recipe, section)
        if name not in settings.model_fields_set or getattr(settings, name) is None:
            recipe = recipe.model_copy(update={section: settings.model_copy(update={name: value})})
    return recipe
