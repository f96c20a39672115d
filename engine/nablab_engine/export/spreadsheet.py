"""This module writes curves as CSV."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterable

from nablab_engine.data.tables.writing import as_text
from nablab_engine.training.history import SINGLE
from nablab_engine.training.run import Run


def curves_csv(runs: Iterable[tuple[str, Run]]) -> bytes:
    """Write a row for each named run and each step at which anything was recorded."""
    rows = [{"run": as_text(name), **row} for name, run in runs for row in rows_of(run)]
    columns = dict.fromkeys(["run", "step", "changes", *SINGLE, *(column for row in rows for column in row)])
    text = io.StringIO()
    writer = csv.DictWriter(text, columns)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig", "replace")  # the byte-order mark tells Excel that it is UTF-8


def rows_of(run: Run) -> list[dict[str, object]]:
    rows = defaultdict(dict, run.history.rows())
    for change in run.recipe.changes[: run.recorded[1]]:
        words = change.action or " ".join(f"{key}={json.dumps(value)}" for key, value in change.set.items())
        rows[change.step]["changes"] = f"{rows[change.step].get('changes', '')} {words}".strip()
    return [{"step": step, **rows[step]} for step in sorted(rows)]
