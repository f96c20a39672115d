"""The private folder where the server keeps its secret, and each visitor's uploads and long runs."""

import hashlib
import json
import os
import secrets
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from nablab_engine import InputError
from nablab_engine.data.loading import READING
from nablab_engine.data.source import Source
from nablab_engine.recipe import Data

DRAFT = ".draft"
EXPIRING = ("uploads", "sources", "runs", "scratch")
# Runs in one process share a source, and so its encoded rows.
MAPPED: WeakValueDictionary[Path, Source] = WeakValueDictionary()


class MissingUpload(InputError):
    """A recipe names data that this visitor has not uploaded."""


@dataclass(frozen=True)
class Locker:
    """One visitor's part of the store. It is only a path, so it can be handed to a worker."""

    folder: Path

    def run_file(self, bench: str, run: int) -> Path:
        return self.folder / "runs" / f"{bench}-{run}.nablab"

    def upload(self, digest: str) -> Path:
        """A file as it came, named by its content."""
        return self.folder / "uploads" / digest

    def has_upload(self, data: Data) -> bool:
        return data.digest is not None and self.upload(data.digest).exists()

    def reading(self, data: Data) -> Path:
        """The folder of the source that an upload gives with these settings."""
        settings = json.dumps(data.model_dump(include=READING), sort_keys=True)
        return self.folder / "sources" / f"{data.digest}-{hashlib.sha256(settings.encode()).hexdigest()[:16]}"

    def scratch(self) -> Path:
        """A new path, for something that is not yet whole."""
        (folder := self.folder / "scratch").mkdir(parents=True, exist_ok=True)
        return folder / secrets.token_hex(8)

    def find_source(self, data: Data) -> Source:
        """The visitor's own rows that these settings name by their digest."""
        folder = self.reading(data)
        with suppress(OSError):
            folder.with_suffix(DRAFT).rename(folder)
        if not folder.exists():
            raise MissingUpload("this run was made on someone's own data: upload the same file to open it")
        self.use(data)
        return MAPPED.get(folder) or MAPPED.setdefault(folder, Source.load(folder))

    def keep_source(self, data: Data, source: Source, draft: bool = False) -> None:
        """Keep rows for `find_source`. A draft is only being previewed, so the next one takes its place."""
        folder = self.reading(data)
        for old in folder.parent.glob(f"{data.digest}-*{DRAFT}"):
            discard(old)
        if not folder.exists():
            scratch = self.scratch()
            try:
                source.save(scratch)
                folder.parent.mkdir(exist_ok=True)
                scratch.rename(folder.with_suffix(DRAFT) if draft else folder)
            except OSError as error:
                raise InputError(f"the server could not store the data: {error.strerror}") from None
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
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"the store cannot be made at {folder}: {error.strerror}; see --store") from None

    def locker(self, visitor: str) -> Locker:
        # The folder's name must not give away the cookie that opens it.
        return Locker(self.folder / "visitors" / hashlib.sha256(visitor.encode()).hexdigest()[:32])

    def lockers(self) -> list[Locker]:
        return [Locker(folder) for folder in self.folder.glob("visitors/*")]

    def secret(self) -> str:
        """Made once, so that links and cookies outlive a restart."""
        path = self.folder / "secret"
        # A full disk leaves the file empty, and an empty token would let anyone in.
        if not (path.exists() and path.read_text().strip()):
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(24))
        return path.read_text().strip()
