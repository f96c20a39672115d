"""Uploading a table or images, reading them, and predicting on them."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypedDict

from pydantic_core import to_json

from nablab.workspace.demonstration import recipes_in
from nablab.workspace.files import FileContext, FileOperation
from nablab.workspace.jobs import take_snapshot
from nablab.workspace.procedures import Place, Procedure, call
from nablab.workspace.storage import MissingUpload, Storage
from nablab.workspace.workspace import Snapshot
from nablab_engine import InputError
from nablab_engine.data.images.summary import contact_sheet
from nablab_engine.data.loading import read_file, resolve
from nablab_engine.data.report import FileReport, report_on
from nablab_engine.data.tables.table import Table
from nablab_engine.recipe import Data

LISTED_SKIPS = 500


class Uploaded(TypedDict):
    digest: str


class UploadReport(FileReport):
    skipped_count: int  # `skipped` lists only the first few
    pictures: str | None  # a data: URL of some of the images


class LinkData(TypedDict):
    found: bool


@dataclass
class FilePredictions:
    csv: str
    rows: int
    left_out: int
    notes: list[str]
    summary: str


class Upload(FileOperation):
    def procedure(self, context: FileContext) -> Procedure[Uploaded]:
        return {"digest": (yield from call(Place.THREAD, keep_upload, context.storage, context.path))}


class Read(FileOperation):
    """Say how an upload is understood with these data settings."""

    data: dict[str, Any]

    def procedure(self, context: FileContext) -> Procedure[Annotated[bytes, UploadReport]]:
        data = Data.check(self.data)
        if not context.storage.has_upload(data):
            raise MissingUpload("nablab does not have this file of yours: upload it again")
        return call(Place.SANDBOX, preview, context.storage, data, context.rows_bytes)


class Link(FileOperation):
    """If the storage has the upload that a link names, read it as each of its runs did, so that the link opens."""

    link: str

    def procedure(self, context: FileContext) -> Procedure[LinkData]:
        recipes = yield from call(Place.THREAD, recipes_in, self.link)
        storage = context.storage
        readings = {storage.reading(recipe.data): recipe.data for recipe in recipes if recipe.data.digest}
        if found := bool(readings) and all(map(storage.has_upload, readings.values())):
            for data in readings.values():
                yield from call(Place.SANDBOX, read_as_named, storage, data, context.rows_bytes)
        return {"found": found}


class Predict(FileOperation):
    name: str = ""

    def procedure(self, context: FileContext) -> Procedure[Annotated[bytes, FilePredictions]]:
        snapshot = yield from take_snapshot()
        return (yield from call(Place.SANDBOX, predict, snapshot, context.path, self.name))


def keep_upload(storage: Storage, path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    storage.upload(digest).parent.mkdir(exist_ok=True)
    path.replace(storage.upload(digest))
    return digest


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
    del report["skipped"][LISTED_SKIPS:]
    pictures = contact_sheet(source) if source.is_images else None
    return to_json(UploadReport(**report, skipped_count=len(table.skipped), pictures=pictures))


def read_as_named(storage: Storage, data: Data, most_bytes: int | None) -> None:
    storage.keep_source(data, read_upload(storage, data, most_bytes).source)


def predict(snapshot: Snapshot, path: Path, name: str) -> bytes:
    """Returns JSON with the file's predictions as CSV, and with notes on how the file was read."""
    run = snapshot.open()
    result = run.predict_file(path, name or None)
    summary = result.summary(run.step)
    return to_json(FilePredictions(result.csv, result.rows, result.left_out, result.notes, summary))
