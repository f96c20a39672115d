"""Tables in which each row is an image, with a column for each pixel, as in the usual CSV of MNIST."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from math import isqrt

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.images.arrays import Part, source_of
from nablab_engine.data.images.label_tables import SPLIT_COLUMNS, UNCLEAR, counts_rows, label_column
from nablab_engine.data.images.labels import label_texts, numbers_or_names
from nablab_engine.data.images.naming import split_named
from nablab_engine.data.images.pictures import pixel_columns, place_of
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import TRAIN, Source
from nablab_engine.data.tables.cells import END, MISSING, Cells, as_written
from nablab_engine.data.tables.grid import Grid

SMALLEST_SIDE = 4
# Columns with no names are taken for pixels only at these usual sizes, and if some are brighter than a rating.
USUAL_SIDES, DIMMEST_WHITE = (8, 12, 14, 16, 20, 24, 28, 32), 16


def pixel_source(grid: Grid, data: DataSettings) -> Source | None:
    """Read a table as images, or return None if it is an ordinary table. Settings for columns make it ordinary."""
    if data.kinds or data.group is not None or data.time is not None:
        return None
    named = pixel_columns(grid.columns)
    names = named or unnamed_pixels(grid.columns, data.target)
    if not (shape := shape_of(names, bool(named))) or (values := values_of(grid, names)) is None:
        return None
    if not named and not looks_like_pixels(values):
        return None
    others = {
        name: tuple(map(as_written, cells.texts())) for name, cells in grid.columns.items() if name not in names
    }
    splits = next((others.pop(name) for name in list(others) if name.casefold() in SPLIT_COLUMNS), None)
    others = {name: cells for name, cells in others.items() if not counts_rows(cells)} or others
    wanted = name_of(grid.columns, data.target)
    target, found, labels = label_column(others, wanted) if others else ("", UNCLEAR, ())
    if found == UNCLEAR or wanted not in (None, target):
        return None

    images = values.reshape(-1, *shape).transpose(0, 3, 1, 2)
    row_splits = np.array([split_named(cell) or TRAIN for cell in splits] if splits else [TRAIN] * len(images))
    texts = np.array(label_texts(labels))
    kept = (texts != "") & ~np.isnan(values).any(axis=1)
    if not kept.any():
        return None
    flat, images, row_splits = numbers_or_names(texts[kept].tolist()), images[kept], row_splits[kept]
    parts = {
        int(split): Part(images[row_splits == split], flat[row_splits == split]) for split in np.unique(row_splits)
    }
    notes = [f"The {len(names):,} columns from {names[0]} to {names[-1]} were read as the pixels of an image."]
    if unused := [name for name in others if name != target and target in others]:
        notes.append(f"Left out: {', '.join(unused):.200}.")
    if not kept.all():
        notes.append(
            f"Left out for lack of a label or a pixel: {(~kept).sum():,}, such as line {grid.lines[~kept][0]:,}."
        )
    source = source_of(parts, data.task, notes)
    return replace(source, target=target, resolved=grid.settings | source.resolved | {"target": target})


def name_of(columns: Mapping[str, Cells], target: str | int | None) -> str | None:
    """Find the column that `data.target` names, in any letter case or by its position."""
    if target is None:
        return None
    if isinstance(target, int) and 0 <= target < len(columns):
        return list(columns)[target]
    return next((name for name in columns if name.casefold() == str(target).casefold()), str(target))


def unnamed_pixels(columns: Mapping[str, Cells], target: str | int | None = None) -> list[str]:
    """If the columns are only numbered, return all but the label's, which is the first or the last."""
    names = list(columns)
    if len(names) < USUAL_SIDES[0] ** 2 or not all(name.isdecimal() for name in names[1:-1]):
        return []
    ends = [names[0], names[-1]]
    label = name_of(columns, target) or next((name for name in ends if not name.isdecimal()), None)
    label = label or min(ends, key=lambda name: pixel_score(columns[name]))
    return [name for name in names if name != label]


def pixel_score(cells: Cells) -> tuple[bool, int]:
    """Score how much a column is like a corner pixel, which is nearly constant or else has very many values."""
    _, counts = np.unique(cells.texts(), return_counts=True)
    return counts.max() > 0.9 * counts.sum(), len(counts)


def shape_of(names: list[str], are_named: bool) -> tuple[int, int, int] | None:
    """Find the height, width and channels. The three colours of a pixel stand together, as NumPy flattens them."""
    if not are_named:
        return next(((side, side, 1) for side in USUAL_SIDES if side**2 == len(names)), None)
    if names and all(len(place_of(name)) == 2 for name in names):
        height, width = (len(set(axis)) for axis in zip(*map(place_of, names), strict=True))
        return (height, width, 1) if height * width == len(names) and min(height, width) >= SMALLEST_SIDE else None
    for channels in (1, 3):
        side = isqrt(len(names) // channels)
        if side >= SMALLEST_SIDE and side * side * channels == len(names):
            return side, side, channels
    return None


def values_of(grid: Grid, names: list[str]) -> Floats | None:
    """Read the numbers in some columns, with NaN for an empty cell. Return None if a cell holds text."""
    values = np.empty((len(names), len(grid.lines)), np.float32)
    with suppress(ValueError):
        for column, name in zip(values, names, strict=True):
            cells = grid.columns[name].joined.replace(",", ".").split(END)
            # A column of pixels repeats a few values, so each is parsed once.
            numbers = {cell: np.nan if cell.strip() in MISSING else float(cell) for cell in set(cells)}
            column[:] = np.fromiter(map(numbers.__getitem__, cells), np.float32, len(cells))
        return values.T
    return None


def looks_like_pixels(values: Floats) -> bool:
    return bool(values.min() >= 0 and DIMMEST_WHITE <= values.max() <= 255 and not (values % 1).any())
