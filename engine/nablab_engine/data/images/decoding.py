"""Decoding picture files into pixels. This is all that Pillow does; `browser.py` does the same in a browser.

An exported model carries a copy of this file. Pillow is slow to import, so each function that needs it imports it.
"""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from math import prod
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Result = TypeVar("Result")
Pixels = NDArray[np.uint8]  # (height, width, channels); a second or a fourth channel is alpha

# A file of each format starts like this.
STARTS = {
    "PNG": rb"\x89PNG",
    "JPEG": rb"\xff\xd8\xff",
    "WEBP": rb"RIFF....WEBP",
    "BMP": rb"BM.{13}\0\0\0",
    "GIF": rb"GIF8[79]a",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "PPM": rb"P[1-6f]\s+(#|\d+\s+\d+\s)",
    "AVIF": rb"....ftypavi[fs]",
}
FORMATS = tuple(STARTS)
HEIC_START = re.compile(rb"....ftyp(hei[cxms]|hev[cx]|mif1|msf1)", re.DOTALL)
HEIC, TOO_LARGE = "in HEIC format, which cannot be read (export it as JPEG)", "too large to read safely"
MOST_JPEG_PIXELS = 400_000_000
DRAFT_SIDE = 256  # a JPEG is decoded at a half, a quarter or an eighth of its size, but no smaller than this
TURNED = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
PILLOWS_LIMIT = threading.Lock()  # the whole process shares it, so one thread at a time may raise it


class Header(NamedTuple):
    size: tuple[int, int]  # width and height, the right way up
    is_colour: bool
    is_deep: bool  # it has more than 8 bits a channel
    decoded: int  # how many pixels reading it will unpack


class Picture(Protocol):
    def header(self) -> Header: ...

    def values(self, deep: bool) -> NDArray[Any]:
        """Return `Pixels`, the right way up. With `deep`, a picture of over 8 bits keeps its own wider type."""


class Decoder(Protocol):
    def __call__(
        self, contents: Iterable[bytes], read: Callable[[Picture], Result], formats: Sequence[str]
    ) -> Iterator[Result | ValueError]:
        """Apply `read` to each file's picture. The message of an error completes "The file is ..."."""


def format_of(content: bytes) -> str | None:
    return next((name for name, start in STARTS.items() if re.match(start, content, re.DOTALL)), None)


def damage_of(content: bytes) -> ValueError:
    return ValueError(HEIC if HEIC_START.match(content) else "damaged")


def with_pillow(
    contents: Iterable[bytes], read: Callable[[Picture], Result], formats: Sequence[str]
) -> Iterator[Result | ValueError]:
    from PIL import Image

    result: Result | ValueError
    for content in contents:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Pillow warns of large pictures and of odd EXIF data
                result = read(PillowPicture(opened(content, formats)))
        except (Image.DecompressionBombError, MemoryError):
            result = ValueError(TOO_LARGE)
        except Exception:  # on a damaged picture, Pillow raises errors of a dozen kinds
            result = damage_of(content)
        yield result


DECODER = ContextVar[Decoder]("decoder", default=with_pillow)


def opened(content: bytes, formats: Sequence[str]) -> Any:
    """Open a picture without decoding it yet."""
    from PIL import Image, JpegImagePlugin

    with PILLOWS_LIMIT:
        if format_of(content) != "JPEG":
            return Image.open(io.BytesIO(content), formats=list(formats))
        # Pillow's usual limit refuses the largest photographs, though a draft of one takes little memory.
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MOST_JPEG_PIXELS
        try:
            image = JpegImagePlugin.JpegImageFile(io.BytesIO(content))
        finally:
            Image.MAX_IMAGE_PIXELS = usual
    if prod(image.size) > MOST_JPEG_PIXELS:
        raise Image.DecompressionBombError
    image.info["full_size"] = image.size
    image.draft(None, (DRAFT_SIDE, DRAFT_SIDE))
    return image


class PillowPicture:
    def __init__(self, image: Any) -> None:
        self._image = image
        self._is_colour = image.mode[0] not in "1LIF" or image.mode == "LAB"
        self._is_deep_colour = image.format == "PNG" and [tile[3] for tile in image.tile] == ["RGB;16B"]

    def header(self) -> Header:
        image = self._image
        width, height = image.info.get("full_size", image.size)
        # Asking a PNG for its EXIF data would decode all of it.
        is_turned = "exif" in image.info and image.getexif().get(0x0112) in TURNED
        size = (height, width) if is_turned else (width, height)
        return Header(size, self._is_colour, image.mode[0] in "IF" or self._is_deep_colour, prod(image.size))

    def values(self, deep: bool) -> NDArray[Any]:
        from PIL import Image, ImageOps

        image = self._image
        if deep and self._is_deep_colour:
            # Of each colour's two bytes Pillow keeps only the first, so it is told to read them in both orders.
            high, low = Image.open(image.fp), Image.open(image.fp)
            low.tile = [low.tile[0]._replace(args="RGB;16L")]
            first, second = (np.asarray(ImageOps.exif_transpose(each), np.uint16) for each in (high, low))
            return first * 256 + second
        image = ImageOps.exif_transpose(image)
        if image.mode[0] in "IF":
            values = np.atleast_3d(np.asarray(image))
            # Pillow's own conversion would clip 16 bits at 255.
            return values if deep or image.mode == "F" else (values.clip(0, 65535) // 257).astype(np.uint8)
        mode = "RGBA" if image.has_transparency_data else "RGB" if self._is_colour else "L"
        return np.atleast_3d(np.asarray(image if image.mode == mode else image.convert(mode)))
