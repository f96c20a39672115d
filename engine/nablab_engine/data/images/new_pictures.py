"""Reading new pictures to predict on. They are converted in the same way as the training pictures."""

import os
from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import IO, NamedTuple
from zipfile import ZipFile

import numpy as np

from nablab_engine import zips
from nablab_engine.data.images.containers import NPY
from nablab_engine.data.images.decoding import HEIC_START, format_of
from nablab_engine.data.images.folders import Pictures, left_out
from nablab_engine.data.images.naming import IMAGE_WORDS, likeliest, listed
from nablab_engine.data.images.packing import check_size, start_of, unpacked
from nablab_engine.data.images.pictures import SUFFIXES, Converter, files_in, pixel_columns
from nablab_engine.data.images.pixel_tables import values_of
from nablab_engine.data.images.preparation import Images
from nablab_engine.data.images.reading import archive_of, arrays_in, holds_pictures, is_image_file
from nablab_engine.data.source import Source
from nablab_engine.data.tables.grid import Container, content_of, read_grid
from nablab_engine.errors import InputError
from nablab_engine.files import explaining


class NewPictures(NamedTuple):
    images: Images  # like a source's, so ready for `ImageEncoder.encode`
    names: list[str]  # each one's file, or its number from 1 in a file of arrays or pixel columns
    notes: list[str]  # on the files that could not be read


def pictures_given(given: object, source: Source) -> Images:
    """Convert arrays, Pillow images or paths. A caller matches the results by position, so none may be left out."""
    if not isinstance(given, str | os.PathLike):
        return converted(given, source)
    with explaining("read", given):
        images, _, notes = pictures_in(Path(given), source)
    if notes:
        raise InputError(f"{given}: not all of it can be read. {' '.join(notes)}")
    return images


def pictures_in(path: Path, source: Source, name: str | None = None) -> NewPictures:
    """Read a picture, a folder or zip of pictures, a file of arrays, or a table of pixel columns.

    `name` is what a single picture is called, if its path does not say.
    """
    if path.is_dir():
        names = [file.relative_to(path).as_posix() for file in files_in(path)]
        return all_of(Pictures(lambda name: (path / name).read_bytes()), names, source)
    with path.open("rb") as whole:
        start = start_of(whole)
        if not (is_image_file(path) or start.startswith(NPY)) or HEIC_START.match(start):
            content = content_of(whole)
            name = name or path.name
            if format_of(content) or HEIC_START.match(content) or name.lower().endswith(SUFFIXES):
                return all_of(Pictures(lambda _: content), [name], source)
            return in_table(content, source)
    with unpacked(path) as file:
        archive = archive_of(file)
        if archive and holds_pictures(archive):
            files = zips.visible_files(archive)
            names = [name for name in files if name.lower().endswith(SUFFIXES)]
            return all_of(Pictures.in_zip(archive, files, names), names, source)
        return in_arrays(file, archive, source)


def converter_of(source: Source) -> Converter:
    return Converter(source.inputs.shape[1:], source.pixel_range)


def converted(given: object, source: Source) -> Images:
    try:
        return converter_of(source).convert(given)
    except (ValueError, OSError) as error:
        raise InputError(str(error)) from None


def all_of(pictures: Pictures, names: Sequence[str], source: Source) -> NewPictures:
    if not names:
        raise InputError("there are no pictures in it")
    images, kept = pictures.converted(list(pictures.headers(names)), converter_of(source))
    return NewPictures(images, kept, left_out(pictures.problems))


def in_arrays(file: IO[bytes], archive: ZipFile | None, source: Source) -> NewPictures:
    arrays = arrays_in(file, archive)
    names = likeliest([name for name, array in arrays.items() if array.ndim > 2 or len(arrays) == 1], IMAGE_WORDS)
    if len(names) != 1:
        raise InputError(f"expected one array of images; found {listed(arrays)}")
    images = arrays[names[0]]
    channels, height, width = source.inputs.shape[1:]
    if images.shape[:-1] in ((height, width), (height, width, channels)) and images.shape[1:3] != (height, width):
        images = np.moveaxis(images, -1, 0)  # MATLAB counts the images last
    check_size(len(images) * source.inputs[0].size * np.float32().itemsize)
    return numbered(converted(images, source), [])


def in_table(content: bytes, source: Source) -> NewPictures:
    grid, size = read_grid(content, Container()), prod(source.inputs.shape[1:])
    unnamed = [name for name in grid.columns if len(grid.columns) == size or name != source.target]
    if len(names := pixel_columns(grid.columns) or unnamed) != size:
        raise InputError(f"the network takes pictures, or a table with a column for each of {size:,} pixels")
    if (values := values_of(grid, names)) is None:
        raise InputError("some of the table's pixels are not numbers")
    if (lacking := np.isnan(values).any(axis=1)).any():
        raise InputError(f"line {grid.lines[lacking][0]:,} lacks a pixel")
    skipped = [line for line, reason in grid.skipped if line > grid.lines[0] and reason != "an empty row"]
    notes = [f"Left out as not rows of pixels: {len(skipped):,}, such as line {skipped[0]:,}."] if skipped else []
    return numbered(converted(values, source), notes)


def numbered(images: Images, notes: list[str]) -> NewPictures:
    return NewPictures(images, [str(number + 1) for number in range(len(images))], notes)
