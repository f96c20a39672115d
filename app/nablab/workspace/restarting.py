"""A restart begins a new run with other settings. It drops those that made sense only for the old run."""

from collections.abc import Mapping
from contextlib import suppress
from math import prod
from typing import Any

from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.recipe import SETTINGS, Settings
from nablab_engine.recipe.defaults import keys_at_usual, usual_network, usual_samples
from nablab_engine.recipe.overrides import OF_ONE_DATA_SET, family_of, other_family_off
from nablab_engine.recipe.settings import OF_SEQUENCES
from nablab_engine.recipe.wording import CHOICES
from nablab_engine.training.cost import input_shape

# Each list names the settings that must be reset when that thing changes.
OF_THE_POINTS = ["data.points", "data.erased", "data.task", "data.group", "data.rules"]
OF_THE_TASK = ["train.loss", "train.class_weights", "model.output"]
OF_THE_SHAPE = ["model.weights"]
OF_THE_DEPTH = ["model.activations", "train.frozen"]
OF_THE_LAYERS = ["model.hidden", "model.conv", "model.pool", "model.global_pool", "model.input_norm", *OF_THE_DEPTH]
OF_THE_FAMILY = ["model.recurrent", "model.blocks"]
# Users expect these to change with the data, so they are not told of it.
UNREMARKED = {"data.name", "data.standardize", "model.causal", "data.points", "data.erased"} | {
    f"data.{key}" for key in OF_ONE_DATA_SET
}


def restart(workspace: Workspace, values: Mapping[str, Any]) -> list[str]:
    """Put a new run on screen. Returns what the user should be told about it."""
    old, new = workspace.run, restarted(workspace, values)
    notes = what_changed(old, new, values)
    if new.dataset.split_notes != old.dataset.split_notes:
        notes += new.dataset.split_notes
    workspace.replace(new)
    return notes


def restarted(workspace: Workspace, values: Mapping[str, Any]) -> Run:
    """Pretrained layers stay for as long as the data is the same and they fit the network."""
    now = workspace.run.settings
    if not now.model.pretrained:
        return restarted_with(workspace, values)
    if not names_other_data(now, values) and values.get("data.digest", now.data.digest) == now.data.digest:
        with suppress(InputError):
            return restarted_with(workspace, values)
    return restarted_with(workspace, {"model.pretrained": None, "train.frozen": (), **values})


def restarted_with(workspace: Workspace, values: Mapping[str, Any]) -> Run:
    old, now = workspace.run, workspace.run.settings
    values = {**other_family_off(now, values), **values}
    new, source = now.updated(values), old.dataset.source
    usual = keys_at_usual(now, source, prod(input_shape(source, now.data)))

    def start(dropped: list[str]) -> Run:
        """A dropped setting is left unset, so that it gets the default for the new data."""
        kept = {key: value for key, value in now.flat().items() if key not in dropped}
        return workspace.new_run({**dict(Settings().updated(kept | dict(values))), "steps": old.recipe.steps})

    dropped = stale_keys(now, new, values)
    if family_of(new) != family_of(now):
        dropped += [*usual, "model.hidden"]
    if new.data == now.data and not names_other_data(now, values):
        return start(dropped)
    dropped += usual
    is_other_data = names_other_data(now, values) or new.data.digest != now.data.digest
    if is_other_data and source.is_sequences:
        is_usual = all(now.get(key) == value for key, value in usual_network(now, source).items())
        dropped += ["model.causal", *([*OF_THE_FAMILY, *OF_THE_DEPTH] if is_usual else [])]
    # The task and the kind of input are known only once the new data is there.
    of_the_kind = [key for key in (*OF_SEQUENCES, "model.norm") if key.startswith("model.")]
    data = start([*dropped, *OF_THE_TASK, *OF_THE_LAYERS, *of_the_kind]).dataset
    if len(data.classes) != len(old.dataset.classes) or data.task != old.dataset.task:
        dropped += OF_THE_TASK
    if data.source.is_sequences != source.is_sequences:
        return start([*dropped, *OF_THE_LAYERS, *of_the_kind])
    if not is_other_data:
        return start(dropped)
    if data.source.is_images == source.is_images:
        with suppress(InputError):  # the old layers may pool these images to nothing, or be too large for them
            return start(dropped)
    return start([*dropped, *OF_THE_LAYERS])


def names_other_data(now: Settings, values: Mapping[str, Any]) -> bool:
    """A run on a visitor's own data still has a name in its settings, which it does not use."""
    return "data.name" in values and (now.data.digest is not None or values["data.name"] != now.data.name)


def stale_keys(now: Settings, new: Settings, values: Mapping[str, Any]) -> list[str]:
    keys: list[str] = []
    if any(key.startswith(("data.", "model.")) for key in values):
        keys += OF_THE_SHAPE
    if numbering_of(new) != numbering_of(now):
        keys += OF_THE_DEPTH
    if new.data.classes < now.data.classes:
        keys.append("data.points")
    if names_other_data(now, values) or new.data.digest != now.data.digest:
        kinds = [None if data.digest else DATA_SETS[data.name].kind for data in (now.data, new.data)]
        keys += (
            OF_THE_POINTS if kinds == ["plane", "plane"] else [key for key in SETTINGS if key.startswith("data.")]
        )
        if now.data.samples == usual_samples(now):
            keys.append("data.samples")
    return keys


def numbering_of(settings: Settings) -> tuple[object, ...]:
    """Two networks for which this is equal give the same numbers to the same kinds of layer."""
    model = settings.model
    return len(model.hidden), len(model.conv), model.blocks, model.positions, family_of(settings)


def what_changed(old: Run, new: Run, asked: Mapping[str, Any]) -> list[str]:
    """Return a sentence about any settings that changed although the user did not ask for it."""
    one, other = old.dataset.source, new.dataset.source
    is_alike = all(
        getattr(one, kind) == getattr(other, kind) for kind in ("generated", "is_images", "is_sequences")
    )
    before, after = old.settings.flat(), new.settings.flat()
    changes = [
        f"{SETTINGS[key].title} from {in_words(key, before[key])} to {in_words(key, after[key])}"
        for key in SETTINGS
        if before[key] != after[key] and key not in (*asked, *UNREMARKED) and (is_alike or key[:5] != "data.")
    ]
    return [f"To suit the new run, nablab changed {'; '.join(changes)}."] if changes else []


def in_words(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return f"{value:,g}"
    if isinstance(value, tuple) and value and all(isinstance(each, int | float) for each in value):
        return f"[{', '.join(f'{each:g}' for each in value)}]"
    return CHOICES.get(key, {}).get(value, value) if isinstance(value, str) else "your own" if value else "none"
