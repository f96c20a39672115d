"""Tables and images as files, for the page. These run in a process of their own."""

from pathlib import Path

from pydantic_core import to_json

from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Snapshot
from nablab_engine import InputError
from nablab_engine.data.images.summary import contact_sheet
from nablab_engine.data.loading import read_file, resolve
from nablab_engine.data.report import report_on
from nablab_engine.data.tables.table import Table
from nablab_engine.recipe import Data
from nablab_engine.training.predicting import predict_file

LISTED_SKIPS = 500


def read_upload(storage: Storage, data: Data, most_bytes: int | None) -> Table:
    table = read_file(storage.upload(str(data.digest)), data)
    if most_bytes and (size := sum(array.nbytes for array in table.source.parts()[0].values())) > most_bytes:
        raise InputError(
            f"the file's rows take {size / 1e6:,.0f} MB once read; this server allows {most_bytes / 1e6:,.0f} MB"
        )
    return table


def preview(storage: Storage, data: Data, most_bytes: int | None = None) -> bytes:
    """Read an upload with these settings, keep the source, and say in JSON how it was understood."""
    table = read_upload(storage, data, most_bytes)
    source = table.source
    storage.keep_source(resolve(data, source), source, draft=True)
    report = report_on(table)
    extra = {"skipped": report["skipped"][:LISTED_SKIPS], "skipped_count": len(table.skipped)}
    return to_json(report | extra | {"pictures": contact_sheet(source) if source.is_images else None})


def read_as_named(storage: Storage, data: Data, most_bytes: int | None) -> None:
    storage.keep_source(data, read_upload(storage, data, most_bytes).source)


def predict(snapshot: Snapshot, path: Path, name: str) -> bytes:
    """A file's predictions as CSV, and notes on how it was read, in JSON."""
    run = snapshot.open()
    result = predict_file(run.machine, path, name or None)
    return to_json(result._asdict() | {"summary": result.summary(run.step)})
