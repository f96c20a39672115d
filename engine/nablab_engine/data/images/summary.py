"""What a user sees of an image set before training on it."""

import base64
import io
from typing import TypedDict

import numpy as np

from nablab_engine.data.images.arrays import SPLIT_NAMES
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
    from PIL import Image

    _, _, height, width = source.inputs.shape
    kinds = [np.flatnonzero(source.targets == kind) for kind in range(len(source.classes))]
    kinds = kinds or [np.arange(len(source.targets))]
    rows = [kind[turn] for turn in range(ROWS * COLUMNS) for kind in kinds if turn < len(kind)][: ROWS * COLUMNS]
    across, down = width + GAP, height + GAP
    sheet = Image.new("RGBA", (COLUMNS * across - GAP, -(-len(rows) // COLUMNS) * down - GAP))
    for place, row in enumerate(rows):
        pixels = np.broadcast_to(source.inputs[row], (3, height, width)).transpose(1, 2, 0)
        sheet.paste(Image.fromarray(pixels), (place % COLUMNS * across, place // COLUMNS * down))
    sheet.save(png := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
