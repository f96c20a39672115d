"""A first look at a data set: distributions, ranges, gaps, correlations and class balance, as JSON values."""

from typing import Literal, NotRequired, TypedDict

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.dataset import Dataset, Split
from nablab_engine.data.source import PADDING, Source, Task
from nablab_engine.data.tables.dates import format_date
from nablab_engine.yielding import yield_point

BINS, LABELS, EXAMPLES = 20, 8, 12
SHOWN_COLUMNS, CORRELATED_COLUMNS, CORRELATED_ROWS = 60, 20, 50_000


class ColumnSummary(TypedDict):
    name: str
    kind: Literal["number", "category", "date"]
    missing: int
    counts: list[int]
    low: NotRequired[float | str]  # a date is given as text
    high: NotRequired[float | str]
    mean: NotRequired[float]
    spread: NotRequired[float]
    labels: NotRequired[list[str]]  # of the commonest categories
    distinct: NotRequired[int]


class Correlations(TypedDict):
    names: list[str]
    r: list[list[float | None]]  # NaN arrives on the page as null
    rows: int
    left_off: int


class DataSummary(TypedDict):
    rows: int
    task: Task
    target: str
    classes: list[str]
    splits: dict[str, int]
    balance: dict[str, list[int]]
    column_count: int
    columns: list[ColumnSummary]
    correlations: Correlations | None
    examples: list[tuple[list[int], list[int]]]  # for sequences, the symbols and targets of some training rows
    notes: list[str]


def summarise(dataset: Dataset) -> DataSummary:
    source = dataset.source
    splits = {"train": dataset.train, "validation": dataset.validation, "test": dataset.test}
    classes = len(source.classes)
    return {
        "rows": len(source.targets),
        "task": source.task,
        "target": source.target,
        "classes": source.classes,
        "splits": {name: len(split) for name, split in splits.items()},
        "balance": {
            name: np.bincount(split.y.astype(int), minlength=classes).tolist() if classes else []
            for name, split in splits.items()
        },
        "column_count": len(source.columns),
        "columns": ([] if classes else [amounts(source.target, source.targets)])
        + [column(source, position) for position in range(min(len(source.columns), SHOWN_COLUMNS))],
        "correlations": correlations(source) if source.columns else None,
        "examples": examples(dataset.train) if source.is_sequences else [],
        "notes": dataset.notes,
    }


def examples(split: Split) -> list[tuple[list[int], list[int]]]:
    def real(numbers: Floats) -> list[int]:
        return [int(number) for number in np.ravel(numbers) if number != PADDING]

    some = split.take(np.linspace(0, len(split) - 1, min(len(split), EXAMPLES)).astype(int))
    return [(real(x), real(targets)) for x, targets in zip(some.x, some.targets, strict=True)]


def column(source: Source, position: int) -> ColumnSummary:
    yield_point()
    name, values = source.columns[position], source.inputs[:, position]
    if name in source.categories:
        return labels(name, values, source.categories[name])
    summary = amounts(name, values)
    if name in source.dates and summary["counts"]:
        low, high = (format_date(float(end)) for end in (summary["low"], summary["high"]))
        summary |= {"kind": "date", "low": low, "high": high}
    return summary


def amounts(name: str, values: Floats) -> ColumnSummary:
    present = values[~np.isnan(values)]
    summary: ColumnSummary = {"name": name, "kind": "number", "missing": len(values) - len(present), "counts": []}
    if not len(present):
        return summary
    low, high = float(present.min()), float(present.max())
    # A few whole numbers get a bar each, so that no bar holds more of them than its neighbour.
    bins = int(high - low) + 1 if high - low < 2 * BINS and not (present % 1).any() else BINS
    places = (present - low) / ((high - low) or 1) * bins
    counts = np.bincount(places.astype(int).clip(max=bins - 1), minlength=bins).tolist()
    return summary | {"counts": counts, "low": low, "high": high, "mean": present.mean(), "spread": present.std()}


def labels(name: str, values: Floats, names: list[str]) -> ColumnSummary:
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=len(names))
    commonest = np.argsort(-counts, kind="stable")[:LABELS]
    return {
        "name": name,
        "kind": "category",
        "missing": len(values) - int(counts.sum()),
        "counts": counts[commonest].tolist(),
        "labels": [names[position] for position in commonest],
        "distinct": len(names),
    }


def correlations(source: Source) -> Correlations:
    """Pearson's r between columns of numbers, with the target last unless it has more than two classes."""
    numbers = [position for position, name in enumerate(source.columns) if name not in source.categories]
    shown, rows = numbers[:CORRELATED_COLUMNS], slice(None, None, -(-len(source.targets) // CORRELATED_ROWS))
    names, values = [source.columns[position] for position in shown], source.inputs[rows, shown]
    if len(source.classes) <= 2:
        names.append(f"{source.target} = {source.classes[1]}" if source.classes else source.target)
        values = np.column_stack([values, source.targets[rows]])
    return {
        "names": names,
        "r": pearson(values).tolist(),
        "rows": len(values),
        "left_off": len(numbers) - len(shown),
    }


def pearson(values: Floats) -> Floats:
    """For each pair of columns, over the rows that have both. NaN where one of them never varies."""
    present = (~np.isnan(values)).astype(float)
    with np.errstate(invalid="ignore", divide="ignore"):
        # Measuring from a value of the column's own keeps the sums small, and makes a constant exactly 0.
        x = np.nan_to_num(values - values[present.argmax(axis=0), np.arange(values.shape[1])])
        count, sums = present.T @ present, x.T @ present
        squares = (x * x).T @ present
        variation = squares - sums**2 / count
        # A column may be constant on the rows that it shares with another, and then only rounding is left.
        variation[variation <= 1e-12 * squares] = 0
        r = (x.T @ x - sums * sums.T / count) / np.sqrt(variation * variation.T)
    return np.where(np.isfinite(r), r.clip(-1, 1), np.nan)
