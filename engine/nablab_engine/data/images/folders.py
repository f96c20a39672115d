"""A zip file with a folder of PNG or JPEG pictures for each class."""

import io
import warnings
from collections import defaultdict
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo

import numpy as np
from PIL import Image, ImageOps

from nablab_engine import limits, zips
from nablab_engine.data.images.arrays import Part
from nablab_engine.data.images.containers import check_size
from nablab_engine.data.images.naming import split_named
from nablab_engine.data.images.preparation import Images
from nablab_engine.data.source import TRAIN
from nablab_engine.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg")
# Pictures larger than the first size are photographs, and shrink to the second so that training stays quick.
LARGEST_KEPT, PHOTO_SIDE = 128, 64
TURNED = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
UNREADABLE = (OSError, SyntaxError, ValueError)  # what Pillow raises for a damaged picture


class File(NamedTuple):
    member: ZipInfo
    folders: list[str]  # those above it that are still to be explained


class Picture(NamedTuple):
    member: ZipInfo
    label: str
    split: int


class Header(NamedTuple):
    size: tuple[int, int]  # width and height, the right way up
    is_colour: bool
    decoded: int  # how many pixels reading it will unpack


def read_folders(archive: ZipFile) -> tuple[dict[int, Part], list[str]]:
    """The pictures of each split at one size, and notes on what was changed or left out."""
    files = visible_files(archive)
    wanted = [file for file in files if file.member.filename.lower().endswith(SUFFIXES)]
    zips.check_members([file.member for file in wanted], limits.IMAGE_BYTES)
    pictures = sorted_into_classes(wanted)
    with warnings.catch_warnings(action="ignore"):  # Pillow warns of large pictures and of odd EXIF data
        headers = headers_of(archive, pictures)
        size = common_size([header.size for header in headers.values()])
        channels = 3 if any(header.is_colour for header in headers.values()) else 1
        check_size(len(headers) * channels * size[0] * size[1])
        parts, kept = decoded(archive, list(headers), size, channels)

    notes = []
    if resized := sum(headers[picture].size != size for picture in kept):
        notes.append(f"{resized:,} of the {len(kept):,} pictures were resized to {size[1]}×{size[0]}.")
    reasons = {
        "not named as PNG or JPEG": members(files) - members(wanted),
        "in no class's folder": members(wanted) - members(pictures),
        "damaged": members(pictures) - members(kept),
    }
    notes += [
        f"Left out as {why}: {len(names):,}, such as {min(names)}." for why, names in reasons.items() if names
    ]
    return parts, notes


def members(files: list[File] | list[Picture]) -> set[str]:
    return {file.member.filename for file in files}


def visible_files(archive: ZipFile) -> list[File]:
    """In order of name, so that the result does not depend on how the zip was made."""
    paths = [
        (member.filename.replace("\\", "/").removeprefix("./").split("/"), member) for member in archive.infolist()
    ]
    return [
        File(member, path[:-1])
        for path, member in sorted(paths, key=lambda pair: pair[0])
        if not any(name.startswith(".") or name in ("", "__MACOSX", "Thumbs.db") for name in path)
    ]


def sorted_into_classes(files: list[File]) -> list[Picture]:
    """Below any wrapping folders are either the classes, or the splits and then the classes."""
    folders = top_folders(files)
    splits = {name: split for name in folders if (split := split_named(name)) is not None}
    if len(set(splits.values())) < 2:
        return [Picture(file.member, name, TRAIN) for name, inside in folders.items() for file in inside]
    return [
        Picture(file.member, label, split)
        for name, split in splits.items()
        for label, inside in top_folders(folders[name]).items()
        for file in inside
        if split_named(label) != split or split == TRAIN  # test/test/1.png has no class
    ]


def top_folders(files: list[File]) -> dict[str, list[File]]:
    """The files by their outermost folder, looking inside any that only wraps the others."""
    folders = defaultdict(list)
    for member, path in files:
        if path:
            folders[path[0]].append(File(member, path[1:]))
    if len(folders) == 1:
        return top_folders(*folders.values()) or folders
    return folders


def opened(archive: ZipFile, picture: Picture) -> Image.Image:
    return Image.open(io.BytesIO(zips.read_member(archive, picture.member)), formats=["PNG", "JPEG"])


def headers_of(archive: ZipFile, pictures: list[Picture]) -> dict[Picture, Header]:
    """What each readable picture declares, checked against the limit before any is decoded."""
    headers, total = {}, 0
    for picture in pictures:
        try:
            headers[picture] = header = header_of(opened(archive, picture))
        except Image.DecompressionBombError:
            raise InputError(f"{picture.member.filename} declares more pixels than can safely be read") from None
        except UNREADABLE:
            continue
        check_size(total := total + header.decoded)
    if not headers:
        raise InputError("expected a folder of PNG or JPEG pictures for each class, such as cats/1.png; found none")
    return headers


def header_of(image: Image.Image) -> Header:
    width, height = image.size
    # Asking a PNG for its EXIF data would decode all of it.
    is_turned = "exif" in image.info and image.getexif().get(0x0112) in TURNED
    image.draft(None, (limits.IMAGE_SIDE,) * 2)
    is_colour = Image.getmodebase(image.mode) != "L"
    return Header((height, width) if is_turned else (width, height), is_colour, image.width * image.height)


def common_size(sizes: list[tuple[int, int]]) -> tuple[int, int]:
    width, height = sorted(sizes, key=lambda size: (size[0] * size[1], size))[len(sizes) // 2]
    scale = 1 if max(width, height) <= LARGEST_KEPT else PHOTO_SIDE / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def decoded(
    archive: ZipFile, pictures: list[Picture], size: tuple[int, int], channels: int
) -> tuple[dict[int, Part], list[Picture]]:
    """The pictures by split, and which of them could be read to the end."""
    images = np.empty((len(pictures), channels, size[1], size[0]), np.uint8)
    kept: list[Picture] = []
    for picture in sorted(pictures, key=lambda picture: picture.split):
        try:
            images[len(kept)] = pixels_of(opened(archive, picture), size, channels)
        except UNREADABLE:
            continue
        kept.append(picture)
    if not kept:
        raise InputError(f"every picture is damaged, such as {pictures[0].member.filename}")
    if all((image == image[0]).all() for image in images[: len(kept)]):
        images = images[:, :1]  # grey pictures, saved as colour

    labels = np.array([picture.label for picture in kept])
    splits, starts = np.unique([picture.split for picture in kept], return_index=True)
    spans = map(slice, starts, [*starts[1:], len(kept)])
    return {int(split): Part(images[span], labels[span]) for split, span in zip(splits, spans, strict=True)}, kept


def pixels_of(image: Image.Image, size: tuple[int, int], channels: int) -> Images:
    image.draft(None, (limits.IMAGE_SIDE,) * 2)  # a large JPEG decodes at an eighth of its size far sooner
    image = ImageOps.exif_transpose(image)
    if image.mode == "I;16":  # converting would clip at 255
        image = image.point(lambda value: value / 257)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB" if channels == 3 else "L").resize(size, Image.Resampling.BILINEAR)
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)
