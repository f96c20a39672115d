"""Converting pictures of any size, mode and format into images like those that a network was trained on.

Training and predicting both convert pictures with this file, and an exported model carries a copy of it. So it
raises ValueError for whatever it cannot use.
"""

import os
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine.data.images.decoding import FORMATS, Picture, PillowPicture, Pixels, with_pillow
from nablab_engine.data.images.preparation import resized_bytes

SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".heic", ".heif"),
)
LUMA = np.array([19595, 38470, 7471], np.uint32)  # how bright red, green and blue look, out of 65,536
PIXEL_NAME = re.compile(r"(?:pixels?|pix|px|pxl)[ _.-]?(\d+)(?:[ _x,](\d+))?|(\d+)x(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Converter:
    """The images that this makes are (channels, height, width), with values from 0 to 255."""

    shape: Sequence[int]  # channels, height, width
    pixel_range: Sequence[float] = (0, 255)  # what stood for black and white in the training pictures

    def convert(self, given: Any) -> NDArray[np.float32]:
        """Convert arrays, Pillow images, a table of pixel columns, or the path of a picture, folder or zip."""
        images = [self._convert_one(picture) for picture in pictures_of(given, self.shape)]
        result = np.array(images, np.float32).reshape(-1, *self.shape)
        if 0 < result.max(initial=0) <= 1:
            raise ValueError(f"these pictures would be all black, since {self._usual_range}")
        return result

    def from_picture(self, picture: Picture) -> NDArray[np.uint8]:
        """Convert a picture as a viewer would show it, and stretch it to the right size."""
        values = picture.values(deep=self.pixel_range[1] > 255)
        return (
            self._from_bytes(values) if values.dtype == np.uint8 else self._resized(as_bytes(self._levels(values)))
        )

    def from_array(self, values: NDArray[Any]) -> NDArray[Any]:
        """Convert (height, width, channels) pixels, which are in the training range or are ordinary bytes."""
        has_shape = (values.shape[2], *values.shape[:2]) == tuple(self.shape)
        is_in_range = self._is_in_range(values)
        if values.dtype == np.uint8 and not (has_shape and is_in_range and self.pixel_range[1] <= 255):
            return self._from_bytes(values)
        if not is_in_range:
            raise ValueError(f"a picture runs from {values.min():g} to {values.max():g}, but {self._usual_range}")
        levels = self._levels(values)
        return levels.transpose(2, 0, 1) if has_shape else self._resized(as_bytes(levels))

    def _convert_one(self, picture: Any) -> NDArray[Any]:
        if isinstance(picture, np.ndarray):
            return self.from_array(picture)
        if is_pillow(picture):
            return self.from_picture(PillowPicture(picture))
        [image] = with_pillow([picture.read_bytes()], self.from_picture, FORMATS)
        if isinstance(image, ValueError):
            raise ValueError(f"{picture} is {image}")
        return image

    def _from_bytes(self, pixels: Pixels) -> NDArray[np.uint8]:
        (black, white), image = self.pixel_range, self._resized(pixels)
        # Pictures that fill only the bottom of a byte, such as masks of 0 and 1, were brightened for training.
        is_dim = black >= 0 and white < 255 and self._is_in_range(image)
        return as_bytes(self._levels(image)) if is_dim else image

    def _resized(self, pixels: Pixels) -> NDArray[np.uint8]:
        """Each step rounds as Pillow's does, so that a file gives the pixels that it always gave."""
        channels, height, width = self.shape
        image = pixels.transpose(2, 0, 1)
        if len(image) in (2, 4):
            image = on_white(image[:-1], image[-1])
        if len(image) > channels:
            image = ((np.einsum("c,chw->hw", LUMA, image) + 2**15) >> 16).astype(np.uint8)[None]
        return np.broadcast_to(resized_bytes(image, height, width), (channels, height, width))

    def _levels(self, values: NDArray[Any]) -> NDArray[Any]:
        black, white = self.pixel_range
        return (values.astype(float) - black) / (white - black) * 255

    def _is_in_range(self, values: NDArray[Any]) -> bool:
        """A new picture may be brighter or darker than any before it, but not by several times."""
        black, white = self.pixel_range
        margin = 3 * (white - black)
        return black - margin <= float(values.min()) and float(values.max()) <= white + margin

    @property
    def _usual_range(self) -> str:
        return "the network was trained on pixels from {:g} to {:g}".format(*self.pixel_range)


def on_white(image: NDArray[np.uint8], alpha: NDArray[np.uint8]) -> NDArray[np.uint8]:
    if alpha.min() == 255:  # Screenshots have an alpha channel that hides nothing.
        return image
    return 255 - (((255 - image) * alpha.astype(np.uint16) + 127) // 255).astype(np.uint8)


def is_pillow(given: object) -> bool:
    return hasattr(given, "getbands")


def as_bytes(levels: NDArray[Any]) -> NDArray[np.uint8]:
    return np.rint(np.nan_to_num(levels).clip(0, 255)).astype(np.uint8)


def pictures_of(given: Any, shape: Sequence[int]) -> Iterator[Any]:
    """Yield each picture that a caller gave, as a file, a Pillow image or a (height, width, channels) array."""
    if isinstance(given, str | os.PathLike):
        path = Path(given)
        is_zip = path.suffix.lower() not in SUFFIXES and zipfile.is_zipfile(path)
        files = list(files_in(zipfile.Path(path) if is_zip else path)) if is_zip or path.is_dir() else [path]
        if not files:
            raise ValueError(f"there are no pictures in {path}")
        yield from files
    elif is_pillow(given):
        yield given
    elif isinstance(given, list | tuple):
        for each in given:
            is_file_or_image = isinstance(each, str | os.PathLike) or is_pillow(each)
            yield from pictures_of(each, shape) if is_file_or_image else batch_of(np.asarray(each)[None], shape)
    else:
        if hasattr(given, "columns") and (names := pixel_columns(given.columns)):
            given = given[names]
        yield from batch_of(np.asarray(given), shape)


def files_in(folder: Any) -> Iterator[Any]:
    """Yield the picture files in and below a folder, in order of name."""
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from files_in(path)
        elif path.name.lower().endswith(SUFFIXES):
            yield path


def batch_of(values: NDArray[Any], shape: Sequence[int]) -> NDArray[Any]:
    """Rearrange an array as (count, height, width, channels)."""
    channels, height, width = shape
    if values.dtype.kind not in "buif":
        raise ValueError(f"the images should be numbers; got values of type {values.dtype}")
    if values.ndim == 2 and values.shape[1] == prod(shape):
        return values.reshape(-1, height, width, channels)
    if values.ndim == 3:
        is_one = values.shape[1:] != (height, width) and values.shape[2] in (1, 3, 4)
        values = values[None] if is_one or (channels == 3 and values.shape == tuple(shape)) else values[..., None]
    if values.ndim == 4 and 0 not in values.shape[1:]:
        is_first = values.shape[1:] == tuple(shape) or (values.shape[1] in (1, 3, 4) and values.shape[3] > 4)
        if is_first and values.shape[1:] != (height, width, channels):
            values = values.transpose(0, 2, 3, 1)
        if values.shape[3] <= 4:
            return values
    raise ValueError(
        f"images should have the shape (n, height, width), with or without an axis of channels, "
        f"or (n, {prod(shape)}); got {values.shape}"
    )


def pixel_columns(names: Iterable[Any]) -> list[Any]:
    """Find the columns that are named as pixels, such as pixel7, pixel_0_7 or 1x8, and sort them."""
    places = {name: place for name in names if (place := place_of(name))}
    return sorted(places, key=places.__getitem__)


def place_of(name: object) -> tuple[int, ...]:
    """Read the one or two numbers in a pixel column's name."""
    found = PIXEL_NAME.fullmatch(str(name).strip())
    return tuple(int(number) for number in found.groups() if number) if found else ()
