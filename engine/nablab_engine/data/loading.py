"""Finding the rows that a recipe names: generated, shipped, in a file, or in a caller's arrays.

The readers are slow to import and most runs need none, so each is imported where it is used.
"""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.data.sequences.text import read_text, text_source
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source
from nablab_engine.data.tables.shipped import CHOICES
from nablab_engine.errors import InputError
from nablab_engine.files import holds_save, reading

if TYPE_CHECKING:
    from nablab_engine.data.tables.table import Table

Given = TypeVar("Given", bound=DataSettings)


class Frame(Protocol):
    """A data frame of pandas or polars."""

    @property
    def columns(self) -> Any: ...

    @property
    def shape(self) -> tuple[int, int]: ...


GivenData = Source | Frame | tuple[ArrayLike, ArrayLike] | str | list[str]  # text needs data.task = "text"
# The data settings that decide how a file is read. The others apply to the source that it gives.
READING = {*CHOICES, "header", "separator", "decimal", "day_first", "encoding", "sheet", "length", "lines"}


def source_for(data: DataSettings, seed: int, given: GivenData | None) -> Source:
    """The rows that the caller gave, or else those that the settings name."""
    if given is None:
        return load_source(data, seed)
    if not isinstance(given, Source):
        read = source_of_frame if hasattr(type(given), "columns") else source_of_arrays
        return checked((source_of_text if data.task == "text" else read)(given, data), data)
    if (key := read_otherwise(given, data)) and not data.file:
        raise InputError(f"data.{key}: to change it, the data must be read again: give the file or the arrays")
    return load_source(data, seed) if key else given


def load_source(data: DataSettings, seed: int) -> Source:
    """Generate or read the rows."""
    if data.file:
        with reading(data.file):
            return read_file(Path(data.file), data).source
    if data.digest:
        raise InputError("this run was made on your own data: give the same file as data.file")
    source = DATA_SETS[data.name].make(data, seed)
    if data.task not in (None, source.task, source.resolved.get("task")):
        raise InputError(f"data.task: {data.name} is a {source.task} task; got {data.task}")
    return checked(source, data)


def read_file(path: Path, data: DataSettings) -> "Table":
    """A user's table, images or text, and an account of how they were understood."""
    from nablab_engine.data.images.reading import is_image_file, read_images
    from nablab_engine.data.tables.table import Table

    if not path.is_file():
        raise InputError("this is not an ordinary file")
    if holds_save(path):
        raise InputError("this is a saved run, and not data to train on")
    if data.task == "text":
        text, encoding = read_text(path, data.encoding)
        source = text_source(text, data)
        table = Table(replace(source, resolved=source.resolved | {"encoding": encoding}))
    elif is_image_file(path):
        table = Table(read_images(path, data.task, data.rules, data.target))
    else:
        table = read_table_file(path, data)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return replace(table, source=checked(stamped(table.source, digest, data), data))


def read_table_file(path: Path, data: DataSettings) -> "Table":
    from nablab_engine.data.tables.grid import content_of

    try:
        with path.open("rb") as file:
            return table_in(content_of(file), data)
    except InputError as error:
        if path.suffix.lower() not in (".txt", ".md"):
            raise
        raise InputError(f"{error}; or, to train on its characters, set data.task to text") from None


def table_in(content: bytes, data: DataSettings) -> "Table":
    from nablab_engine.data.images.pixel_tables import pixel_source
    from nablab_engine.data.tables.grid import read_grid
    from nablab_engine.data.tables.table import Table, container_of, table_of

    grid = read_grid(content, container_of(data))
    pixels = pixel_source(grid, data) if data.rules > 1 else None
    return Table(pixels, [], grid.skipped, grid.sheets) if pixels else table_of(grid, data, {})


def source_of_frame(given: Any, data: DataSettings) -> Source:
    """A frame is read as its own CSV file, so that both give the same run, and the file opens the run's links."""
    from nablab_engine.data.tables.frames import csv_of

    content = csv_of(given)
    table = table_in(content, data.model_copy(update={"header": True, "separator": ",", "encoding": "utf_8"}))
    return stamped(table.source, hashlib.sha256(content).hexdigest(), data)


def stamped(source: Source, digest: str, data: DataSettings) -> Source:
    return replace(source, digest=digest, resolved=source.resolved | {"rules": data.rules})


def source_of_text(given: Any, data: DataSettings) -> Source:
    """A list of strings is taken as lines."""
    if isinstance(given, list) and all(isinstance(line, str) for line in given):
        given, data = "\n".join(given), data.model_copy(update={"lines": data.lines is not False})
    if not isinstance(given, str):
        raise InputError(f"data.task: text should be a string or a list of strings; got {type(given).__name__}")
    return replace(text_source(given, data), digest=hashlib.sha256(given.encode()).hexdigest())


def source_of_arrays(given: Any, data: DataSettings) -> Source:
    from nablab_engine.data.images.arrays import images_source
    from nablab_engine.data.images.labels import flat_labels
    from nablab_engine.data.tables.arrays import table_source

    try:
        x, y = map(np.asarray, given)
    except (TypeError, ValueError):
        raise InputError(
            "data should be a pair of arrays, (X, y), or a data frame; a file goes in the recipe, as data.file"
        ) from None
    header = list(map(str, getattr(given[0], "columns", []))) if data.rules > 1 else []  # of a data frame
    source = images_source(x, y, data.task) if x.ndim >= 3 else table_source(x, flat_labels(y), data, header)
    return replace(source, digest=digest_of(x, y))


def digest_of(*arrays: NDArray[Any]) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        array = array.astype(str) if array.dtype.kind not in "biuf" else array
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def checked(source: Source, data: DataSettings) -> Source:
    """Refuse settings that this source would silently ignore."""
    if data.digest not in (None, source.digest):
        raise InputError("this is not the data that the run was made on; to use it anyway, leave data.digest out")
    has_no_columns = source.is_images or source.is_sequences
    unused = ["target", "time", "group"] if has_no_columns else ["target", "time"] if source.generated else []
    for key in unused:
        if getattr(data, key) not in (None, source.target):
            raise InputError(f"data.{key}: only a table has columns to choose from")
    if data.length and not source.is_sequences:
        raise InputError("data.length: applies only to sequences, such as recall, or a file with data.task = text")
    if data.lines is not None and "lines" not in source.resolved:
        raise InputError("data.lines: applies only to text, such as names, or a file with data.task = text")
    return source


def read_otherwise(source: Source, data: DataSettings) -> str | None:
    """Find a setting that has been changed since it was filled in from this source, if there is one."""
    if data.digest is None or data.digest != source.digest:
        return None
    used = {"task": source.task, **source.resolved}
    if any(used.get("kinds", {}).get(name, kind) != kind for name, kind in data.kinds.items()):
        return "kinds"
    return next(
        (key for key in sorted(READING & set(used) - {"kinds"}) if getattr(data, key) not in (None, used[key])),
        None,
    )


def resolve(data: Given, source: Source) -> Given:
    """The settings with every guess filled in, so that a later guess cannot alter a link or a save."""
    standardize = not source.is_images if data.standardize is None else data.standardize
    own = {"task": source.task, **source.resolved} if source.digest else {}
    own |= {"length": source.inputs.shape[1]} if source.is_sequences else {}
    return data.check({**dict(data), **own, "standardize": standardize, "digest": source.digest})
