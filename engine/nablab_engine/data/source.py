"""Every row of a data set as it was read or generated, before it is split and scaled."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from nablab_engine import limits
from nablab_engine.arrays import Floats, Integers
from nablab_engine.errors import InputError
from nablab_engine.schema import Checked

Task = Literal["binary", "multiclass", "regression", "text"]  # a source that is read as text is multiclass
# A sequence has one label, or a target at each position, which may be the symbol that comes next.
Targets = Literal["one", "each", "next"]
PADDING = -1
TRAIN, VALIDATION, TEST = range(3)
ARRAYS = ("inputs", "targets", "splits", "groups", "times")


@dataclass(frozen=True)
class Source:
    """Arrays, and a description of them that is plain JSON.

    A table's `inputs` are (rows, columns) floats, with NaN where a value is missing, a category as
    its position in `categories`, and a date as days since 1970. Images are (rows, channels, height,
    width), from 0 to 255. Sequences are (rows, length) positions in `classes`, and a short one ends
    in `PADDING`. Where each position has a target, `targets` has that shape and that padding too.
    """

    inputs: NDArray[Any]
    targets: Floats  # a value, or a position in `classes`
    task: Task
    columns: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    dates: list[str] = field(default_factory=list)  # the columns that hold dates
    meanings: dict[str, dict[str, Any]] = field(default_factory=dict)  # how each column's cells are read, by name
    target: str = "y"
    classes: list[str] = field(default_factory=list)
    splits: Integers | None = None  # each row's split, where the source decides that itself
    groups: Integers | None = None  # rows of one group stay in one split
    times: Floats | None = None  # the earliest rows are trained on
    pixel_range: tuple[float, float] = (0.0, 255.0)  # what stood for black and white in the user's images
    file_names: list[str] = field(default_factory=list)  # each picture's, if they came as files
    sequences: Targets | None = None
    generated: bool = False
    digest: str | None = None  # SHA-256 of the user's file or arrays
    notes: list[str] = field(default_factory=list)  # what the user should know, such as a credit
    resolved: dict[str, Any] = field(default_factory=dict)  # data settings that reading it had to guess

    @property
    def is_images(self) -> bool:
        return self.inputs.ndim == 4

    @property
    def is_sequences(self) -> bool:
        return self.sequences is not None

    def parts(self) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
        """The arrays by name, and everything else as JSON values."""
        arrays = {name: array for name in ARRAYS if (array := getattr(self, name)) is not None}
        return arrays, {name: value for name, value in vars(self).items() if name not in ARRAYS}

    @classmethod
    def from_parts(cls, arrays: Mapping[str, NDArray[Any]], description: object) -> Self:
        """A user's data from parts that cannot be trusted, such as those in a saved run."""
        if not {"inputs", "targets"} <= set(arrays) <= set(ARRAYS):
            raise InputError(f"the data should have inputs and targets; got {', '.join(arrays):.100}")
        source = cls(**arrays, **dict(Description.check(description)))  # type: ignore[arg-type]
        if problem := problem_in_shapes(source) or problem_in_values(source):
            raise InputError(f"the data is damaged: {problem}")
        return source

    def save(self, folder: Path) -> None:
        arrays, description = self.parts()
        folder.mkdir(parents=True, exist_ok=True)
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
        (folder / "source.json").write_text(json.dumps(description))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """What `save` wrote. The arrays are mapped, not read, so processes share one copy."""
        values = json.loads((folder / "source.json").read_text())
        for name in ARRAYS:
            if (path := folder / f"{name}.npy").exists():
                values[name] = np.asarray(np.load(path, mmap_mode="r"))
        return cls(**values | {"pixel_range": tuple(values["pixel_range"])})


def task_for(classes: int) -> Task:
    """The task with this many classes, where none means regression."""
    return "regression" if classes == 0 else "binary" if classes == 2 else "multiclass"


