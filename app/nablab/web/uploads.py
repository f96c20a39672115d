"""Taking in a visitor's file, within their quota, and keeping it while it is in use."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.requests import ClientDisconnect, Request

from nablab.hosting.config import Config
from nablab.workspace.storage import Storage, renew
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError

KEEP_SECONDS = 24 * 3600
RENEW_SECONDS = 300  # the files that a run uses are renewed this often
SPARE_DISK_BYTES = 200_000_000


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


@asynccontextmanager
async def received(request: Request, storage: Storage, config: Config, is_run: bool = False) -> AsyncIterator[Path]:
    """Write a request's body to a file. The file is deleted afterwards, unless it has been moved."""
    if "content-length" not in request.headers or "transfer-encoding" in request.headers:
        raise InputError("an upload must declare its size")
    await asyncio.to_thread(make_room, storage, int(request.headers["content-length"]), config, is_run)
    path = storage.scratch()
    try:
        with path.open("xb") as file:
            async for chunk in request.stream():
                await asyncio.to_thread(file.write, chunk)
        yield path
    except ClientDisconnect:
        raise InputError("the upload was cut off") from None
    finally:
        path.unlink(missing_ok=True)


def renew_in_use(workspace: Workspace) -> None:
    for entry in workspace.entries:
        workspace.storage.use(entry.run.recipe.data)
        renew(workspace.storage.run_file(workspace.name, entry.label.id))
