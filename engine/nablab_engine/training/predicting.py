"""A network's predictions for rows or pictures that it has never seen."""

from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nablab_engine.arrays import Floats, chunks
from nablab_engine.data.tables.grid import content_of
from nablab_engine.data.tables.new_rows import Note, read_rows, rows_in_file
from nablab_engine.data.tables.writing import csv_text, prediction_columns
from nablab_engine.errors import InputError
from nablab_engine.files import holds_save, is_file
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.loop import TrainingLoop

# The data settings that say how a new file was saved. The others were fixed in training.
OF_A_NEW_FILE = ("encoding", "separator", "sheet", "header", "decimal", "day_first")


class PredictedFile(NamedTuple):
    csv: str  # the file's rows, with the predictions beside them
    rows: int  # that have a prediction
    left_out: int  # that have none, since they could not be read
    notes: list[str]

    def summary(self, step: int) -> str:
        out_of = f" of {self.rows + self.left_out:,}" if self.left_out else ""
        rows = "row" if self.rows + self.left_out == 1 else "rows"
        return f"Predicted {self.rows:,}{out_of} {rows} with the weights at step {step:,}."


def predict(loop: TrainingLoop, given: Any, note: Note) -> Floats:
    """Return one prediction for each row or picture, or else raise an error."""
    source = loop.setup.dataset.source
    if source.is_images:
        from nablab_engine.data.images.new_pictures import pictures_given  # the image readers are slow to import

        return predictions_for(loop, pictures_given(given, source))
    return predictions_for(loop, read_rows(given, loop.setup.dataset.schema, note))


def predict_file(loop: TrainingLoop, path: Path, name: str | None = None, **settings: Any) -> PredictedFile:
    """A row that cannot be read gets its reason in place of a prediction. If none can be, the file is refused."""
    source = loop.setup.dataset.source
    if is_file(path) and holds_save(path):
        raise InputError("this is a saved run, and not rows to predict on")
    if source.is_images:
        from nablab_engine.data.images.new_pictures import pictures_in

        images, names, notes = pictures_in(path, source, name)
        added = prediction_columns(predictions_for(loop, images), source)
        return PredictedFile(csv_text([["picture", *names], *added]), len(images), 0, notes)

    with path.open("rb") as file:
        rows, grid = rows_in_file(content_of(file), loop.setup.dataset.schema, **settings)
    count, faulty = len(grid.lines), list(rows.faults)
    if len(faulty) == count:
        raise InputError(rows.refusal)
    values = rows.values
    values[faulty] = np.nan
    predictions = predictions_for(loop, values)
    predictions[faulty] = np.nan

    separator = grid.settings.get("separator", ",").replace(" ", ",") if len(grid.columns) > 1 else ","
    columns = [[name, *cells.texts()] for name, cells in grid.columns.items()]
    columns += prediction_columns(predictions, source, "." if separator == "," else rows.decimal)
    notes = rows.notes + rows.gaps
    if faulty:
        columns.append(["not predicted because", *(rows.faults.get(row, "") for row in range(count))])
        notes.insert(0, f"No prediction for {rows.refusal}.")
    return PredictedFile(csv_text(columns, separator), count - len(faulty), len(faulty), notes)


@steady_arithmetic()
def predictions_for(loop: TrainingLoop, rows: NDArray[Any]) -> Floats:
    """Predict for rows that are in the form in which a source holds them."""
    if failure := loop.state.divergence:
        raise InputError(
            f"the run diverged at step {failure.step:,}, so it predicts nothing: go back to before that"
        )
    encoder = loop.setup.dataset.encoder
    parts = [rows[chunk] for chunk in chunks(len(rows), prod(encoder.shape))] or [rows]
    predictions = np.concatenate([loop.evaluator.predict(encoder.encode(part)) for part in parts])
    if not np.isfinite(predictions).all():
        row = np.argwhere(~np.isfinite(predictions))[0, 0] + 1
        raise InputError(f"the network's outputs overflow on row {row:,}: check it, or go back to an earlier step")
    return predictions
