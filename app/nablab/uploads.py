"""Taking in a visitor's file, and reading it where it can do no harm."""

import asyncio
import hashlib
import multiprocessing
import shutil
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic_core import to_json
from starlette.requests import ClientDisconnect, Request

from nablab.bench.bench import Bench, Snapshot
from nablab.store import Locker, renew
from nablab.turns import Turns
from nablab.workers import Worker, WorkerLost
from nablab_engine import InputError, limits
from nablab_engine.data.images.summary import contact_sheet
from nablab_engine.data.loading import read_file, resolve
from nablab_engine.data.report import report_on
from nablab_engine.data.tables.grid import content_of
from nablab_engine.data.tables.new_rows import rows_in_file
from nablab_engine.data.tables.writing import predictions_csv
from nablab_engine.recipe import Data
from nablab_engine.training.arithmetic import steady_arithmetic

Result = TypeVar("Result")
KEEP_SECONDS = 24 * 3600
RENEW_SECONDS = 300  # what a run is using is renewed this often
LOCKER_FILES = 5  # a visitor's quota, in files of the largest size
SPARE_DISK_BYTES = 200_000_000
READER_BYTES = 6 * limits.IMAGE_BYTES
REAP_SECONDS = 0.5
LISTED_SKIPS = 500
READERS = Turns(places=2, places_each=1)


def make_room(locker: Locker, size: int, most: int) -> None:
    """Refuse a file that is too large for this server, or for what is left of the visitor's quota."""
    if size > most:
        raise InputError(f"this server takes files of up to {most / 1e6:,.0f} MB; got {size / 1e6:,.1f} MB")
    if locker.size() + size > LOCKER_FILES * most:
        locker.expire(2 * RENEW_SECONDS)
    if locker.size() + size > LOCKER_FILES * most:
        raise InputError(
            "your uploads fill your share of this server: remove the runs that use some, and try later"
        )
    if shutil.disk_usage(locker.scratch().parent).free < 2 * size + SPARE_DISK_BYTES:
        raise InputError("the server's disk is too full to take this file")


@asynccontextmanager
async def received(request: Request, locker: Locker, most: int) -> AsyncIterator[Path]:
    """A request's body as a file, which is then deleted unless it has been moved."""
    if "content-length" not in request.headers or "transfer-encoding" in request.headers:
        raise InputError("an upload must declare its size")
    await asyncio.to_thread(make_room, locker, int(request.headers["content-length"]), most)
    path = locker.scratch()
    try:
        with path.open("xb") as file:
            async for chunk in request.stream():
                await asyncio.to_thread(file.write, chunk)
        yield path
    except ClientDisconnect:
        raise InputError("the upload was cut off") from None
    finally:
        path.unlink(missing_ok=True)


def keep_upload(locker: Locker, path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    locker.upload(digest).parent.mkdir(exist_ok=True)
    path.replace(locker.upload(digest))
    return digest


async def isolated(
    function: Callable[..., Result], *arguments: Any, seconds: float = limits.READ_SECONDS
) -> Result:
    """Run a function in a process of its own, which ends with it, and is ended if it takes too long."""
    async with READERS.take():
        worker = Worker()
        worker.start()  # now, so that a cancelled reading has a process to stop
        try:
            return await asyncio.wait_for(worker.call(confined, function, *arguments), seconds)
        except TimeoutError:
            raise InputError(f"reading the file took more than {seconds:g} seconds, so it was stopped") from None
        except WorkerLost:
            raise InputError("the file could not be read: it is damaged, or needs too much memory") from None
        finally:
            worker.close()
            asyncio.get_running_loop().call_later(REAP_SECONDS, multiprocessing.active_children)  # which reaps it


def confined(function: Callable[..., Result], *arguments: Any) -> Result:
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (READER_BYTES, READER_BYTES))
    try:
        return function(*arguments)
    except MemoryError:
        raise InputError("the file needs more memory than this server gives to one") from None


def preview(locker: Locker, data: Data) -> bytes:
    """Read an upload with these settings, keep the source, and say in JSON how it was understood."""
    table = read_file(locker.upload(str(data.digest)), data)
    source = table.source
    locker.keep_source(resolve(data, source), source, draft=True)
    report = report_on(table)
    extra = {"skipped": report["skipped"][:LISTED_SKIPS], "skipped_count": len(table.skipped)}
    return to_json(report | extra | {"pictures": contact_sheet(source) if source.is_images else None})


def read_as_named(locker: Locker, data: Data) -> None:
    locker.keep_source(data, read_file(locker.upload(str(data.digest)), data).source)


def predict(snapshot: Snapshot, path: Path) -> bytes:
    """A table with the run's predictions beside its rows, and notes on how it was read, in JSON."""
    run = snapshot.open()
    source = run.dataset.source
    if source.is_images:
        raise InputError("predicting on a file is for tables; for images, export the network")
    with path.open("rb") as file:
        rows, grid, notes = rows_in_file(content_of(file), source, run.settings.data)
    with steady_arithmetic():
        predictions = run.machine.evaluator.predict(run.dataset.encoder.encode(rows))
    text = predictions_csv(grid, predictions, source)
    return to_json({"rows": len(rows), "step": run.step, "notes": notes, "csv": text})


def renew_in_use(bench: Bench) -> None:
    for entry in bench.entries:
        bench.locker.use(entry.run.recipe.data)
        renew(bench.locker.run_file(bench.name, entry.label.id))
