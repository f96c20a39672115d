"""Guessing which column to predict, and whether it holds classes or amounts."""

from dataclasses import replace

import numpy as np

from nablab_engine import limits
from nablab_engine.data.source import Task, task_for
from nablab_engine.data.tables.columns import Column
from nablab_engine.data.tables.names import words_in
from nablab_engine.errors import InputError

MOST_CODES = 12
CLASS_WORDS = {"class", "classes", "label", "labels", "species", "variety", "diagnosis", "digit"}
ANSWER_WORDS = CLASS_WORDS | {"target", "outcome", "survived", "churn", "fraud", "y"}
AMOUNT_WORDS = {"price", "sales", "count", "cnt", "quality", "score", "salary", "charges", "revenue", "mpg"}


def guess_target(columns: list[Column]) -> Column:
    """Choose the column whose name most suggests a target. In a tie, choose the last."""
    usable = [column for column in columns if column.kind in ("number", "category")]
    usable = [column for column in usable if len(column.labels) <= limits.CLASSES]
    if (is_whole := np.sum([~np.isnan(column.values) for column in columns], axis=0) > 1).any():
        # A row with one cell may be a heading, whose word would look like one more class.
        usable = [replace(column, values=column.values[is_whole]) for column in usable]
    candidates = [column for column in usable if len(column.present) > len(column.values) / 2] or usable
    if not candidates:
        raise InputError("no column holds numbers or repeated labels, so there is nothing to predict")
    # Beside an x, y is a coordinate.
    answers = ANSWER_WORDS - ({"y"} if any(words_in(column.name) == ["x"] for column in columns) else set())
    _, counts = np.unique(candidates[-1].present, return_counts=True)
    ends_in_classes = len(counts) <= MOST_CODES and counts.max(initial=0) < 0.9 * counts.sum()
    # Among x1, x2, x3 and one other column, that other is the target.
    unnumbered = [column.name for column in candidates if not column.name[-1].isdecimal()]

    def rank(column: Column) -> tuple[bool, ...]:
        words = words_in(column.name) or [""]
        whole, last, is_last = " ".join(words), words[-1], column is candidates[-1]
        return (
            whole in answers,
            last in answers - {"y"} and (is_last or not ends_in_classes),
            (whole in AMOUNT_WORDS and len(counts) > 2) or (last in AMOUNT_WORDS and not ends_in_classes),
            len(candidates) > 3 and unnumbered == [column.name],
        )

    return max(reversed(candidates), key=rank)


def guess_task(column: Column) -> Task:
    """Numbers are classes if there are two, or a few codes counted from 0 or 1, or if the name says so."""
    if column.meaning.clock:
        return "regression"
    if column.kind == "date":
        raise InputError(f"data.target: {column.name} holds dates, not numbers or classes")
    if column.labels or column.kind == "ignored":
        return task_for(len(column.labels) or 3)
    values = np.unique(column.present)
    if len(values) == 2:
        return "binary"
    if not len(values) or (values % 1).any() or len(values) > len(column.present) / 2:
        return "regression"
    words = set(words_in(column.name))
    are_codes = values[0] in (-1, 0, 1) and values[-1] <= MOST_CODES and not words & AMOUNT_WORDS
    return "multiclass" if are_codes or (words & CLASS_WORDS and len(values) <= limits.CLASSES) else "regression"


def check_target(column: Column, task: Task) -> None:
    name, classes = column.name, len(column.labels)
    if not len(column.present):
        raise InputError(f"data.target: {name} holds no {'numbers' if task == 'regression' else 'values'}")
    if np.ptp(column.present) == 0:
        raise InputError(f"data.target: {name} is the same in every row, so there is nothing to learn")
    if task == "binary" and classes != 2:
        raise InputError(f"data.task: a binary task needs 2 classes, and {name} has {classes:,}")
    if classes > limits.CLASSES:
        raise InputError(f"data.target: {name} has {classes:,} classes, and the limit is {limits.CLASSES}")
