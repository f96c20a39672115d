"""This module writes curves as CSV."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterable

from nablab_engine.data.tables.writing import as_text
from nablab_engine.training.run import Run

SINGLE = ("batch_loss", "train_loss", "validation_loss", "train_accuracy", "validation_accuracy", "rate")
BY_LAYER = ("grad_norm", "update_ratio", "stuck")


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
    """If a step was measured both before and after a change, its row shows the values after the change."""
    rows: defaultdict[int, dict[str, object]] = defaultdict(dict)
    for name in filter(run.history.__contains__, SINGLE + BY_LAYER):
        curve = run.history[name]
        for step, value in zip(curve.steps.tolist(), curve.values.tolist(), strict=True):
            cells = {name: value} if name in SINGLE else {f"{name}_{n}": each for n, each in enumerate(value, 1)}
            rows[step] |= cells
    for change in run.recipe.changes[: run.recorded[1]]:
        words = change.action or " ".join(f"{key}={json.dumps(value)}" for key, value in change.set.items())
        rows[change.step]["changes"] = f"{rows[change.step].get('changes', '')} {words}".strip()
    return [{"step": step, **rows[step]} for step in sorted(rows)]
