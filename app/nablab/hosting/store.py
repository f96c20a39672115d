"""The store is the server's private folder. It holds the server's secret, and a storage for each visitor."""

import hashlib
import secrets
import shutil
from pathlib import Path

from nablab.hosting.config import Config
from nablab.workspace.storage import Storage, renew, storing
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError

KEEP_SECONDS = 24 * 3600
RENEW_SECONDS = 300  # the files that a run uses are renewed this often
SPARE_DISK_BYTES = 200_000_000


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


def make_room(storage: Storage, size: int, config: Config, is_run: bool = False) -> None:
    """Refuse a file that is too large for this server, or for what is left of the visitor's quota."""
    most = config.save_bytes if is_run else config.upload_bytes
    # A saved run may hold the very rows that fill the visitor's share.
    share = config.share_bytes + most * is_run
    if size > most:
        raise InputError(f"this server takes files of up to {most / 1e6:,.0f} MB; got {size / 1e6:,.1f} MB")
    if storage.size() + size > share:
        storage.expire(2 * RENEW_SECONDS)
    if storage.size() + size > share:
        raise InputError(
            "your uploads fill your share of this server: remove the runs that use some, and try later"
        )
    if shutil.disk_usage(storage.scratch().parent).free < 2 * size + SPARE_DISK_BYTES:
        raise InputError("the server's disk is too full to take this file")


def renew_in_use(workspace: Workspace) -> None:
    for open_run in workspace.open_runs:
        workspace.storage.use(open_run.run.recipe.data)
        renew(workspace.run_file(open_run.id))
