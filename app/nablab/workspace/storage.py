"""A storage is the folder where a visitor's workspaces keep uploads and long runs. A temporary one will do."""

import errno
import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from nablab_engine import InputError
from nablab_engine.data.loading import READING
from nablab_engine.data.source import Source
from nablab_engine.recipe import Data

DRAFT = ".draft"
FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
UNWRITABLE = (errno.EROFS, errno.EACCES, errno.EPERM, errno.ENOTDIR, errno.EEXIST)
EXPIRING = ("uploads", "sources", "runs", "scratch")
# Runs in one process share a source, and so its encoded rows.
MAPPED: WeakValueDictionary[Path, Source] = WeakValueDictionary()


class MissingUpload(InputError):
    """A recipe names data that this visitor has not uploaded."""


class StoreFailure(InputError):
    """The store could not be written to. The message gives the cause, and never the path."""

    @classmethod
    def of(cls, error: OSError) -> "StoreFailure":
        if error.errno in FULL:
            return cls("the server's disk is full")
        return cls(f"the server cannot write to its store ({error.strerror}); see nablab's --store")


@contextmanager
def storing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreFailure.of(error) from None


@dataclass(frozen=True)
class Storage:
    """It holds only a path, so it can be sent to another process."""

    folder: Path

    def run_file(self, workspace: str, run: int) -> Path:
        return self.folder / "runs" / f"{workspace}-{run}.nablab"

    def upload(self, digest: str) -> Path:
        """An upload is kept unchanged, and is named by the hash of its content."""
        return self.folder / "uploads" / digest

    def has_upload(self, data: Data) -> bool:
        return data.digest is not None and self.upload(data.digest).exists()

    def reading(self, data: Data) -> Path:
        """Returns the folder of the rows that an upload gives with these settings."""
        settings = json.dumps(data.model_dump(include=READING), sort_keys=True)
        return self.folder / "sources" / f"{data.digest}-{hashlib.sha256(settings.encode()).hexdigest()[:16]}"

    def scratch(self) -> Path:
        """Returns a new path, for a file that is not yet complete."""
        return self.prepare(self.folder / "scratch" / secrets.token_hex(8))

    def prepare(self, path: Path) -> Path:
        """Make the folders for a file. The storage is private even if the store was deleted and is made anew."""
        with storing():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
        return path

    def find_source(self, data: Data) -> Source | None:
        """Returns the uploaded rows that these settings name by their digest, or None if they name no upload."""
        if not data.digest:
            return None
        folder = self.reading(data)
        with suppress(OSError):
            folder.with_suffix(DRAFT).rename(folder)
        if not folder.exists():
            raise MissingUpload("this run was made on someone's own data: upload the same file to open it")
        self.use(data)
        try:
            return MAPPED.get(folder) or MAPPED.setdefault(folder, Source.load(folder))
        except (OSError, ValueError, EOFError, TypeError):
            discard(folder)
            raise MissingUpload("the stored copy of this run's data is damaged: upload the file again") from None

    def keep_source(self, data: Data, source: Source, draft: bool = False) -> None:
        """Keep rows for `find_source`. A draft is only being previewed, so the next one takes its place."""
        folder = self.reading(data)
        for old in folder.parent.glob(f"{data.digest}-*{DRAFT}"):
            discard(old)
        if not folder.exists():
            scratch = self.scratch()
            try:
                with storing():
                    source.save(scratch)
                    scratch.rename(self.prepare(folder.with_suffix(DRAFT) if draft else folder))
            finally:
                discard(scratch)
        self.use(data)

    def use(self, data: Data) -> None:
        """Put off the expiry of the data that these settings name."""
        if data.digest:
            renew(self.upload(data.digest))
            renew(self.reading(data))

    def size(self) -> int:
        total = 0
        for path in self.folder.rglob("*"):
            with suppress(OSError):
                total += path.stat().st_size
        return total

    def expire(self, seconds: float) -> None:
        """Delete whatever has not been used for this long."""
        for path in [path for kind in EXPIRING for path in self.folder.glob(f"{kind}/*")]:
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > seconds:
                    discard(path)


def renew(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


def discard(path: Path) -> None:
    """Delete a file or a folder, if it is there and the store allows it."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()
