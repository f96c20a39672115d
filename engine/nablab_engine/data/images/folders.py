"""Reading a zip file of labelled pictures."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.typing import NDArray

from nablab_engine import limits, zips
from nablab_engine.data.images import first_rules
from nablab_engine.data.images.arrays import Part, pixel_range_of, source_of
from nablab_engine.data.images.decoding import DECODER, FORMATS, HEIC, Header, Picture, Result, with_pillow
from nablab_engine.data.images.label_tables import TABLE_SUFFIXES, label_table
from nablab_engine.data.images.labels import numbers_or_names
from nablab_engine.data.images.layouts import Layout, layout_of
from nablab_engine.data.images.packing import check_size
from nablab_engine.data.images.pictures import SUFFIXES, Converter
from nablab_engine.data.images.preparation import Images
from nablab_engine.data.source import Source, Task
from nablab_engine.errors import InputError

# Pictures larger than the first size are photographs, and shrink to the second so that training stays quick.
LARGEST_KEPT, PHOTO_SIDE = 128, 64
MOST_PIXELS = 20_000_000_000  # They are decoded one picture at a time, so this bounds time and not memory.
NO_LABELS = (
    "the pictures have no labels, or all the same one: put each in a folder for its class (cats/1.png), "
    "start its name with its class (cat.1.png), or add a table of file names and labels"
)


class Pictures:
    """This reads picture files, and records why any of them could not be read."""

    def __init__(self, content_of: Callable[[str], bytes], formats: Sequence[str] = FORMATS) -> None:
        self._content_of, self._formats = content_of, formats
        self.problems: dict[str, str] = {}

    @classmethod
    def in_zip(
        cls, archive: ZipFile, files: Mapping[str, ZipInfo], names: list[str], formats: Sequence[str] = FORMATS
    ) -> Self:
        zips.check_members([files[name] for name in names], limits.IMAGE_BYTES)
        return cls(lambda name: zips.read_member(archive, files[name]), formats)

    def each(self, names: Sequence[str], read: Callable[[Picture], Result]) -> Iterator[tuple[str, Result]]:
        """Apply a function to each picture that can be read."""
        for name, result in zip(
            names, DECODER.get()(map(self._content_of, names), read, self._formats), strict=True
        ):
            if isinstance(result, ValueError):
                self.problems[name] = str(result)
            else:
                yield name, result

    def headers(self, names: Sequence[str]) -> dict[str, Header]:
        """Read each picture's size and mode, and check the total size before any picture is decoded."""
        headers = dict(self.each(names, lambda picture: picture.header()))
        if (total := sum(header.decoded for header in headers.values())) > MOST_PIXELS:
            raise InputError(
                f"the pictures have {total / 1e6:,.0f} megapixels; the limit is {MOST_PIXELS / 1e6:,.0f}"
            )
        self.check_some_are_read(len(headers))
        return headers

    def converted(self, names: Sequence[str], converter: Converter) -> tuple[Images, list[str]]:
        """Decode the pictures. Return those that could be read to the end, and their names."""
        check_size(len(names) * int(np.prod(converter.shape)))
        images, kept = np.empty((len(names), *converter.shape), np.uint8), list[str]()
        for name, image in self.each(names, converter.from_picture):
            images[len(kept)] = image
            kept.append(name)
        self.check_some_are_read(len(kept))
        return images[: len(kept)], kept

    def check_some_are_read(self, count: int) -> None:
        if not count:
            name, problem = next(iter(self.problems.items()))
            raise InputError(f"no picture can be read: {name} is {problem}")


