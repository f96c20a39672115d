"""What a user sees of an image set before training on it."""

from typing import TypedDict

import numpy as np

from nablab_engine.data.images.arrays import SPLIT_NAMES
from nablab_engine.data.images.png import png_url
from nablab_engine.data.source import Source

COLUMNS, ROWS, GAP = 10, 3, 2


class ImageSummary(TypedDict):
    height: int
    width: int
    channels: int
    splits: dict[str, int] | None


def summarise(source: Source) -> ImageSummary:
    """Give the images' size, and the number in each split if the file has its own splits."""
    _, channels, height, width = source.inputs.shape
    counts = None if source.splits is None else np.bincount(source.splits, minlength=len(SPLIT_NAMES)).tolist()
    splits = dict(zip(SPLIT_NAMES, counts, strict=True)) if counts else None
    return {"height": height, "width": width, "channels": channels, "splits": splits}


def contact_sheet(source: Source) -> str:
    """Lay out a few images of each class in one PNG, and return it as a data: URL."""
    _, _, height, width = source.inputs.shape
    kinds = [np.flatnonzero(source.targets == kind) for kind in range(len(source.classes))]
    kinds = kinds or [np.arange(len(source.targets))]
    rows = [kind[turn] for turn in range(ROWS * COLUMNS) for kind in kinds if turn < len(kind)][: ROWS * COLUMNS]
    across, down = width + GAP, height + GAP
    sheet = np.zeros((-(-len(rows) // COLUMNS), down, COLUMNS, across, 4), np.uint8)
    for place, row in enumerate(rows):
        tile = sheet[place // COLUMNS, :height, place % COLUMNS, :width]
        tile[..., :3], tile[..., 3] = source.inputs[row].transpose(1, 2, 0), 255
    return png_url(sheet.reshape(-1, COLUMNS * across, 4)[:-GAP, :-GAP])
