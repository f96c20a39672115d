"""The store is the server's private folder. It holds the server's secret, and a storage for each visitor."""

import hashlib
import secrets
from pathlib import Path

from nablab.workspace.storage import Storage, storing
from nablab_engine import InputError


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"the store cannot be made at {folder}: {error.strerror}; see --store") from None

    def storage(self, visitor: str) -> Storage:
        # The folder's name must not give away the cookie that opens it.
        return Storage(self.folder / "visitors" / hashlib.sha256(visitor.encode()).hexdigest()[:32])

    def storages(self) -> list[Storage]:
        return [Storage(folder) for folder in self.folder.glob("visitors/*")]

    def secret(self) -> str:
        """The secret is made once, so that links and cookies outlive a restart."""
        path = self.folder / "secret"
        # A full disk leaves the file empty, and an empty token would let anyone in.
        if not (path.exists() and path.read_text().strip()):
            with storing():
                path.touch(mode=0o600)
                path.write_text(secrets.token_urlsafe(24))
        return path.read_text().strip()
