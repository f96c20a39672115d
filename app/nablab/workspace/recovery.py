"""Restoring a workspace after its worker or its server has died.

A restore point holds each run's link and step, which is enough for a replay. The page and the server both keep it.
A run is also stored as a file if it would take long to replay, has no link, or came from a file.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from nablab.workspace.entry import Entry, Label
from nablab.workspace.storage import MissingUpload, StoreFailure, discard
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Recipe, Run, limits
from nablab_engine.files import is_file
from nablab_engine.links import read_link
from nablab_engine.saves import load, save, saved_recipe

REPLAY_SECONDS = 3.0  # the most work that a crash should cost
SAVING_SHARE = 0.03  # the most of its time that a run spends being saved
Step = Annotated[int, Field(ge=0, le=limits.STEPS)]
RestorePoint = dict[str, Any]  # the fields of a `restore` command
log = logging.getLogger("nablab")


class Remembered(Label):
    link: str
    replayable: bool = True
    step: Step
    furthest: Step


def restore_point(workspace: Workspace) -> RestorePoint | None:
    """Returns None if the workspace has nothing to restore."""
    if workspace.untouched or not workspace.active.recipe:
        return None
    runs, pace = [entry.identity() | entry.place() for entry in workspace.entries], workspace.pace
    timing = {"playing": pace.playing, "speed": pace.speed, "until": pace.until}
    return {"runs": runs, "shelf": list(workspace.shelf.values()), "active": workspace.active.label.id, **timing}


class Saver:
    """Keeps a workspace's stored runs up to date, and writes again any file that is lost or cut short."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._recipes: dict[int, Recipe] = {}  # as they were last saved
        self._sizes: dict[int, int] = {}  # of the files, as they were written or read
        self._is_failing = False

    def save_due(self, replay_seconds: float = REPLAY_SECONDS) -> str | None:
        """Returns a warning, once, when saving stops working."""
        warning = None
        # An untouched workspace may yet be restored from the files that have its runs' numbers.
        for entry in () if self._workspace.untouched else self._workspace.entries:
            if entry.recipe and self._is_due(entry, replay_seconds):
                warning = self._save(entry) or warning
        return warning

    def restore_lost_rows(self) -> None:
        """Put back the rows of any upload that the store has lost while a run still has them in memory."""
        storage = self._workspace.storage
        for entry in self._workspace.entries:
            data = entry.run.recipe.data
            if data.digest and not storage.reading(data).exists():
                with suppress(StoreFailure):  # whatever needs the rows will report it
                    storage.keep_source(data, entry.run.dataset.source)

    def _is_due(self, entry: Entry, replay_seconds: float) -> bool:
        number = entry.label.id
        if entry.stored and self._sizes.setdefault(number, self._size(entry)) != self._size(entry):
            entry.stored = False
            return True
        is_only_copy = not entry.link or not (entry.run.is_replayable or entry.stored)
        if is_only_copy and self._recipes.get(number) is not entry.run.recipe:
            return True
        return entry.unsaved_seconds > replay_seconds and not entry.goals

    def _path(self, entry: Entry) -> Path:
        return self._workspace.storage.run_file(self._workspace.name, entry.label.id)

    def _size(self, entry: Entry) -> int:
        try:
            return self._path(entry).stat().st_size
        except OSError:
            return 0

    def _save(self, entry: Entry) -> str | None:
        started, storage, path = time.perf_counter(), self._workspace.storage, self._path(entry)
        was_failing, self._is_failing = self._is_failing, False
        try:
            self.restore_lost_rows()
            save(entry.run, storage.prepare(path), rows=False)
            entry.stored, self._sizes[entry.label.id] = True, self._size(entry)
        except InputError as error:
            self._is_failing = True
            if not entry.link:  # an older file would come back without the latest changes
                discard(path)
                entry.stored = False
            if not was_failing:
                log.warning("A run could not be stored: %s", error)
                cost = "have to be replayed" if entry.link else "be lost"
                return (
                    f"the server's disk may be full or read-only. {entry.label.name} goes on, "
                    f"but if the server stopped it would {cost}"
                )
        finally:
            self._recipes[entry.label.id] = entry.run.recipe
            entry.unsaved_seconds = min(0.0, REPLAY_SECONDS - (time.perf_counter() - started) / SAVING_SHARE)
        return None


def recall_all(workspace: Workspace, runs: Sequence[Remembered]) -> tuple[dict[int, Entry], InputError | None]:
    """Returns the runs that can be restored, and an error that names each run that is lost or may differ."""
    entries, problems, kind = {}, [], InputError
    for remembered in runs:
        try:
            entries[remembered.id] = entry = recall(workspace, remembered)
        except InputError as error:
            problems.append(f"{remembered.name} could not be brought back: {error}.")
            kind = MissingUpload if isinstance(error, MissingUpload) else kind
            continue
        if not (remembered.replayable or entry.stored):
            entry.label.name = f"Replay of {remembered.name}"[:60]
            problems.append(
                f"The server has lost its copy of {remembered.name}. “{entry.label.name}” is trained again from "
                "the recipe, so its weights and scores may differ. If you have the saved file, load it again."
            )
    return entries, kind(" ".join(problems)) if problems else None


def recall(workspace: Workspace, remembered: Remembered) -> Entry:
    """Returns the run, with goals that replay it to where it was."""
    recipe = recipe_of(workspace, remembered)
    stored = stored_run(workspace, remembered.id, recipe)
    if stored:
        stored.is_replayable = remembered.replayable
    entry = Entry(Label(**dict(remembered)), stored or workspace.new_run(recipe), stored=stored is not None)
    entry.goals = [max(remembered.furthest, entry.run.furthest), remembered.step]
    return entry


def recipe_of(workspace: Workspace, remembered: Remembered) -> Recipe:
    if remembered.link:
        return read_link(remembered.link)[0]
    path = workspace.storage.run_file(workspace.name, remembered.id)
    if not is_file(path):
        raise InputError("it was too large for a link, and this server has no copy of it")
    with path.open("rb") as file:
        return saved_recipe(file)


def stored_run(workspace: Workspace, number: int, recipe: Recipe) -> Run | None:
    """Returns the stored run with any later changes added, unless the file is missing or holds another run."""
    source = workspace.storage.find_source(recipe.data) if recipe.data.digest else None
    try:
        run = load(workspace.storage.run_file(workspace.name, number), source)
    except InputError:
        return None
    return run.replace_changes(recipe.changes) if run.recipe.start == recipe.start else None
