"""Converting pictures of any size, mode and format into images like those that a network was trained on.

Training and predicting both convert pictures with this file. It needs only NumPy and Pillow, so that an exported
model can carry a copy of it, and it raises ValueError for whatever it cannot use. Pillow is slow to
import, so each function that needs it imports it.
"""

import io
import os
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF")
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif"),
    *(".pbm", ".pgm", ".ppm", ".pnm", ".heic", ".heif"),
)
JPEG_START = b"\xff\xd8\xff"
HEIC_START = re.compile(rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)", re.DOTALL)
HEIC = "in HEIC format, which cannot be read (export it as JPEG)"
MOST_JPEG_PIXELS = 400_000_000
DRAFT_SIDE = 256  # a JPEG is decoded at a half, a quarter or an eighth of its size, but no smaller than this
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

    def from_image(self, image: Any) -> NDArray[np.uint8]:
        """Convert a picture as a viewer would show it, and stretch it to the right size."""
        from PIL import Image, ImageOps

        black, white = self.pixel_range
        if is_deep(image) and (white > 255 or image.mode == "F"):
            return self._resized(Image.fromarray(as_bytes(self._levels(deep_values(image)))))
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I"):  # Pillow would clip 16 bits at 255
            image = Image.fromarray((np.asarray(image).clip(0, 65535) // 257).astype(np.uint8))
        pixels = self._resized(image)
        # Pictures that fill only the bottom of a byte, such as masks of 0 and 1, were brightened for training.
        is_dim = black >= 0 and white < 255 and self._is_in_range(pixels)
        return as_bytes(self._levels(pixels)) if is_dim else pixels

    def from_array(self, values: NDArray[Any]) -> NDArray[Any]:
        """Convert (height, width, channels) pixels, which are in the training range or are ordinary bytes."""
        has_shape = (values.shape[2], *values.shape[:2]) == tuple(self.shape)
        is_in_range = self._is_in_range(values)
        if values.dtype == np.uint8 and not (has_shape and is_in_range and self.pixel_range[1] <= 255):
            return self.from_image(image_of(values))
        if not is_in_range:
            raise ValueError(f"a picture runs from {values.min():g} to {values.max():g}, but {self._usual_range}")
        levels = self._levels(values)
        return levels.transpose(2, 0, 1) if has_shape else self._resized(image_of(as_bytes(levels)))

    def _convert_one(self, picture: Any) -> NDArray[Any]:
        if isinstance(picture, np.ndarray):
            return self.from_array(picture)
        if is_pillow(picture):
            return self.from_image(picture)
        try:
            with opened(picture.read_bytes()) as image:
                return self.from_image(image)
        except ValueError as error:
            raise ValueError(f"{picture} is {error}") from None

    def _resized(self, image: Any) -> NDArray[np.uint8]:
        from PIL import Image

        channels, height, width = self.shape
        # Screenshots have an alpha channel that hides nothing.
        is_solid = image.mode == "RGBA" and image.getchannel("A").getextrema() == (255, 255)
        if image.has_transparency_data and not is_solid:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = image.convert("RGB" if channels == 3 else "L").resize((width, height), Image.Resampling.BILINEAR)
        return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)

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


@contextmanager
def opened(content: bytes, formats: Sequence[str] = FORMATS) -> Iterator[Any]:
    """Open a picture without decoding it yet. A ValueError's message completes "The file is ..."."""
    from PIL import Image

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Pillow warns of large pictures and of odd EXIF data
            file = io.BytesIO(content)
            yield opened_jpeg(file) if content.startswith(JPEG_START) else Image.open(file, formats=list(formats))
    except (Image.DecompressionBombError, MemoryError):
        raise ValueError("too large to read safely") from None
    except Exception:  # on a damaged picture, Pillow raises errors of a dozen kinds
        raise ValueError(HEIC if HEIC_START.match(content) else "damaged") from None


def opened_jpeg(file: io.BytesIO) -> Any:
    """`Image.open` refuses the largest photographs, though a draft of one takes little memory."""
    from PIL import Image, JpegImagePlugin

    image = JpegImagePlugin.JpegImageFile(file)
    if prod(image.size) > MOST_JPEG_PIXELS:
        raise Image.DecompressionBombError
    image.info["full_size"] = image.size
    image.draft(None, (DRAFT_SIDE, DRAFT_SIDE))
    return image


def is_pillow(given: object) -> bool:
    return hasattr(given, "getbands")


def is_colour(image: Any) -> bool:
    return image.mode[0] not in "1LIF" or image.mode == "LAB"


def is_deep(image: Any) -> bool:
    """Check whether a picture has more than 8 bits a channel."""
    return image.mode[0] in "IF" or (image.format == "PNG" and [tile[3] for tile in image.tile] == ["RGB;16B"])


def deep_values(image: Any) -> NDArray[Any]:
    """Read the values of a picture of more than 8 bits, and turn it the right way up."""
    from PIL import Image, ImageOps

    if image.mode != "RGB":
        return np.asarray(ImageOps.exif_transpose(image))
    # Of each colour's two bytes Pillow keeps only the first, so it is told to read them in both orders.
    high, low = Image.open(image.fp), Image.open(image.fp)
    low.tile = [low.tile[0]._replace(args="RGB;16L")]
    return np.asarray(ImageOps.exif_transpose(high), np.uint16) * 256 + np.asarray(ImageOps.exif_transpose(low))


def as_bytes(levels: NDArray[Any]) -> NDArray[np.uint8]:
    return np.rint(np.nan_to_num(levels).clip(0, 255)).astype(np.uint8)


def image_of(pixels: NDArray[np.uint8]) -> Any:
    from PIL import Image

    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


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
