"""The answers of the file operations."""

from typing import TypedDict

from nablab_engine.data.report import FileReport


class Uploaded(TypedDict):
    digest: str


class UploadReport(FileReport):
    skipped_count: int  # `skipped` lists only the first few
    pictures: str | None  # a data: URL of some of the images


class LinkData(TypedDict):
    found: bool


class FilePredictions(TypedDict):
    csv: str
    rows: int
    left_out: int
    notes: list[str]
    summary: str
