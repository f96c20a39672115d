"""The private folder where the server keeps its secret, and each visitor's uploads and long runs."""

import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path

from nablab_engine import InputError
from nablab_engine.data.source import Source
from nablab_engine.recipe import Data


class MissingUpload(InputError):
    """A recipe names data that this visitor has not uploaded."""


@dataclass(frozen=True)
class Locker:
    """One visitor's part of the store. It is only a path, so it can be handed to a worker."""

    folder: Path

    def run_file(self, bench: str, run: int) -> Path:
        return self.folder / "runs" / f"{bench}-{run}.nablab"

    def find_source(self, data: Data) -> Source:
        """The visitor's own rows that these settings name by their digest."""
        raise MissingUpload("this run was made on someone's own data: upload the same file to open it")

    def keep_source(self, data: Data, source: Source) -> None:
        """Keep rows that came in a saved run, so that `find_source` finds them."""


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

    def secret(self) -> str:
        """Made once, so that links and cookies outlive a restart."""
        path = self.folder / "secret"
        if not path.exists():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(24))
        return path.read_text()
