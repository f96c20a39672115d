"""How a file was understood, as the JSON that `nablab data` prints and the page's preview shows."""

from typing import Any

import numpy as np

from nablab_engine.data.images.summary import summarise
from nablab_engine.data.tables.table import Table


def report_on(table: Table) -> dict[str, Any]:
    source = table.source
    counts = (
        np.bincount(source.targets.astype(int), minlength=len(source.classes)).tolist() if source.classes else []
    )
    return {
        "rows": len(source.targets),
        "task": source.task,
        "target": source.target,
        "classes": dict(zip(source.classes, counts, strict=True)) or None,
        "columns": table.columns,
        "skipped": [each._asdict() for each in table.skipped],
        "notes": source.notes,
        "settings": {"task": source.task, **source.resolved},
        "sheets": table.sheets,
        "images": summarise(source) if source.is_images else None,
        "digest": source.digest,
    }
