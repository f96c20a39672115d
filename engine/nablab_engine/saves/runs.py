"""Saving a run, and loading it again."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from nablab_engine import limits
from nablab_engine.data.loading import GivenData
from nablab_engine.data.source import Source
from nablab_engine.errors import InputError
from nablab_engine.files import File, holds_save, is_file, reading, writing
from nablab_engine.links import portable, read_portable
from nablab_engine.recipe import Recipe
from nablab_engine.saves import curves, states
from nablab_engine.saves.archive import Archive, Damaged, write_archive
from nablab_engine.saves.states import Count, Counters
from nablab_engine.schema import Checked
from nablab_engine.training.checkpoints import MOST
from nablab_engine.training.history import History
from nablab_engine.training.run import Run
from nablab_engine.training.state import State

RECIPE_BYTES = 8 * limits.RECIPE_BYTES  # spelled out, and with all the changes made since it was read
PROGRESS_BYTES = 200_000


class Progress(Checked):
    """How far a run has come."""

    dtype: Literal["float32", "float64"]
    furthest: tuple[Count, Count]  # the latest step that the curves record, and the changes made by then
    states: tuple[Counters, ...] = Field(min_length=1, max_length=MOST + 2)  # the present, then checkpoints


def save(run: Run, file: File, rows: bool = True) -> None:
    """Write a run. The file includes the rows of your own data, unless `rows` is false."""
    members = saved_members(run.recipe, [run.state, *run.kept_states], run.history, run.recorded)
    if rows and run.recipe.data.digest:
        members |= members_of(run.dataset.source)
    with writing(file) as opened:
        write_archive(opened, members)


def saved_members(
    recipe: Recipe, kept: Sequence[State], history: History, furthest: tuple[int, int]
) -> dict[str, object]:
    """Every member of a save but the rows. The present state comes first in `kept`."""
    counters = list(map(states.counters_of, kept))
    progress = Progress.check({"dtype": kept[0].weights.dtype.name, "furthest": furthest, "states": counters})
    members: dict[str, object] = {"recipe.json": portable(recipe), "progress.json": progress.model_dump()}
    return members | states.arrays_of(kept) | curves.arrays_of(history)


def load(
    file: File, data: GivenData | str | os.PathLike[str] | None = None, most_bytes: int = limits.SAVE_BYTES
) -> Run:
    """Read a run, at the step where it was saved. If it was saved without its rows, `data` gives them."""
    with reading(file) as opened:
        archive = Archive(opened, most_bytes)
        recipe, progress = read_recipe(archive), read_progress(archive)
        if isinstance(data, str | os.PathLike):
            recipe, data = recipe.updated({"data.file": os.fspath(data)}), None
        elif data is None and archive.names("data"):
            data = read_source(archive, most_bytes)
        run = Run(recipe, data, progress.dtype)
        if run.recipe.data.digest != recipe.data.digest:
            raise InputError("the run was made on other data")
        states.check_moment(*progress.furthest, run)
        present, *checkpoints = kept = states.read_states(archive, progress.states, run)
        if any(state.moment > progress.furthest for state in kept):
            raise Damaged("it holds a state from after its last step")
        history = curves.read_history(archive, run.history, progress.furthest[0])
        return run.resume(present, history, checkpoints, progress.furthest)


def saved_recipe(file: File) -> Recipe:
    """Only the recipe of a saved run, which is quick to read and says what data it needs."""
    with reading(file) as opened:
        return read_recipe(Archive(opened, limits.SAVE_BYTES))


def is_save(path: Path) -> bool:
    """Whether a file is meant as a saved run, by its name or, if it was renamed, by its first member."""
    return path.suffix.lower() == ".nablab" or (is_file(path) and holds_save(path))


def read_recipe(archive: Archive) -> Recipe:
    return read_portable(archive.json("recipe.json", RECIPE_BYTES), archive.version)


def read_progress(archive: Archive) -> Progress:
    values = archive.json("progress.json", PROGRESS_BYTES)
    try:
        return Progress.check(values)
    except InputError as error:
        raise Damaged(error) from None


def members_of(source: Source) -> dict[str, Any]:
    arrays, description = source.parts()
    return {"data/source.json": description} | {f"data/{name}.npy": array for name, array in arrays.items()}


def read_source(archive: Archive, most_bytes: int) -> Source:
    arrays = {name: archive.array(f"data/{name}.npy", most_bytes) for name in archive.names("data")}
    return Source.from_parts(arrays, archive.json("data/source.json", limits.TABLE_BYTES))
