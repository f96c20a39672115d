"""Tables and images as files, for the page. These run in a process of their own."""

from pathlib import Path

from pydantic_core import to_json

from nablab.bench.bench import Snapshot
from nablab.config import MB
from nablab.store import Locker
from nablab_engine import InputError
from nablab_engine.data.images.summary import contact_sheet
from nablab_engine.data.loading import read_file, resolve
from nablab_engine.data.report import report_on
from nablab_engine.data.tables.table import Table
from nablab_engine.predicting import predict_file
from nablab_engine.recipe import Data

LISTED_SKIPS = 500


def read_upload(locker: Locker, data: Data, most_bytes: int | None) -> Table:
    table = read_file(locker.upload(str(data.digest)), data)
    if most_bytes and (size := sum(array.nbytes for array in table.source.parts()[0].values())) > most_bytes:
        raise InputError(
            f"the file's rows take {size / MB:,.0f} MB once read, and this server allows {most_bytes / MB:,.0f} MB"
        )
    return table


def preview(locker: Locker, data: Data, most_bytes: int | None = None) -> bytes:
    """Read an upload with these settings, keep the source, and say in JSON how it was understood."""
    table = read_upload(locker, data, most_bytes)
    source = table.source
    locker.keep_source(resolve(data, source), source, draft=True)
    report = report_on(table)
    extra = {"skipped": report["skipped"][:LISTED_SKIPS], "skipped_count": len(table.skipped)}
    return to_json(report | extra | {"pictures": contact_sheet(source) if source.is_images else None})


def read_as_named(locker: Locker, data: Data, most_bytes: int | None) -> None:
    locker.keep_source(data, read_upload(locker, data, most_bytes).source)


def predict(snapshot: Snapshot, path: Path, name: str) -> bytes:
    """A file's predictions as CSV, and notes on how it was read, in JSON."""
    run = snapshot.open()
    result = predict_file(run.machine, path, name or None)
    return to_json(result._asdict() | {"summary": result.summary(run.step)})
