"""Reading a file of labelled images. Its kind is told from its content, since an upload may have any name."""

from pathlib import Path
from zipfile import BadZipFile, ZipFile

from nablab_engine import limits
from nablab_engine.data.images.arrays import Part, source_of
from nablab_engine.data.images.containers import Arrays, read_hdf5, read_mat, read_npz
from nablab_engine.data.images.naming import class_names_in, parts_in
from nablab_engine.data.source import Source, Task
from nablab_engine.errors import InputError

ZIP, HDF5, MATLAB, MATLAB_AS_HDF5 = b"PK\x03\x04", b"\x89HDF\r\n\x1a\n", b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"
SPREADSHEET_PARTS = {"[Content_Types].xml", "mimetype"}  # of .xlsx and .ods, which are zips too
SVHN_SHAPE = (3, 32, 32)


def is_image_file(path: Path) -> bool:
    """Whether it is one for `read_images`, rather than a table."""
    start = start_of(path)
    if not start.startswith(ZIP):
        return start.startswith((HDF5, MATLAB, MATLAB_AS_HDF5))
    try:
        with ZipFile(path) as archive:
            return SPREADSHEET_PARTS.isdisjoint(archive.namelist())
    except (BadZipFile, NotImplementedError, ValueError):
        return path.suffix.lower() != ".xlsx"


def read_images(path: Path, task: Task | None = None) -> Source:
    if (size := path.stat().st_size) > limits.IMAGE_BYTES:
        raise InputError(f"the file is {size / 1e6:,.0f} MB; the limit is {limits.IMAGE_BYTES / 1e6:,.0f} MB")
    try:
        parts, notes, names = read_parts(path)
    except InputError:
        raise
    except Exception as error:  # on a damaged file, these libraries raise errors of a dozen kinds
        raise InputError(f"the file is damaged, or unpacks to more than it declares: {error!s:.200}") from None
    return source_of(parts, task, notes, names)


def read_parts(path: Path) -> tuple[dict[int, Part], list[str], list[str]]:
    """The labelled images by split, notes for the user, and any names for the classes."""
    start = start_of(path)
    if start.startswith(ZIP):
        with ZipFile(path) as archive:
            if not any(name.endswith(".npy") for name in archive.namelist()):
                from nablab_engine.data.images.folders import read_folders

                return *read_folders(archive), []
            arrays = read_npz(archive)
    else:
        arrays = read_arrays(path, start)
    parts, notes = parts_in(arrays)
    if start.startswith((MATLAB, MATLAB_AS_HDF5)) and all(map(is_svhn, parts.values())):
        parts = {split: Part(images, labels % 10) for split, (images, labels) in parts.items()}
        notes.append("As in the official SVHN files, the label 10 was read as the digit 0.")
    return parts, notes, class_names_in(arrays)


def read_arrays(path: Path, start: bytes) -> Arrays:
    if start.startswith(HDF5):
        return read_hdf5(path)
    if start.startswith(MATLAB_AS_HDF5):  # which stores every array with its axes reversed
        return {name: array.T for name, array in read_hdf5(path).items() if not name.startswith("#")}
    if start.startswith(MATLAB):
        return read_mat(path)
    raise InputError("images come as .npz, HDF5, .mat, or a zip with a folder of pictures for each class")


def is_svhn(part: Part) -> bool:
    labels = set(part.labels.tolist())
    return part.images.shape[1:] == SVHN_SHAPE and 10 in labels and labels <= set(range(1, 11))


def start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(MATLAB))
