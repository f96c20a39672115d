"""Turning labels as files hold them (numbers, names or one-hot rows) into targets and classes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine import limits
from nablab_engine.arrays import Floats
from nablab_engine.data.source import Task, task_for
from nablab_engine.data.tables.cells import MISSING, Cells
from nablab_engine.data.tables.columns import Style, guess_column
from nablab_engine.errors import InputError


def flat_labels(labels: NDArray[Any]) -> NDArray[Any]:
    """Return one number or name for each image."""
    if labels.dtype.kind in "SO":
        labels = np.char.decode(labels, errors="replace") if labels.dtype.kind == "S" else labels.astype(str)
    if labels.ndim not in (1, 2) or labels.dtype.kind not in "buifU":
        raise InputError(f"the labels should be a list of numbers or names; got {labels.shape} of {labels.dtype}")
    if labels.ndim == 1 or 1 in labels.shape:
        return labels.ravel()
    ones = labels == 1
    wrong = (ones.sum(axis=1) != 1) | ~(ones | (labels == 0)).all(axis=1)
    if wrong.any():
        raise InputError(f"one-hot labels need a single 1 among 0s; row {wrong.argmax()}, from 0, is not like that")
    return ones.argmax(axis=1)


def label_texts(cells: Sequence[str]) -> list[str]:
    """Read a table's labels, with "" for a missing one. Numbers are read as in any table, then given by `repr`."""
    whole = Cells.of(cells)
    column = guess_column("label", whole, Style.guess([whole], None))
    # A few labels such as "30 km/h" or "stop" are the names of classes.
    are_plain = not column.unreadable and not any(map(str.isalpha, "".join(set(cells) - MISSING)))
    if column.kind == "number" and (are_plain or (column.present % 1).any() or len(set(cells)) > limits.CLASSES):
        return ["" if np.isnan(value) else repr(value) for value in column.values.tolist()]
    return ["" if cell in MISSING and cell != "NA" else cell for cell in cells]


def numbers_or_names(texts: Sequence[str]) -> NDArray[Any]:
    """Convert the result of `label_texts` to numbers, if every label is a number."""
    with suppress(ValueError):
        if all(repr(float(text)) == text for text in set(texts)):
            return np.array(texts, float)
    return np.array(texts)


def targets_of(labels: NDArray[Any], task: Task | None, names: Sequence[str]) -> tuple[Floats, list[str]]:
    """Return each image's target, and the classes. Fractions, or very many numbers, make a regression."""
    values, positions = np.unique(labels, return_inverse=True)
    is_text = labels.dtype.kind == "U"
    if not (is_text or np.isfinite(values).all()):
        raise InputError("some labels are missing (NaN) or infinite")
    if len(values) < 2:
        raise InputError(f"every image has the label {values[0]}, so there is nothing to tell apart")
    is_whole = not is_text and not (values % 1).any()
    if not is_text and (task == "regression" or not (task or (is_whole and len(values) <= limits.CLASSES))):
        return labels.astype(np.float64), []

    if len(values) > limits.CLASSES:
        raise InputError(f"there are {len(values):,} classes; the limit is {limits.CLASSES}")
    if task not in (None, task_for(len(values))):
        raise InputError(f"data.task: {len(values)} classes make a {task_for(len(values))} task; got {task}")
    if is_whole:
        is_named = values[0] >= 0 and values[-1] < len(names)
        classes = [names[int(value)] if is_named else str(int(value)) for value in values]
    else:
        classes = [str(value) for value in values]
    return positions.astype(np.float64), classes
