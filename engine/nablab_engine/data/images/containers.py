"""Reading the named arrays in a NumPy, HDF5, MATLAB or idx file, or in a zip of those.

A few kilobytes of any of these can declare terabytes, so sizes are checked before anything is unpacked.
"""

import io
import re
import struct
import zlib
from collections.abc import Mapping
from math import prod
from pathlib import PurePosixPath
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from nablab_engine import limits, zips
from nablab_engine.data.images.matlab import read_mat
from nablab_engine.data.images.packing import check_size, gunzipped, start_of
from nablab_engine.errors import InputError

Arrays = dict[str, NDArray[Any]]

NPY, HDF5, MATLAB, MATLAB_AS_HDF5 = b"\x93NUMPY", b"\x89HDF\r\n\x1a\n", b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}  # MNIST's own format
IDX = tuple(bytes([0, 0, kind, axes]) for kind in IDX_TYPES for axes in range(1, 5))
IDX_NAME = re.compile(r"[-._](idx\d?([-._][a-z]+)?|ubyte)(\.gz)?$", re.IGNORECASE)
ARRAY_SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".mat")
HEADER_BYTES = 10_000  # more than the header of any array in these formats
DEFLATE = 1
# Deflate, shuffle, Fletcher-32, szip, n-bit, scale-offset and LZF. Any other would have HDF5 load a plug-in.
BUILT_IN_FILTERS = {DEFLATE, 2, 3, 4, 5, 6, 32000}
NAME_BYTES = 100


def is_array_name(name: str) -> bool:
    return name.lower().endswith(ARRAY_SUFFIXES) or bool(IDX_NAME.search(name))


def read_arrays(file: IO[bytes]) -> Arrays:
    """Read a file's arrays by name. If its format holds only one array, that array is named ""."""
    start = start_of(file)
    if start.startswith(zips.ZIP_START):
        archive = ZipFile(file)
        return read_zipped(
            archive, {each.filename: each for each in archive.infolist() if each.filename.endswith(".npy")}
        )
    if start.startswith(NPY):
        return {"": read_npy(file, file.seek(0, io.SEEK_END), "the file")}
    if start.startswith(IDX):
        return {"": read_idx(file.read())}
    if start.startswith(HDF5):
        return read_hdf5(file)
    if start.startswith(MATLAB_AS_HDF5):  # which stores every array with its axes reversed
        return {name: array.T for name, array in read_hdf5(file).items() if not name.startswith("#")}
    if start.startswith(MATLAB):
        return read_mat(file)
    raise InputError("images come as .npz, HDF5, .mat, MNIST's idx files, or a zip of pictures")


def read_zipped(archive: ZipFile, members: Mapping[str, ZipInfo]) -> Arrays:
    """Read the arrays of several files. An array's name includes its file's, which may tell its split."""
    zips.check_members(members.values(), limits.IMAGE_BYTES)
    arrays: Arrays = {}
    for name, member in members.items():
        used = sum(array.nbytes for array in arrays.values())
        if name.endswith(".npy"):
            with archive.open(member) as file:
                arrays[name.removesuffix(".npy")] = read_npy(file, member.file_size, name)
            continue
        found = read_arrays(gunzipped(io.BytesIO(zips.read_member(archive, member)), limits.IMAGE_BYTES - used))
        check_size(used + sum(array.nbytes for array in found.values()))
        # Downloads of MNIST often hold each file twice, in a folder or gzipped. Both get one name, so one is kept.
        stem = IDX_NAME.sub("", PurePosixPath(name).name).replace("t10k", "test") if IDX_NAME.search(name) else name
        arrays |= {f"{stem}/{key}".strip("/") if len(members) > 1 else key: array for key, array in found.items()}
    return arrays


def read_npy(file: IO[bytes], file_size: int, name: str) -> NDArray[Any]:
    file.seek(0)
    header = io.BytesIO(file.read(HEADER_BYTES))
    read_header = npy.read_array_header_1_0 if npy.read_magic(header) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(header)
    if dtype.hasobject:
        raise InputError(f"{name} holds pickled objects, which are unsafe to read; save plain arrays")
    check_size(size := header.tell() + prod(shape) * dtype.itemsize)
    if size != file_size:
        raise InputError(f"{name} declares {file_size:,} bytes, but unpacks to {size:,}")
    file.seek(0)
    return npy.read_array(file)


def read_idx(content: bytes) -> NDArray[Any]:
    kind, axes = content[2:4]
    shape = struct.unpack_from(f">{axes}I", content, 4)
    return np.frombuffer(content, IDX_TYPES[kind], offset=4 + 4 * axes).reshape(shape)


def read_hdf5(source: IO[bytes]) -> Arrays:
    try:
        import h5py
    except ModuleNotFoundError:
        raise InputError(
            "HDF5 files need the installed nablab, with h5py (`pip install h5py`); or save the arrays as .npz"
        ) from None

    with h5py.File(source, "r") as file:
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
        # Only text of no fixed length needs a limit, and HDF5 cannot convert the other kind if it is UTF-8.
        readable = {
            name: dataset.astype(f"S{NAME_BYTES}") if dataset.dtype.kind == "O" else dataset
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
    """Measure each chunk. HDF5 would unpack all that a chunk holds, whatever its shape says."""
    chunks: list[Any] = []
    dataset.id.chunk_iter(chunks.append)
    for chunk in chunks:
        skipped, packed = dataset.id.read_direct_chunk(chunk.chunk_offset)
        if not skipped & skipped_bit and len(zlib.decompressobj().decompress(packed, most)) == most:
            raise InputError(f"{name} unpacks to far more than it declares")