def read_folders(archive: ZipFile, task: Task | None, rules: int, target: str | int | None) -> Source:
    files = first_rules.visible_files(archive) if rules == 1 else zips.visible_files(archive)
    formats, suffixes = (first_rules.FORMATS, first_rules.SUFFIXES) if rules == 1 else (FORMATS, SUFFIXES)
    names = [name for name in files if name.lower().endswith(suffixes)]
    pictures = Pictures.in_zip(archive, files, names, formats)
    layout = first_rules.layout_of(names) if rules == 1 else layout_of(names, label_table(archive, names, target))
    if not layout.labels:
        pictures.headers(names[:100])  # If the pictures cannot be read either, that error is the more useful.
        raise InputError(NO_LABELS)

    headers = pictures.headers(sorted(layout.labels, key=lambda name: layout.labels[name].split))
    width, height = size = common_size([header.size for header in headers.values()])
    channels = 3 if any(header.is_colour for header in headers.values()) else 1
    deep = [name for name, header in headers.items() if header.is_deep and rules > 1]
    pixel_range = deep_range([extremes for _, extremes in pictures.each(deep, extremes_of)])
    images, kept = pictures.converted(list(headers), Converter((channels, height, width), pixel_range or (0, 255)))
    if all((image == image[0]).all() for image in images):
        images = images[:, :1]  # grey pictures, saved as colour
    if rules > 1:
        check_classes(layout, kept, pictures.problems)

    notes = list(layout.notes)
    if resized := sum(headers[name].size != size for name in kept):
        notes.append(f"{resized:,} of the {len(kept):,} pictures were resized to {height}×{width}.")
    if rules < 3 and DECODER.get() is not with_pillow:
        notes.append(
            "This run's split follows its pixels, so JPEGs may be split otherwise in the installed nablab."
        )
    is_read = {*names, *(name for name in files if layout.table and name.lower().endswith(TABLE_SUFFIXES))}
    reasons = {name: "not named as a picture" for name in files if name not in is_read}
    reasons |= {name: "unlabelled" for name in names if name not in layout.labels} | pictures.problems
    parts = parts_of(images, kept, layout)
    source = source_of(parts, task, notes + left_out(reasons), pixel_range=pixel_range, by_position=rules > 2)
    if not layout.table:
        return source
    # The guess is not filled in, since naming a column also chooses which of several tables are read.
    return replace(source, target=layout.table.column, resolved=source.resolved | {"target": target})


def common_size(sizes: list[tuple[int, int]]) -> tuple[int, int]:
    width, height = sorted(sizes, key=lambda size: (size[0] * size[1], size))[len(sizes) // 2]
    scale = 1 if max(width, height) <= LARGEST_KEPT else PHOTO_SIDE / max(width, height)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def extremes_of(picture: Picture) -> NDArray[Any]:
    values = picture.values(deep=True)
    return np.array([np.nanmin(values), np.nanmax(values)])


def deep_range(extremes: list[NDArray[Any]]) -> tuple[float, float] | None:
    """Find black and white in pictures of more than 8 bits. A camera's 12 bits are often stored in 16."""
    if not extremes:
        return None
    if any(each.dtype.kind == "f" for each in extremes):
        return pixel_range_of(extremes)
    low, high = int(np.min(extremes)), int(np.max(extremes))
    # White must be above 255, since that tells a converter that the training pictures had over 8 bits.
    return float(min(low, 0)), float(max(2 ** high.bit_length() - 1, 256))


def check_classes(layout: Layout, kept: list[str], problems: Mapping[str, str]) -> None:
    """Refuse the set if a whole class is in HEIC format, since the user can convert those files."""
    classes = {layout.labels[name].text for name in kept}
    for name, problem in problems.items():
        if problem == HEIC and (text := layout.labels[name].text) not in classes:
            raise InputError(f"no picture of {text} can be read: {name} is {problem}")


def parts_of(images: Images, names: list[str], layout: Layout) -> dict[int, Part]:
    """Cut the pictures into their splits. They are already sorted by split."""
    texts = [layout.labels[name].text for name in names]
    labels = numbers_or_names(texts) if layout.table else np.array(texts)
    splits, starts = np.unique([layout.labels[name].split for name in names], return_index=True)
    spans = map(slice, starts, [*starts[1:], len(names)])
    return {
        int(split): Part(images[span], labels[span], names[span]) for split, span in zip(splits, spans, strict=True)
    }


def left_out(reasons: Mapping[str, str]) -> list[str]:
    """Write a note for each reason why files were left out."""
    names = defaultdict(list)
    for name, reason in reasons.items():
        names[reason].append(name)
    return [f"Left out as {reason}: {len(each):,}, such as {min(each)}." for reason, each in names.items()]
