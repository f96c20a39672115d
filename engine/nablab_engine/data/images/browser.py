"""Decoding picture files in a browser, which has no Pillow.

A browser decodes asynchronously, and the readers are ordinary functions. So a reader is stopped when it first needs
some pictures, and is run again once they are decoded. This time it gets them, and goes on.
"""

import re
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from nablab_engine.data.images.decoding import (
    DECODER,
    DRAFT_SIDE,
    Header,
    Picture,
    Pixels,
    Result,
    damage_of,
    format_of,
)
from nablab_engine.errors import InputError

# This is the function in static/js/images/decode.js.
Decode = Callable[[bytes, int], Awaitable[Any]]
Progress = Callable[[int, int], None]  # it hears how many pictures are decoded, and of how many

AT_ONCE = 8
KEPT_BYTES = 200_000_000  # each picture is needed twice, for its size and for its pixels, so the first are kept
PNG_DEPTH = slice(24, 25)
JPEG_SEGMENT, JPEG_END = re.compile(rb"\xff[^\xda\xff](..)", re.DOTALL), b"\xff\xd9"
# This is an EXIF entry that turns or mirrors the picture, in either byte order. Browsers ignore it in a WebP.
TURN = re.compile(rb"\x12\x01\x03\0\x01\0\0\0[\x02-\x08]|\x01\x12\0\x03\0\0\0\x01\0[\x02-\x08]")


@dataclass(frozen=True)
class BrowserPicture:
    size: tuple[int, int]
    pixels: Pixels

    def header(self) -> Header:
        return Header(self.size, self.pixels.shape[2] > 2, False, self.pixels[..., 0].size)

    def values(self, deep: bool) -> Pixels:
        return self.pixels


@dataclass
class NotDecoded(BaseException):
    """This stops a reader. It is no `Exception`, since a reader would report that as a damaged file."""

    contents: list[bytes]
    read: Callable[[Picture], Any]
    formats: Sequence[str]


class BrowserDecoder:
    """A reader asks for the same pictures in the same order each time, so its nth request gets the nth answer."""

    def __init__(self, decode: Decode, progress: Progress) -> None:
        self._decode, self._progress = decode, progress
        self._answers: list[list[Any]] = []
        self._kept: dict[bytes, BrowserPicture] = {}
        self._kept_bytes = 0
        self.requests = count()

    def __call__(
        self, contents: Iterable[bytes], read: Callable[[Picture], Result], formats: Sequence[str]
    ) -> Iterator[Result | ValueError]:
        if (number := next(self.requests)) < len(self._answers):
            return iter(self._answers[number])
        raise NotDecoded(list(contents), read, formats)

    async def answer(self, request: NotDecoded) -> None:
        for content in request.contents:
            refuse_if_unreadable(content, request.formats)
        answers = []
        for start in range(0, len(request.contents), AT_ONCE):
            batch = request.contents[start : start + AT_ONCE]
            # The browser starts on each picture as soon as it is asked, so it decodes a batch side by side.
            for content, decoding in [(content, self._start(content, request.formats)) for content in batch]:
                decoded = await decoding if decoding else None
                picture = self._keep(content, picture_of(decoded)) if decoded else self._kept.get(content)
                answers.append(request.read(picture) if picture else damage_of(content))
            self._progress(len(answers), len(request.contents))
        self._answers.append(answers)

    def _start(self, content: bytes, formats: Sequence[str]) -> Awaitable[Any] | None:
        if content in self._kept or (kind := format_of(content)) not in formats or is_cut_off(content, kind):
            return None
        return self._decode(content, DRAFT_SIDE if kind == "JPEG" else 0)

    def _keep(self, content: bytes, picture: BrowserPicture) -> BrowserPicture:
        if self._kept_bytes < KEPT_BYTES:
            self._kept[content] = picture
            self._kept_bytes += picture.pixels.nbytes
        return picture


async def with_decoder(
    decode: Decode, progress: Progress, function: Callable[..., Result], *arguments: Any
) -> Result:
    """Call a function that may read picture files, and let the browser decode them."""
    decoder = BrowserDecoder(decode, progress)
    while True:
        token, decoder.requests = DECODER.set(decoder), count()
        try:
            return function(*arguments)
        except NotDecoded as request:
            await decoder.answer(request)
        finally:
            DECODER.reset(token)


def refuse_if_unreadable(content: bytes, formats: Sequence[str]) -> None:
    """Leaving such a picture out, or misreading it, would silently give other data than the installed nablab."""
    if (kind := format_of(content)) not in formats:
        return
    if kind in ("TIFF", "PPM") or (kind == "PNG" and content[PNG_DEPTH] == b"\x10"):
        raise InputError("TIFF, PGM, PPM and 16-bit PNG pictures need the installed nablab")
    if kind == "WEBP" and TURN.search(content):
        raise InputError("WebP pictures that their EXIF data turns need the installed nablab")


def is_cut_off(content: bytes, kind: str | None) -> bool:
    """Firefox decodes what there is of such a file. Pillow leaves it out, and the rows must be the same."""
    if kind != "JPEG":
        return kind == "PNG" and b"IEND" not in content
    # The segments before the pixels may hold a thumbnail, which has an end marker of its own.
    start = 2
    while segment := JPEG_SEGMENT.match(content, start):
        start += 2 + int.from_bytes(segment[1])
    return content.find(JPEG_END, start) < 0


def picture_of(decoded: Any) -> BrowserPicture:
    """A browser gives every picture as RGBA. The channels that say nothing are dropped."""
    if decoded.pixels is None:
        raise InputError(f"a picture of {decoded.width:,}×{decoded.height:,} pixels needs the installed nablab")
    rgba = np.frombuffer(decoded.pixels.to_bytes(), np.uint8).reshape(-1, decoded.columns, 4)
    is_colour = (rgba[..., 0] != rgba[..., 1]).any() or (rgba[..., 0] != rgba[..., 2]).any()
    channels = [0, *[1, 2] * bool(is_colour), *[3] * bool(rgba[..., 3].min() < 255)]
    return BrowserPicture((decoded.width, decoded.height), rgba[..., channels])
