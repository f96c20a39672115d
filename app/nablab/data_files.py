"""Tables and images as files, for the page. These run in a process of their own."""

from pathlib import Path

from pydantic_core import to_json

from nablab.bench.bench import Snapshot
from nablab.store import Locker
from nablab_engine import InputError
from nablab_engine.data.images.summary import contact_sheet
from nablab_engine.data.loading import read_file, resolve
from nablab_engine.data.report import report_on
from nablab_engine.data.tables.grid import content_of
from nablab_engine.data.tables.new_rows import rows_in_file
from nablab_engine.data.tables.writing import predictions_csv
from nablab_engine.recipe import Data
from nablab_engine.training.arithmetic import steady_arithmetic

LISTED_SKIPS = 500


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
