"""A network's predictions for rows, pictures or sequences that it has never seen."""

from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nablab_engine.arrays import Floats, chunks
from nablab_engine.data.sequences.tasks import check_size
from nablab_engine.data.sequences.text import NEW_LINE, normalised, read_text
from nablab_engine.data.source import PADDING, Source
from nablab_engine.data.tables.grid import content_of
from nablab_engine.data.tables.new_rows import Note, read_rows, rows_in_file
from nablab_engine.data.tables.writing import csv_text, prediction_columns
from nablab_engine.errors import InputError
from nablab_engine.files import holds_save, is_file
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import wrong_mode_in_words
from nablab_engine.training.loop import TrainingLoop

# The data settings that say how a new file was saved. The others were fixed in training.
OF_A_NEW_FILE = ("encoding", "separator", "sheet", "header", "decimal", "day_first")
VISIBLE = {"\n": "new line", "\t": "tab", " ": "space"}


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
    if fault := wrong_mode_in_words(loop.setup):
        note(fault)
    if source.is_images:
        from nablab_engine.data.images.new_pictures import pictures_given  # the image readers are slow to import

        return predictions_for(loop, pictures_given(given, source))
    if source.is_sequences:
        x = loop.setup.dataset.sequence_encoder.read(given)
        if remark := unlike_training(x, source):
            note(remark)
        return predictions_for(loop, x)
    return predictions_for(loop, read_rows(given, loop.setup.dataset.schema, note))


def predict_file(loop: TrainingLoop, path: Path, name: str | None = None, **settings: Any) -> PredictedFile:
    """A row that cannot be read gets its reason in place of a prediction. If none can be, the file is refused."""
    predicted, fault = predict_any_file(loop, path, name, **settings), wrong_mode_in_words(loop.setup)
    return predicted._replace(notes=[fault, *predicted.notes]) if fault else predicted


def predict_any_file(loop: TrainingLoop, path: Path, name: str | None, **settings: Any) -> PredictedFile:
    source = loop.setup.dataset.source
    if is_file(path) and holds_save(path):
        raise InputError("this is a saved run, and not rows to predict on")
    if source.is_images:
        from nablab_engine.data.images.new_pictures import pictures_in

        images, names, notes = pictures_in(path, source, name)
        added = prediction_columns(predictions_for(loop, images), source)
        return PredictedFile(csv_text([["picture", *names], *added]), len(images), 0, notes)
    if source.is_sequences:
        return predict_lines(loop, path, settings.get("encoding"))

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


def predict_lines(loop: TrainingLoop, path: Path, encoding: str | None) -> PredictedFile:
    """Each line of the file is a sequence."""
    source, encoder = loop.setup.dataset.source, loop.setup.dataset.sequence_encoder
    lines = [line for line in normalised(read_text(path, encoding)[0]).split(NEW_LINE) if line.strip()]
    if not lines:
        raise InputError("the file has no sequence in it; write one on each line")
    check_size(len(lines), encoder.shape[0], "give fewer lines")
    rows, faults = {}, {}
    for number, line in enumerate(lines):
        try:
            (rows[number],) = encoder.encode_texts([line.strip() if encoder.by_lines or source.generated else line])
        except InputError as error:
            faults[number] = str(error)
    if not rows:
        raise InputError(f"no line can be read: {faults[0]}")
    x = np.array(list(rows.values()))
    chances = predictions_for(loop, x)
    if source.sequences == "each":
        added = [
            [f"predicted {source.target}", *map(encoder.text_of, np.where(x == PADDING, x, chances.argmax(2)))]
        ]
    else:
        added = prediction_columns(chances, replace(source, classes=[VISIBLE.get(s, s) for s in source.classes]))
    columns = [["sequence", *lines]]
    for name, *cells in added:
        by_line = dict(zip(rows, cells, strict=True))
        columns.append([name, *(by_line.get(number, "") for number in range(len(lines)))])
    notes = list(filter(None, [unlike_training(x, source)]))
    if faults:
        columns.append(["not predicted because", *(faults.get(number, "") for number in range(len(lines)))])
        notes.insert(0, f"No prediction for {len(faults):,} of the lines; in the first, {faults[min(faults)]}.")
    return PredictedFile(csv_text(columns), len(rows), len(faults), notes)


def unlike_training(x: Floats, source: Source) -> str | None:
    """A prediction of the next symbol needs no more of the sequence, but any other may need its usual length."""
    if source.sequences == "next" or PADDING not in x or PADDING in source.inputs:
        return None
    return f"The network was trained only on sequences of {x.shape[1]} symbols, so it may fail on the shorter ones."


def predict_encoded(loop: TrainingLoop, x: Floats) -> Floats:
    """Where each position predicts the next symbol, the prediction that is wanted is the last one."""
    kind = loop.setup.dataset.source.sequences
    if kind == "each":
        return loop.evaluator.by_position(x)
    if kind == "next":
        return loop.evaluator.by_position(x)[np.arange(len(x)), np.count_nonzero(x != PADDING, axis=1) - 1]
    return loop.evaluator.predict(x)


@steady_arithmetic()
def predictions_for(loop: TrainingLoop, rows: NDArray[Any]) -> Floats:
    """Predict for rows that are in the form in which a source holds them."""
    if failure := loop.state.divergence:
        raise InputError(
            f"the run diverged at step {failure.step:,}, so it predicts nothing: go back to before that"
        )
    encoder = loop.setup.dataset.encoder
    values = max(prod(encoder.shape), loop.setup.architecture.positions * loop.setup.dataset.outputs)
    parts = [rows[chunk] for chunk in chunks(len(rows), values)] or [rows]
    predictions = np.concatenate([predict_encoded(loop, encoder.encode(part)) for part in parts])
    is_bad = ~np.isfinite(predictions)
    if predictions.ndim == 3:
        is_bad[rows == PADDING] = False
    if is_bad.any():
        row = np.argwhere(is_bad)[0, 0] + 1
        raise InputError(f"the network's outputs overflow on row {row:,}: check it, or go back to an earlier step")
    return predictions
