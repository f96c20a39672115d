"""Reading a file of labelled images. Its kind is told from its content, since an upload may have any name."""

from collections.abc import Collection
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

from numpy.typing import NDArray

from nablab_engine import zips
from nablab_engine.data.images import containers
from nablab_engine.data.images.arrays import Part, source_of
from nablab_engine.data.images.containers import HDF5, IDX, MATLAB, MATLAB_AS_HDF5, Arrays, is_array_name
from nablab_engine.data.images.decoding import HEIC, HEIC_START
from nablab_engine.data.images.folders import read_folders
from nablab_engine.data.images.label_tables import TABLE_SUFFIXES, labels_in_order, tables_in
from nablab_engine.data.images.naming import class_names_in, parts_in
from nablab_engine.data.images.packing import is_tar, start_of, unpacked, with_inner_zips
from nablab_engine.data.images.pictures import SUFFIXES
from nablab_engine.data.source import Source, Task
from nablab_engine.data.tables.packed import SPREADSHEET_PARTS
from nablab_engine.errors import InputError

ARRAY_STARTS = (HDF5, MATLAB, MATLAB_AS_HDF5, *IDX)
SVHN_SHAPE = (3, 32, 32)


def is_image_file(path: Path) -> bool:
    """Decide whether a file holds images for `read_images`, and not a table."""
    with path.open("rb") as file:
        start = start_of(file)
    if not start.startswith(zips.ZIP_START):
        return bool(start.startswith(ARRAY_STARTS) or is_tar(start) or HEIC_START.match(start))
    try:
        with ZipFile(path) as archive:
            names = zips.visible_files(archive)
    except zips.DAMAGED:
        return path.suffix.lower() != ".xlsx"
    if not SPREADSHEET_PARTS.isdisjoint(names):
        return False
    # A single picture beside a table is probably an illustration.
    has_pictures = count(names, SUFFIXES) > bool(count(names, TABLE_SUFFIXES))
    return has_pictures or any(map(is_array_name, names)) or has_inner_zips(names)


def read_images(path: Path, task: Task | None = None, rules: int = 3, target: str | int | None = None) -> Source:
    """The arguments are data settings. `target` names the column of labels, if the labels are in a table."""
    with unpacked(path) as file:
        start, archive = start_of(file), archive_of(file)
        if HEIC_START.match(start):
            raise InputError(f"this is a single picture, {HEIC}; nablab trains on a zip of labelled pictures")
        if start.startswith(IDX):
            raise InputError("an idx file holds only the images or only their labels: put both files in one zip")
        names = archive.namelist() if archive else []
        if archive and (not count(names, (".npy",)) if rules == 1 else holds_pictures(archive)):
            return read_folders(archive, task, rules, target)
        arrays = containers.read_arrays(file) if rules == 1 else arrays_in(file, archive)
        if archive and len(arrays) == 1:
            arrays |= labels_beside(archive, *arrays.values())
    parts, notes = parts_in(arrays)
    is_matlab = start.startswith((MATLAB, MATLAB_AS_HDF5)) or (rules > 1 and count(names, (".mat",)))
    if is_matlab and all(map(is_svhn, parts.values())):
        parts = {split: part._replace(labels=part.labels % 10) for split, part in parts.items()}
        notes.append("As in the official SVHN files, the label 10 was read as the digit 0.")
    return source_of(parts, task, notes, class_names_in(arrays))


def archive_of(file: IO[bytes]) -> ZipFile | None:
    if not start_of(file).startswith(zips.ZIP_START):
        return None
    archive = ZipFile(file)
    return with_inner_zips(archive) if has_inner_zips(zips.visible_files(archive)) else archive


def has_inner_zips(names: Collection[str]) -> bool:
    """Check whether a zip holds other zips, and no images of its own."""
    inner = [
        name for name in names if name.lower().endswith(".zip") and not name[:-4].lower().endswith(TABLE_SUFFIXES)
    ]
    return bool(inner) and not count(names, SUFFIXES) and not any(map(is_array_name, names))


def holds_pictures(archive: ZipFile) -> bool:
    """Decide whether a zip holds pictures or arrays. Either kind may have a stray file of the other."""
    names = zips.visible_files(archive)
    return count(names, SUFFIXES) > sum(map(is_array_name, names))


def arrays_in(file: IO[bytes], archive: ZipFile | None) -> Arrays:
    if not archive:
        return containers.read_arrays(file)
    members = {name: member for name, member in zips.visible_files(archive).items() if is_array_name(name)}
    if not members:
        raise InputError(
            "there are no pictures or arrays in it; a table can be packed as zip or gz, but not as tar"
        )
    return containers.read_zipped(archive, members)


def labels_beside(archive: ZipFile, images: NDArray[Any]) -> Arrays:
    """Find the labels for a single array of images, as when images.npy comes with labels.csv."""
    if images.ndim < 3:
        return {}
    found = {name: labels_in_order(read(), len(images)) for name, read in tables_in(archive).items()}
    return {name: labels for name, labels in found.items() if labels is not None}


def count(names: Collection[str], suffixes: tuple[str, ...]) -> int:
    return sum(name.lower().endswith(suffixes) for name in names)


def is_svhn(part: Part) -> bool:
    labels = set(part.labels.tolist())
    return part.images.shape[1:] == SVHN_SHAPE and 10 in labels and labels <= set(range(1, 11))
