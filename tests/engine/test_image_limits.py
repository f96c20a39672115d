"""Refusing image files that are damaged, point elsewhere or would cost too much."""

import io
import struct
import zipfile
import zlib
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.io import savemat

from nablab_engine import InputError
from nablab_engine.data.images.reading import is_image_file, read_images
from tests import hdf5 as h5py
from tests.engine.image_files import COLOUR, GREY, LABELS, folders, hdf5, mat, npz, refused
from tests.pictures import picture, zipped


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


def test_huge_declared_sizes_are_refused_before_anything_is_unpacked(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": (10**9, 32, 32)})
    refused(zipped(path, {"X.npy": header.getvalue()}), "1,024,000 MB or more; the limit is 1,000 MB")

    with h5py.File(path, "w") as file:
        file.create_dataset("X", (10**9, 32, 32), "u1", chunks=(1, 32, 32))
    refused(path, "1,024,000 MB")

    content = mat(path, X=GREY).read_bytes()
    array = zlib.decompress(content[136:]).replace(struct.pack("<3i", 60, 6, 8), struct.pack("<3i", 10**9, 32, 32))
    refused(mat_holding(path, array), "1,024,000 MB")

    refused(zipped(path, {f"{n % 2}/{n}.png": png_declaring(12_000) for n in range(140)}), "20,160 megapixels")
    refused(zipped(path, {"a/1.png": png_declaring(50_000)}), "a/1.png is too large")


def mat_holding(path, array):
    packed = zlib.compress(array)
    path.write_bytes(path.read_bytes()[:128] + struct.pack("<II", 15, len(packed)) + packed)
    return path


def png_declaring(side):
    small = picture(GREY[0])
    chunk = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    return small[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + small[33:]


@pytest.mark.parametrize("name", ["a/1.png", "X.npy"])
def test_a_zip_that_unpacks_to_more_than_it_declares_is_refused(path, name):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, bytes(10**7))
        archive.getinfo(name).file_size = 1000
    refused(path, "unpacks to more than it declares")
    refused(zipped(path, {name: b"x"}, zipfile.ZIP_BZIP2), "unusual method")


def test_a_matlab_file_that_unpacks_to_more_than_it_declares_is_refused(path):
    array = zlib.decompress(mat(path, X=GREY).read_bytes()[136:])
    refused(mat_holding(path, array + bytes(10**7)), "far more than its arrays declare")


@pytest.mark.parametrize("way", ["external link", "soft link", "virtual", "storage"])
def test_hdf5_that_points_at_another_file_is_refused(path, way):
    other = str(hdf5(path.with_name("other"), X=GREY))
    with h5py.File(hdf5(path, y=LABELS), "a") as file:
        if way == "virtual":
            layout = h5py.VirtualLayout(GREY.shape, "u1")
            layout[:] = h5py.VirtualSource(other, "X", GREY.shape)
            file.create_virtual_dataset("X", layout)
        elif way == "storage":
            file.create_dataset("X", GREY.shape, "u1", external=other)
        else:
            file["inner/X"] = h5py.SoftLink("/y") if way == "soft link" else h5py.ExternalLink(other, "X")
    refused(path, "X (is a link|keeps its values in other files)")


def test_compressed_hdf5_is_read_unless_it_unpacks_to_more_than_it_declares(path):
    with h5py.File(hdf5(path, y=LABELS), "a") as file:
        file.create_dataset("X", data=GREY, chunks=(16, 6, 8), compression="gzip", shuffle=True, fletcher32=True)
    assert_array_equal(read_images(path).inputs[:, 0], GREY)
    with h5py.File(path, "a") as file:
        file["X"].id.write_direct_chunk((16, 0, 0), zlib.compress(bytes(10**7)))
    refused(path, "X unpacks to far more than it declares")


def test_hdf5_that_needs_a_plug_in_is_refused(path):
    with h5py.File(path, "w") as file:
        file.create_dataset("X", GREY.shape, "u1", compression=32015, allow_unknown_filter=True)
    refused(path, "compressed by a plug-in")


@pytest.mark.parametrize("write", [npz, hdf5, mat])
def test_a_file_cut_short_is_called_damaged(path, write):
    path.write_bytes(write(path, X=GREY, y=LABELS).read_bytes()[:2000])
    assert is_image_file(path)
    refused(path, "damaged")


@settings(max_examples=150, deadline=None, derandomize=True)
@given(is_npz=st.booleans(), place=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255))
def test_a_changed_byte_is_refused_or_alters_no_pixel(tmp_path_factory, is_npz, place, byte):
    path = tmp_path_factory.getbasetemp() / "changed"
    content = bytearray((npz(path, X=COLOUR[:6], y=LABELS[:6]) if is_npz else zipped(path, folders())).read_bytes())
    content[int(place * len(content))] = byte
    path.write_bytes(content)
    with suppress(InputError):
        images = read_images(path).inputs.transpose(0, 2, 3, 1)
        assert {image.tobytes() for image in images} <= {image.tobytes() for image in COLOUR[:6]}


@pytest.mark.parametrize(("offset", "value"), [(184, 0xA2), (145, 0x08)], ids=["unknown type", "no imaginary part"])
def test_a_matlab_file_that_would_crash_scipy_is_refused(path, offset, value):
    savemat(path, {"X": GREY, "y": LABELS}, appendmat=False)
    content = bytearray(path.read_bytes())
    content[offset] = value
    path.write_bytes(content)
    with pytest.raises(InputError, match="X is damaged"):
        read_images(path)
