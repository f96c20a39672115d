"""A report's account of the network, its settings, the changes on the way, and the link."""

from collections.abc import Mapping
from typing import Any

from nablab.report.blocks import Block, Link, Table, Text, counted, left_off, number
from nablab.report.privacy import has_points
from nablab_engine import Change, InputError, Run
from nablab_engine.links import fragment_of
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.parts.registering import BUILT_IN
from nablab_engine.recipe import SETTINGS
from nablab_engine.recipe.pretrained import Pretrained
from nablab_engine.recipe.wording import CHOICES, describe

ALWAYS = ("seed", "data.split", "model.init", "train.loss", "train.optimizer", "train.lr", "train.batch_size")
UNLISTED = ("data.name", "data.file", "data.digest", "model.hidden")  # a path is private; the rest stand elsewhere
OF_READING = {
    f"data.{key}" for key in ("header", "separator", "decimal", "day_first", "encoding", "kinds", "na_is_label")
}
ONLY_COUNTED = {"data.points": "point", "data.erased": "disc", "model.weights": "typed layer"}
MOST_CHANGES, LONGEST_VALUE = 60, 200


def start(run: Run) -> list[Block]:
    layers = [
        [layer.name, layer.activation, f"{layer.units:,}" + " filters" * layer.conv, f"{layer.parameters:,}"]
        for layer in run.layers
    ]
    total = run.setup.architecture.parameters
    if others := total - sum(layer.parameters for layer in run.layers):
        layers.insert(0, ["input norm", "", "", f"{others:,}"])
    first = run.settings_log[0]
    always = (*ALWAYS, *(f"train.{name}" for name in OPTIMISERS[first.train.optimizer].uses))
    values = first.flat() | {"train.loss": run.first_setup.objective.loss_name}
    if run.dataset.source.is_sequences:  # symbols are never scaled
        del values["data.standardize"]
    listed = [
        [str(SETTINGS[key].title), key, written(key, value)]
        for key, value in values.items()
        if key not in (*UNLISTED, *OF_READING) and (key in always or value != SETTINGS[key].default)
    ]
    reading = ", apart from how the file was read" * any(values[key] != SETTINGS[key].default for key in OF_READING)
    return [
        Table(["Layer", "Activation", "Units", "Parameters"], [*layers, ["total", "", "", f"{total:,}"]], labels=2),
        Table(["Setting at the start", "Key", "Value"], listed, labels=3),
        Text(f"Every other setting has its default{reading}.", is_aside=True),
    ]


def changes(run: Run) -> list[Block]:
    made = run.changes_made
    if not made:
        return []
    rows = [
        [f"{change.step:,}", what(change, before.flat())]
        for change, before in zip(made[:MOST_CHANGES], run.settings_log, strict=False)
    ]
    return [Table(["Step", "Change"], rows, labels=2), *left_off(len(made) - MOST_CHANGES, "change")]


def what(change: Change, before: Mapping[str, Any]) -> str:
    if change.action == "weight":
        weight = f"weight from input {change.input}" if change.input else "bias"
        return f"layer {change.layer}, unit {change.unit}: {weight} set to {number(change.value or 0)}"
    if change.action:
        return describe(change)
    return "; ".join(
        f"{SETTINGS[key].title} from {written(key, before[key])} to {written(key, value)}"
        for key, value in change.set.items()
    )


def written(key: str, value: Any) -> str:
    """Write a setting's value in full, except that points and weights are only counted."""
    if isinstance(value, Pretrained):
        return f"trained for {counted(value.steps, 'step')}" + f" on {value.source}" * bool(value.source)
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, int | float):
        return f"{value:g}" if isinstance(value, float) else str(value)
    if not value:
        return "none"
    if key in ONLY_COUNTED and isinstance(value, list | tuple):
        return counted(len(value), ONLY_COUNTED[key])
    if isinstance(value, str):
        text = CHOICES.get(key, {}).get(value, value)
    elif isinstance(value, dict):
        text = ", ".join(f"{name}: {written(key, each)}" for name, each in value.items())
    else:
        text = f"[{', '.join(written(key, each) for each in value)}]"
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"


def link(run: Run, address: str, with_rows: bool) -> list[Block]:
    if has_points(run) and not with_rows:
        return [Text("There is no link, because it would hold the points that were typed or drawn.")]
    made = run.recipe.model_copy(update={"changes": run.changes_made})
    try:
        fragment = fragment_of(made, run.step + (run.status == "diverged"))
    except InputError:
        return [Text("There is no link, because this recipe is too large for one. A saved run holds all of it.")]
    words = (
        "This link trains the run again to this step. Open it, or paste it into Share in any copy of nablab. "
        "Another machine may round differently, and so reach other numbers."
    )
    if run.recipe.data.digest:
        words += " It holds no rows, so whoever opens it needs the same data."
    if parts := own_parts(run):
        words += f" It holds no code, so these must be registered first: {', '.join(parts)}."
    return [Text(words), Link(f"{address}#{fragment}")]


def own_parts(run: Run) -> list[str]:
    used = [
        pair
        for each in run.settings_log[: run.state.applied + 1]
        for pair in [
            *(("activation", name) for name in (each.model.activation, *each.model.activations.values())),
            ("initialiser", each.model.init),
            ("loss", each.train.loss),
            ("optimiser", each.train.optimizer),
        ]
    ]
    return [f"the {part} {name}" for part, name in dict.fromkeys(used) if name not in BUILT_IN[part]]
