"""The named arrays in a .npz, HDF5 or MATLAB file.

A few kilobytes of any of these can declare terabytes, so sizes are checked before anything is unpacked.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from math import prod
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from nablab_engine import limits, zips
from nablab_engine.errors import InputError

Arrays = dict[str, NDArray[Any]]

HEADER_BYTES = 10_000  # more than the header of any array in these formats
DEFLATE = 1
# Deflate, shuffle, Fletcher-32, szip, n-bit, scale-offset and LZF. Any other would have HDF5 load a plug-in.
BUILT_IN_FILTERS = {DEFLATE, 2, 3, 4, 5, 6, 32000}
NAME_BYTES = 100
MAT_HEADER_BYTES, MAT_COMPRESSED = 128, 15
MAT_COMPLEX, MAT_FULL_CLASSES = 0x800, (4, *range(6, 16))  # text, and each kind of number
MAT_NUMBER_TYPES = (*range(1, 8), 9, 12, 13, 16, 17, 18)
MAT_TYPES = {"single": "float32", "logical": "uint8", "char": "U1"} | {
    name: name for name in ("double", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64")
}


def check_size(size: int) -> None:
    zips.check_size(size, limits.IMAGE_BYTES)


def read_npz(archive: ZipFile) -> Arrays:
    members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
    zips.check_members(members, limits.IMAGE_BYTES)
    return {member.filename.removesuffix(".npy"): read_npy(archive, member) for member in members}


def read_npy(archive: ZipFile, member: ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        header = io.BytesIO(file.read(HEADER_BYTES))
        read_header = npy.read_array_header_1_0 if npy.read_magic(header) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = read_header(header)
        if dtype.hasobject:
            raise InputError(
                f"{member.filename} holds pickled objects, which are unsafe to read; save plain arrays"
            )
        check_size(size := header.tell() + prod(shape) * dtype.itemsize)
        if size != member.file_size:
            raise InputError(f"{member.filename} declares {member.file_size:,} bytes, but unpacks to {size:,}")
        file.seek(0)
        return npy.read_array(file)


def read_hdf5(path: Path) -> Arrays:
    try:
        import h5py
    except ModuleNotFoundError:
        raise InputError("HDF5 files need h5py: run `pip install h5py`, or save the arrays as .npz") from None

    with h5py.File(path, "r") as file:
        links: dict[str, object] = {}
        file.visititems_links(links.__setitem__)
        for name, link in links.items():
            if not isinstance(link, h5py.HardLink):
                raise InputError(f"{name} is a link, which could lead to another file; store the array itself")
        datasets = {name: file[name] for name in links if isinstance(file[name], h5py.Dataset)}
        for name, dataset in datasets.items():
            if dataset.is_virtual or dataset.external:
                raise InputError(
                    f"{name} keeps its values in other files, which are not read; store them in this one"
                )
        readable = {
            name: dataset.astype(f"S{NAME_BYTES}") if h5py.check_string_dtype(dataset.dtype) else dataset
            for name, dataset in datasets.items()
            if dataset.ndim and (dataset.dtype.kind in "buif" or h5py.check_string_dtype(dataset.dtype))
        }
        check_size(sum(prod(dataset.shape) * dataset.dtype.itemsize for dataset in readable.values()))
        for name in readable:
            check_compression(name, datasets[name])
        return {name: dataset[()] for name, dataset in readable.items()}


def check_compression(name: str, dataset: Any) -> None:
    storage = dataset.id.get_create_plist()
    filters = [storage.get_filter(index)[0] for index in range(storage.get_nfilters())]
    if len(BUILT_IN_FILTERS.intersection(filters)) < len(filters):
        raise InputError(f"{name} is compressed by a plug-in, or twice; save it with gzip or LZF")
    check_size(chunk_bytes := prod(dataset.chunks or ()) * dataset.dtype.itemsize)
    if DEFLATE in filters:
        check_chunks(name, dataset, 1 << filters.index(DEFLATE), most=2 * chunk_bytes + HEADER_BYTES)


def check_chunks(name: str, dataset: Any, skipped_bit: int, most: int) -> None:
    """HDF5 unpacks all that a chunk holds, whatever its shape says."""
    chunks: list[Any] = []
    dataset.id.chunk_iter(chunks.append)
    for chunk in chunks:
        skipped, packed = dataset.id.read_direct_chunk(chunk.chunk_offset)
        if not skipped & skipped_bit and len(zlib.decompressobj().decompress(packed, most)) == most:
            raise InputError(f"{name} unpacks to far more than it declares")


def read_mat(path: Path) -> Arrays:
    from scipy.io import loadmat, whosmat

    # Cells and structs declare no size, so they are passed over.
    listed = whosmat(path)
    plain = {name: (shape, MAT_TYPES[kind]) for name, shape, kind in listed if kind in MAT_TYPES}
    declared = sum(prod(shape) * np.dtype(kind).itemsize for shape, kind in plain.values())
    check_size(declared)
    for (name, *_), is_sound in zip(listed, survey_mat(path, declared + HEADER_BYTES * 100), strict=True):
        if name in plain and not is_sound:
            raise InputError(f"{name:.60} is damaged, or is not a full array of real numbers")
    arrays = loadmat(path, variable_names=list(plain))
    return {name: arrays[name] for name in plain}


def survey_mat(path: Path, most: int) -> Iterator[bool]:
    """Whether SciPy can safely read each variable. It unpacks all that one holds, whatever its shape says."""
    with path.open("rb") as file:
        order = "<" if file.read(MAT_HEADER_BYTES).endswith(b"IM") else ">"
        while tag := file.read(8):
            kind, size = struct.unpack(f"{order}II", tag)
            end, inflater = file.tell() + size, zlib.decompressobj()
            head = b"" if kind == MAT_COMPRESSED else tag + file.read(min(size, HEADER_BYTES))
            while kind == MAT_COMPRESSED and (packed := file.read(min(end - file.tell(), 2**14))):
                most -= len(unpacked := inflater.decompress(packed))
                head += unpacked[: HEADER_BYTES - len(head)]
                if most < 0:
                    raise InputError("the file unpacks to far more than its arrays declare")
            yield holds_real_numbers(head, order)
            file.seek(end)


def holds_real_numbers(head: bytes, order: str) -> bool:
    """SciPy looks an element's type up without checking it, and an unknown one crashes the process."""
    (flags,) = struct.unpack_from(f"{order}I", head, 16)
    if flags & MAT_COMPLEX or flags & 0xFF not in MAT_FULL_CLASSES:
        return False
    start = 24
    for _ in ("shape", "name"):
        kind, size = struct.unpack_from(f"{order}II", head, start)
        start += 8 if kind >> 16 else 8 + size + -size % 8  # a small element fits in its tag
    return struct.unpack_from(f"{order}I", head, start)[0] & 0xFFFF in MAT_NUMBER_TYPES
