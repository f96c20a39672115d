"""Starting again with other settings, and dropping those that only made sense for the old run."""

from collections.abc import Mapping
from math import prod
from typing import Any

from nablab.bench.bench import Bench
from nablab_engine import Run
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.recipe import SETTINGS, Settings

MANY_INPUTS = 256
OF_THE_POINTS = ("data.points", "data.erased", "data.task", "data.group")
OF_THE_TASK = ("train.loss", "train.class_weights", "model.output")
OF_THE_SHAPE = ("model.weights",)
OF_THE_DEPTH = ("model.activations", "train.frozen")


def restarted(bench: Bench, values: Mapping[str, Any]) -> Run:
    old, now = bench.run, bench.run.settings
    new = now.updated(values)

    def start(dropped: list[str], rate: float = now.train.lr) -> Run:
        defaults = {key: SETTINGS[key].default for key in dropped}
        settings = now.updated({**defaults, "train.lr": rate, **values})
        return bench.new_run({**dict(settings), "steps": old.recipe.steps})

    dropped = stale_keys(now, new, values)
    if new.data == now.data and not names_other_data(now, values):
        return start(dropped)
    # The task and the number of inputs are known only once the new data is there.
    run = start([*dropped, *OF_THE_TASK])
    if len(run.dataset.classes) != len(old.dataset.classes):
        dropped += OF_THE_TASK
    untouched = now.train.optimizer == "adam" and now.train.lr == usual_rate(old)
    return start(dropped, usual_rate(run) if untouched else now.train.lr)


def names_other_data(now: Settings, values: Mapping[str, Any]) -> bool:
    """A run on a visitor's own data still has a name in its settings, which it does not use."""
    return "data.name" in values and (now.data.digest is not None or values["data.name"] != now.data.name)


def usual_rate(run: Run) -> float:
    """Adam moves every weight by about the rate, and over hundreds of inputs that kills a unit in a few steps."""
    return 0.001 if prod(run.dataset.encoder.shape) > MANY_INPUTS else SETTINGS["train.lr"].default


def stale_keys(now: Settings, new: Settings, values: Mapping[str, Any]) -> list[str]:
    keys: list[str] = []
    if any(key.startswith(("data.", "model.")) for key in values):
        keys += OF_THE_SHAPE
    if (len(new.model.hidden), len(new.model.conv)) != (len(now.model.hidden), len(now.model.conv)):
        keys += OF_THE_DEPTH
    if new.data.classes < now.data.classes:
        keys.append("data.points")
    if names_other_data(now, values) or new.data.digest != now.data.digest:
        kinds = [None if data.digest else DATA_SETS[data.name].kind for data in (now.data, new.data)]
        same_kind = kinds == ["plane", "plane"]
        keys += OF_THE_POINTS if same_kind else [key for key in SETTINGS if key.startswith("data.")]
        if now.model.conv and kinds != ["images", "images"]:
            keys += ["model.conv", *OF_THE_DEPTH]
    return keys
