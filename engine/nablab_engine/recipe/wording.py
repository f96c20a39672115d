"""These functions put settings and changes into a few words, for the flags on the curves and the runs' titles."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.data.features import FEATURES
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.initialisers import INITIALISERS
from nablab_engine.nn.losses import LOSSES
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.recurrent import RECURRENT
from nablab_engine.recipe.changes import Change
from nablab_engine.recipe.settings import SETTINGS


class Labels(Mapping[str, str]):
    """The label of each name in a table, which users may add to at any time."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        self._table = table

    def __getitem__(self, name: str) -> str:
        return self._table[name].label

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def __len__(self) -> int:
        return len(self._table)


TABLES: dict[str, Mapping[str, Any]] = {
    "data.name": DATA_SETS,
    "model.activation": ACTIVATIONS,
    "model.init": INITIALISERS,
    "train.loss": LOSSES,
    "train.optimizer": OPTIMISERS,
}
# For each setting that is a choice from a table: the label of each name.
CHOICES: dict[str, Mapping[str, str]] = {key: Labels(table) for key, table in TABLES.items()}
CHOICES["data.features"] = {name: label for name, (label, _) in FEATURES.items()}
CHOICES["model.recurrent"] = {name: kind.label for name, kind in RECURRENT.items()}
CHOICES["model.output"] = {"softmax_twice": "Softmax twice", "relu": "ReLU"}
CHOICES["data.pixels"] = {"unit": "0 to 1", "centred": "−1 to 1", "raw": "0 to 255"}
CHOICES["data.filter"] = {"sobel_x": "Sobel x", "sobel_y": "Sobel y", "sobel": "Sobel magnitude"}

SHORT_TITLES = {"train.lr": "rate", "train.batch_size": "batch", "train.clip_norm": "clip"}
PHRASES = {
    ("model.norm", "none"): "no norm",
    ("model.norm", "batch"): "batch norm",
    ("model.norm", "layer"): "layer norm",
}
LONGEST_LIST = 4
ACTIONS = {
    "redraw": "redrawn weights",
    "revive": "revived units",
    "restore_best": "best weights",
    "weight": "typed weight",
    "draw": "drawn points",
    "erase": "erased points",
}


def describe(change: Change) -> str:
    return ACTIONS[change.action] if change.action else describe_values(change.set)


def describe_values(values: Mapping[str, Any]) -> str:
    return ", ".join(describe_value(key, value) for key, value in values.items())


def describe_value(key: str, value: Any) -> str:
    if key in TABLES and value in CHOICES[key]:
        return CHOICES[key][value]
    title = SHORT_TITLES.get(key) or str(SETTINGS[key].title)
    if isinstance(value, str):
        return PHRASES.get((key, value)) or f"{title} {CHOICES.get(key, {}).get(value, value)}"
    if isinstance(value, bool):
        return f"{title} {'on' if value else 'off'}"
    if isinstance(value, int | float):
        return f"{title} {number(value)}"
    if isinstance(value, tuple | list) and all(isinstance(each, int | float) for each in value):
        return f"{title} {numbers(value)}"
    return title if value else f"{title} none"


def number(value: float) -> str:
    """Write a number as the page does: 1e-5, and not 1e-05."""
    return str(value) if isinstance(value, int) else re.sub(r"e\+?(-?)0*", r"e\1", f"{value:g}")


def numbers(values: Sequence[float]) -> str:
    if len(values) > 2 and len(set(values)) == 1:
        return f"{len(values)} × {number(values[0])}"
    shown = ", ".join(map(number, values[:LONGEST_LIST])) + ", …" * (len(values) > LONGEST_LIST)
    return f"[{shown}]" if values else "none"
