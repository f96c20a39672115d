"""Unpacking the archives that image sets are downloaded in: gzip, tar, and zips inside a zip."""

import gzip
import io
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from nablab_engine import limits, zips
from nablab_engine.errors import InputError

GZIP_START = b"\x1f\x8b"
START_BYTES = 512


def check_size(size: int) -> None:
    zips.check_size(size, limits.IMAGE_BYTES)


def start_of(file: IO[bytes]) -> bytes:
    """Read the first bytes of a file or, if it is a gzip, of its content."""
    file.seek(0)
    start = file.read(START_BYTES)
    file.seek(0)
    if start.startswith(GZIP_START):
        with suppress(OSError, *zips.DAMAGED):
            start = gzip.GzipFile(fileobj=file).read(START_BYTES)
        file.seek(0)
    return start


def is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:157]


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, unpack it if it is a gzip, and turn a tar into a zip. Any failure becomes an InputError."""
    if (size := path.stat().st_size) > limits.IMAGE_BYTES:
        raise InputError(f"the file is {size / 1e6:,.0f} MB; the limit is {limits.IMAGE_BYTES / 1e6:,.0f} MB")
    with path.open("rb") as opened:
        try:
            file = gunzipped(opened, limits.IMAGE_BYTES)
            yield zip_of(files_in_tar(file)) if is_tar(start_of(file)) else file
        except (InputError, MemoryError):
            raise
        except Exception as error:  # on a damaged file, the libraries raise errors of a dozen kinds
            raise InputError(f"the file is damaged, or unpacks to more than it declares: {error!s:.200}") from None


def gunzipped(file: IO[bytes], most_bytes: int) -> IO[bytes]:
    is_gzip = file.read(len(GZIP_START)) == GZIP_START
    file.seek(0)
    if not is_gzip:
        return file
    # A gzip declares no size that can be trusted.
    packed, content = gzip.GzipFile(fileobj=file), io.BytesIO()
    while block := packed.read(2**20):
        content.write(block)
        check_size(limits.IMAGE_BYTES - most_bytes + content.tell())
    content.seek(0)
    return content


def files_in_tar(file: IO[bytes]) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(fileobj=file, mode="r:") as archive:
        members = [member for member in archive if member.isfile()]
        check_size(sum(member.size for member in members))
        for member in members:
            if content := archive.extractfile(member):
                yield member.name.encode(errors="replace").decode(), content.read()


def with_inner_zips(archive: ZipFile) -> ZipFile:
    """Build a zip in which each inner zip, such as train.zip, has become a folder."""
    total = 0

    def files_in(archive: ZipFile, folder: str) -> Iterator[tuple[str, bytes]]:
        nonlocal total
        files = zips.visible_files(archive)
        zips.check_members(files.values(), limits.IMAGE_BYTES)
        for name, member in files.items():
            if not folder and name.lower().endswith(".zip"):
                yield from files_in(ZipFile(io.BytesIO(zips.read_member(archive, member))), f"{name[:-4]}/")
            else:
                check_size(total := total + member.file_size)
                yield folder + name, zips.read_member(archive, member)

    return ZipFile(zip_of(files_in(archive, "")))


def zip_of(files: Iterable[tuple[str, bytes]]) -> IO[bytes]:
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    return file
