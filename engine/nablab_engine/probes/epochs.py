"""This module converts between steps and epochs. An epoch's length changes with the batch size and the data."""

from math import ceil
from typing import TypedDict

from nablab_engine import limits
from nablab_engine.training.run import Run
from nablab_engine.yielding import yield_point


class EpochMarks(TypedDict):
    """Steps, and how many epochs were done by each. The count rises evenly between them."""

    steps: list[int]
    epochs: list[float]


def epoch_marks(run: Run, changes: int) -> EpochMarks:
    """Follow the batches through a run's first changes, without training. The settings then stay as they are."""
    marks, setup = [(0, 0.0)], run.first_setup
    step = epoch = cursor = 0  # the cursor counts the examples that this epoch has used
    for number, settings in enumerate(run.settings_log[: changes + 1]):
        yield_point()
        if settings.data != setup.settings.data:
            setup = setup.with_same_layers(settings)
        rows, size = len(setup.dataset.train), settings.train.batch_size
        if cursor >= rows:  # the data has shrunk, which ends the epoch
            epoch, cursor = epoch + 1, 0
            marks.append((step, epoch))
        left, per_epoch = ceil((rows - cursor) / size), ceil(rows / size)
        taken = run.recipe.changes[number].step - step if number < changes else limits.STEPS
        if taken < left:
            done = marks[-1][1]
            marks.append((step + taken, done + (epoch + 1 - done) * taken / left))
            cursor += taken * size
        else:
            marks.append((step + left, epoch + 1))
            whole, batches = divmod(taken - left, per_epoch)
            epoch, cursor = epoch + 1 + whole, batches * size
            marks.append((step + taken, epoch + batches / per_epoch))
        step += taken
    return {"steps": [step for step, _ in marks], "epochs": [epochs for _, epochs in marks]}


def end_of_epoch(run: Run, epoch: int) -> int:
    """Return the step that finishes so many epochs.

    It is exact for a finished epoch. For a later one, it stands only until the run's next change.
    """
    state, setup = run.state, run.setup
    if state.epoch < epoch:
        rows, size = len(setup.dataset.train), setup.batch_size
        return state.step + ceil((rows - state.cursor) / size) + (epoch - state.epoch - 1) * ceil(rows / size)
    if (state.epoch, state.cursor) == (epoch, 0):
        return state.step
    marks = epoch_marks(run, state.applied)
    after = next(at for at, done in enumerate(marks["epochs"]) if at and done >= epoch)
    (first, last), (low, high) = marks["steps"][after - 1 : after + 1], marks["epochs"][after - 1 : after + 1]
    return round(first + (last - first) * (epoch - low) / (high - low))
