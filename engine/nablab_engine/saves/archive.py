"""The container of a `.nablab` file: a zip of JSON and `.npy` members, with a manifest of their hashes."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from math import prod
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine import zips
from nablab_engine.errors import InputError
from nablab_engine.yielding import yield_point

VERSION = 2
MANIFEST = "manifest.json"
MANIFEST_BYTES = 100_000
ARRAY_HEADER_BYTES = 256
NOT_A_SAVE = "the file is not a saved nablab run"
# zipfile, json and NumPy raise these for bytes that they cannot read.
UNREADABLE = (*zips.DAMAGED, SyntaxError, TokenError)


class Damaged(InputError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"the file is damaged or was altered ({cause})")


def write_archive(file: IO[bytes], members: Mapping[str, object]) -> None:
    """Write each member as its name says: `.json` or `.npy`. The same members give the same bytes."""
    hashes = {}
    with zipfile.ZipFile(file, "w") as archive:
        for name, value in members.items():
            yield_point()
            content = io.BytesIO()
            if isinstance(value, np.ndarray):
                np.save(content, np.asarray(value, order="C"), allow_pickle=False)
            else:
                content.write(json.dumps(value, allow_nan=False).encode())
            hashes[name] = sha256(content.getbuffer()).hexdigest()
            yield_point()
            # Trained weights look like noise, so compressing them would only take time.
            method = zipfile.ZIP_STORED if name.startswith("states/") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content.getbuffer(), method, compresslevel=1)
        archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps({"nablab": VERSION, "sha256": hashes}, indent=1))


class Archive:
    """It reads an untrusted file. Each member's size is checked before it is read, and its hash after."""

    def __init__(self, file: IO[bytes], most_bytes: int) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except UNREADABLE:
            file.seek(0)
            begins_as_zip = file.read(2) == b"PK"
            raise InputError("the file is cut off or damaged" if begins_as_zip else NOT_A_SAVE) from None
        zips.check_members(self._zip.infolist(), most_bytes)
        self.version, self._hashes = self._read_manifest()

    def __contains__(self, name: str) -> bool:
        return name in self._hashes

    def names(self, folder: str) -> list[str]:
        """The arrays in a folder, without their ending."""
        within = [name.removeprefix(f"{folder}/") for name in self._hashes if name.startswith(f"{folder}/")]
        return [name.removesuffix(".npy") for name in within if name.endswith(".npy")]

    def json(self, name: str, most_bytes: int) -> Any:
        content = self._verified(name, most_bytes)
        with reading(name):
            return json.loads(content)

    def array(self, name: str, most_bytes: int) -> NDArray[Any]:
        """A read-only array of numbers. `np.load` would allocate whatever shape the header claims."""
        content = self._verified(name, most_bytes + ARRAY_HEADER_BYTES)
        with reading(name):
            header = io.BytesIO(content[:ARRAY_HEADER_BYTES])
            np.lib.format.read_magic(header)
            shape, by_column, dtype = np.lib.format.read_array_header_1_0(header)
            if by_column or dtype.kind not in "fiub" or min(shape, default=0) < 0:
                raise ValueError
            if header.tell() + prod(shape) * dtype.itemsize != len(content):
                raise ValueError
            return np.frombuffer(content, dtype, offset=header.tell()).reshape(shape)

    def _read_manifest(self) -> tuple[int, dict[str, Any]]:
        if MANIFEST not in self._zip.namelist():
            raise InputError(NOT_A_SAVE)
        content = self._read(MANIFEST, MANIFEST_BYTES)
        with reading(MANIFEST):
            manifest = json.loads(content)
        match manifest:
            case {"nablab": int(version)} if version > VERSION:
                raise InputError(f"the file is in format {version}, from a newer nablab; this one reads {VERSION}")
            case {"nablab": int(version), "sha256": dict(hashes)} if version >= 1:
                return version, hashes
        raise InputError(NOT_A_SAVE)

    def _verified(self, name: str, most_bytes: int) -> bytes:
        yield_point()
        content = self._read(name, most_bytes)
        if sha256(content).hexdigest() != self._hashes.get(name):
            raise Damaged(f"{name} does not match its checksum")
        return content

    def _read(self, name: str, most_bytes: int) -> bytes:
        if name not in self._zip.namelist():
            raise Damaged(f"{name} is missing")
        member = self._zip.getinfo(name)
        if member.file_size > most_bytes:
            raise Damaged(f"{name} is larger than it can be")
        with reading(name):
            return zips.read_member(self._zip, member)


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except UNREADABLE:
        raise Damaged(f"{name} cannot be read") from None
