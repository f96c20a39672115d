"""Turning arrays of images and labels, in any usual layout, into a source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nablab_engine import limits
from nablab_engine.arrays import Booleans, Integers, chunks
from nablab_engine.data.images.labels import flat_labels, targets_of
from nablab_engine.data.images.preparation import Images
from nablab_engine.data.source import TRAIN, VALIDATION, Source, Task, task_for
from nablab_engine.data.splitting import assign_splits, row_hashes
from nablab_engine.errors import InputError

SPLIT_NAMES = ("training", "validation", "test")
USUAL_RANGES = ((0.0, 255.0), (0.0, 1.0))
SMALLEST_USUAL_SIDE = 8
FILE_NAME_CHARACTERS = 200
HOLD_OUT_SHARES = (0.9, 0.1, 0.0)  # of its training images, when a file has no validation split


class Part(NamedTuple):
    """A part is one split of a file, or the whole file if it has no splits."""

    images: Images  # (count, channels, height, width)
    labels: NDArray[Any]  # one for each image
    file_names: Sequence[str] = ()
    has_channel_axis: bool = True


def images_source(images: ArrayLike, labels: ArrayLike, task: Task | None = None) -> Source:
    """Turn a caller's own arrays into a source."""
    return source_of({TRAIN: part_of(images, labels)}, task)


def part_of(images: ArrayLike, labels: ArrayLike) -> Part:
    given, flat = numbers(images, "images"), flat_labels(np.asarray(labels))
    if not given.size:
        raise InputError(f"there are no images in an array of the shape {given.shape}")
    view = channels_first(given, len(flat))
    if view is None:
        raise InputError(
            f"{len(flat):,} labels need images of the shape ({len(flat)}, height, width), with or without "
            f"an axis of 1 or 3 channels; got {given.shape}"
        )
    if max(view.shape[2:]) > limits.IMAGE_SIDE:
        raise InputError(f"the images are {size_of(view)}; the limit is {limits.IMAGE_SIDE} pixels a side")
    return Part(view, flat, has_channel_axis=given.ndim == 4)


def numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the {what} should all be of one size") from None
    if array.dtype.kind not in "buif":
        raise InputError(f"the {what} should be numbers; got values of type {array.dtype}")
    return array


def channels_first(images: Images, count: int) -> Images | None:
    """View Keras's, PyTorch's or MATLAB's layout as (count, channels, height, width). Any other gives None."""
    if images.ndim == 3:
        views = [images[:, None], images.transpose(2, 0, 1)[:, None]]
    elif images.ndim == 4:
        views = [images.transpose(0, 3, 1, 2), images, images.transpose(3, 2, 0, 1)]
    else:
        views = []
    return next((view for view in views if len(view) == count and view.shape[1] in (1, 3)), None)


def size_of(images: Images) -> str:
    _, channels, height, width = images.shape
    return f"{height}×{width} {'grey' if channels == 1 else 'colour'}"


def source_of(
    parts: Mapping[int, Part],
    task: Task | None,
    notes: Sequence[str] = (),
    names: Sequence[str] = (),
    pixel_range: tuple[float, float] | None = None,
    by_position: bool = False,
) -> Source:
    """Join the parts, which are keyed by split, into one source.

    `names` are what whole-number labels stand for. With a `pixel_range`, the images have already been made bytes.
    With `by_position`, the split follows the images' order, so it is the same however their files are decoded.
    """
    splits = sorted(parts)
    images = [parts[split].images for split in splits]
    if len({size_of(part) for part in images}) > 1:
        raise InputError(f"the splits' images should be alike; got {' and '.join(map(size_of, images))}")
    if (count := sum(map(len, images))) > limits.TABLE_ROWS:
        raise InputError(f"there are {count:,} images; the limit is {limits.TABLE_ROWS:,}")
    targets, classes = targets_of(np.concatenate([parts[split].labels for split in splits]), task, names)
    black, white = pixel_range or pixel_range_of(images)
    source = Source(
        inputs=np.concatenate(images) if pixel_range else as_bytes(images, black, white),
        targets=targets,
        task=task_for(len(classes)),
        target="label",
        classes=classes,
        pixel_range=(black, white),
        file_names=[name[-FILE_NAME_CHARACTERS:] for split in splits for name in parts[split].file_names],
        notes=list(notes),
        resolved={"task": task_for(len(classes))},
    )
    if by_position:
        source = replace(source, groups=first_copies(source.inputs))
    _, _, height, width = source.inputs.shape
    is_plainly_images = height == width >= SMALLEST_USUAL_SIDE and (black, white) in USUAL_RANGES
    if not (is_plainly_images or parts[splits[0]].has_channel_axis):
        source = noted(
            source,
            f"The array was read as grey images of {height}×{width}, and not as sequences of {height} steps. "
            "nablab trains sequence models only on symbols, such as the characters of a text.",
        )
    if (black, white) not in USUAL_RANGES:
        source = noted(source, f"Pixels run from {black:g} to {white:g}, which were read as black and white.")
    if len(splits) == 1 or TRAIN not in splits:
        return source
    return with_own_splits(source, np.repeat(splits, [len(part) for part in images]))