class Description(Checked):
    """The JSON part of a user's source."""

    task: Literal["binary", "multiclass", "regression"]
    columns: list[str] = Field(max_length=limits.TABLE_COLUMNS)
    categories: dict[str, list[str]]
    dates: list[str]
    meanings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    target: str
    classes: list[str] = Field(max_length=limits.CLASSES)
    pixel_range: tuple[float, float]
    file_names: list[str] = Field(default_factory=list)
    sequences: Literal["next"] | None = None
    generated: Literal[False]
    digest: str = Field(pattern="^[0-9a-f]{64}$")
    notes: list[str]
    resolved: dict[str, Any]


def problem_in_shapes(source: Source) -> str | None:
    inputs, columns, classes = source.inputs, set(source.columns), len(source.classes)
    is_text = source.is_sequences
    if inputs.ndim not in (2, 4) or not inputs.size or len(inputs) > limits.TABLE_ROWS:
        return f"inputs of shape {inputs.shape} are neither a table nor images"
    for name, array in source.parts()[0].items():
        if array.dtype.kind not in ("iu" if name in ("splits", "groups") else "iuf") or array.itemsize > 8:
            return f"its {name} are of type {array.dtype}"
        if name != "inputs" and array.shape != (
            inputs.shape if name == "targets" and is_text else inputs.shape[:1]
        ):
            return f"its {name} are not one to a row"
    if len(source.file_names) not in (0, len(inputs)):
        return "its file names are not one to a row"
    if source.is_images and (inputs.shape[1] not in (1, 3) or source.pixel_range[0] >= source.pixel_range[1]):
        return "images have one channel or three, and black below white"
    if source.is_images and inputs.dtype != np.uint8:
        return "images have a byte for each pixel"
    if not (source.is_images or is_text or len(source.columns) == len(columns) == inputs.shape[1]):
        return "its columns do not each have a name of their own"
    if not columns >= {*source.categories, *source.dates} or (source.is_images and columns):
        return "it describes a column that it does not have"
    if not {"regression": classes == 0, "binary": classes == 2, "multiclass": classes >= 2}[source.task]:
        return f"a {source.task} task cannot have {classes} classes"
    if "file" in source.resolved or not isinstance(source.resolved.get("kinds", {}), dict):
        return "its settings are not those of reading a file"
    return None


def problem_in_values(source: Source) -> str | None:
    arrays, _ = source.parts()
    for name, array in arrays.items():
        may_be_missing = name == "inputs" and not source.is_images
        if np.isinf(array).any() if may_be_missing else not np.isfinite([array.min(), array.max()]).all():
            return f"its {name} are not all finite"
    if source.is_sequences:
        return problem_in_text(source)
    positions = [("a split", arrays["splits"], 3)] if "splits" in arrays else []
    positions += [("a class", source.targets, len(source.classes))] if source.classes else []
    for name, labels in source.categories.items():
        positions.append(("a category", source.inputs[:, source.columns.index(name)], len(labels)))
    for what, values, count in positions:
        if not np.isin(values[~np.isnan(values)], np.arange(count)).all():
            return f"a row has {what} that does not exist"
    return None


def problem_in_text(source: Source) -> str | None:
    inputs, targets, symbols = source.inputs, source.targets, source.classes
    if inputs.ndim != 2 or not 2 <= inputs.shape[1] <= limits.SEQUENCE_LENGTH or source.splits is not None:
        return "its rows are not those of a text"
    if source.task != "multiclass" or source.columns or {len(symbol) for symbol in symbols} != {1}:
        return "its symbols are not single characters"
    if not all(np.isin(array, np.arange(PADDING, len(symbols))).all() for array in (inputs, targets)):
        return "a row has a symbol that does not exist"
    real = inputs != PADDING
    if not real[:, 0].all() or (real[:, 1:] > real[:, :-1]).any() or (real != (targets != PADDING)).any():
        return "a row has padding before its end"
    return None
