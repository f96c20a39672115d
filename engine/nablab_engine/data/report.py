"""How a file was understood, as the JSON that `nablab data` prints and the page's preview shows."""

from typing import Any, TypedDict

from nablab_engine.data.images.summary import ImageSummary, summarise
from nablab_engine.data.source import Task
from nablab_engine.data.tables.table import FileColumn, Table


class SkippedLine(TypedDict):
    line: int
    reason: str


class FileReport(TypedDict):
    rows: int
    task: Task
    target: str
    classes: dict[str, int] | None
    columns: list[FileColumn]
    skipped: list[SkippedLine]
    notes: list[str]
    settings: dict[str, Any]  # the data settings that it was read with
    sheets: list[str]
    images: ImageSummary | None
    digest: str | None


def report_on(table: Table) -> FileReport:
    source = table.source
    return {
        "rows": len(source.targets),
        "task": source.task,
        "target": source.target,
        "classes": {name: int((source.targets == at).sum()) for at, name in enumerate(source.classes)} or None,
        "columns": table.columns,
        "skipped": [{"line": line, "reason": reason} for line, reason in table.skipped],
        "notes": source.notes,
        "settings": {"task": source.task, **source.resolved},
        "sheets": table.sheets,
        "images": summarise(source) if source.is_images else None,
        "digest": source.digest,
    }