def pixel_range_of(images: Sequence[Images]) -> tuple[float, float]:
    """Find the values of black and white: a usual range if the pixels fill enough of it, or else their extremes."""
    extremes = np.array([(part.min(), part.max()) for part in images], float)
    low, high = float(extremes.min()), float(extremes.max())
    if not np.isfinite(high - low):
        raise InputError("some pixels are missing (NaN) or infinite")
    if low == high:
        raise InputError(f"every pixel of every image is {low:g}")
    return next(((0.0, white) for _, white in USUAL_RANGES if low >= 0 and white / 4 < high <= white), (low, high))


def as_bytes(images: Sequence[Images], black: float, white: float) -> Images:
    """Store each pixel as one byte, which takes a quarter of the memory of a float and looks the same."""
    whole = np.empty((sum(map(len, images)), *images[0].shape[1:]), np.uint8)
    for part, share in zip(images, np.split(whole, np.cumsum([len(part) for part in images])[:-1]), strict=True):
        for chunk in chunks(len(part), part[0].size):
            share[chunk] = np.rint((part[chunk].astype(float) - black) / (white - black) * 255)
    return whole


def first_copies(images: Images) -> Integers:
    """Find for each image the position of the first one that is identical to it."""
    _, first, same = np.unique(row_hashes(images), return_index=True, return_inverse=True)
    return first[same]


def with_own_splits(source: Source, splits: Integers) -> Source:
    """Use the file's splits, unless an image is in two of them. That would leak training data into the scores."""
    firsts = splits[first_copies(source.inputs)]  # the split that each image is first seen in
    if (repeated := firsts != splits).any():
        pairs, counts = np.unique([splits[repeated], firsts[repeated]], axis=1, return_counts=True)
        overlaps = ", ".join(
            f"{count:,} in {SPLIT_NAMES[later]} and {SPLIT_NAMES[earlier]}"
            for (later, earlier), count in zip(pairs.T, counts, strict=True)
        )
        return noted(
            replace(rows_of(source, ~repeated), file_names=list(compress(source.file_names, ~repeated))),
            f"The file's own splits overlap (the same images: {overlaps}), so they are not used. "
            f"Its {(~repeated).sum():,} images, without those repeats, are split afresh.",
        )
    note = "The file's own splits are used, whatever the Split setting says."
    if VALIDATION not in splits:
        # The training images come first, so they are a view.
        count = np.count_nonzero(splits == TRAIN)
        splits[:count] = assign_splits(rows_of(source, slice(count)), HOLD_OUT_SHARES, seed=0)
        note += " It has none for validation, so a tenth of its training images serve."
    return noted(replace(source, splits=splits), note)


def rows_of(source: Source, rows: slice | Booleans) -> Source:
    groups = None if source.groups is None else source.groups[rows]
    return replace(source, inputs=source.inputs[rows], targets=source.targets[rows], groups=groups)


def noted(source: Source, note: str) -> Source:
    return replace(source, notes=[*source.notes, note])
