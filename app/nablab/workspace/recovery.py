"""Restoring a workspace after its worker or its server has died.

A restore point holds each run's link and step, which is enough for a replay. The page and the server both keep it.
A run is also stored as a file if it would take long to replay, has no link, or came from a file.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from nablab.workspace.archive import LONGEST_TITLE
from nablab.workspace.open_run import OpenRun, RunInfo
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


class RestorableRun(RunInfo):
    link: str
    replayable: bool = True
    step: Step
    furthest: Step
    title: str = Field(default="", max_length=LONGEST_TITLE)  # what an archived run is listed as


def restore_point(workspace: Workspace) -> RestorePoint | None:
    """Returns None if the workspace has nothing to restore."""
    if workspace.untouched or not workspace.active.recipe:
        return None
    runs, archived = [open_run.restorable() for open_run in workspace.open_runs], list(workspace.archive.values())
    return {"runs": runs, "shelf": archived, "active": workspace.active.id, **workspace.pace.settings()}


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
        for open_run in () if self._workspace.untouched else self._workspace.open_runs:
            if open_run.recipe and self._is_due(open_run, replay_seconds):
                warning = self._save(open_run) or warning
        return warning

    def restore_lost_rows(self) -> None:
        """Put back the rows of any upload that the store has lost while a run still has them in memory."""
        storage = self._workspace.storage
        for open_run in self._workspace.open_runs:
            data = open_run.run.recipe.data
            if data.digest and not storage.reading(data).exists():
                with suppress(StoreFailure):  # whatever needs the rows will report it
                    storage.keep_source(data, open_run.run.dataset.source)

    def _is_due(self, open_run: OpenRun, replay_seconds: float) -> bool:
        number = open_run.id
        if open_run.stored and self._sizes.setdefault(number, self._size(open_run)) != self._size(open_run):
            open_run.stored = False
            return True
        is_only_copy = not open_run.link or not (open_run.run.is_replayable or open_run.stored)
        if is_only_copy and self._recipes.get(number) is not open_run.run.recipe:
            return True
        return open_run.unsaved_seconds > replay_seconds and not open_run.target_steps

    def _size(self, open_run: OpenRun) -> int:
        try:
            return self._workspace.run_file(open_run.id).stat().st_size
        except OSError:
            return 0

    def _save(self, open_run: OpenRun) -> str | None:
        started, storage, path = time.perf_counter(), self._workspace.storage, self._workspace.run_file(open_run.id)
        was_failing, self._is_failing = self._is_failing, False
        try:
            self.restore_lost_rows()
            save(open_run.run, storage.prepare(path), rows=False)
            open_run.stored, self._sizes[open_run.id] = True, self._size(open_run)
        except InputError as error:
            self._is_failing = True
            if not open_run.link:  # an older file would come back without the latest changes
                discard(path)
                open_run.stored = False
            if not was_failing:
                log.warning("A run could not be stored: %s", error)
                cost = "have to be replayed" if open_run.link else "be lost"
                return (
                    f"the server's disk may be full or read-only. {open_run.info.name} goes on, "
                    f"but if the server stopped it would {cost}"
                )
        finally:
            self._recipes[open_run.id] = open_run.run.recipe
            open_run.unsaved_seconds = min(0.0, REPLAY_SECONDS - (time.perf_counter() - started) / SAVING_SHARE)
        return None


def restore_runs(
    workspace: Workspace, runs: Sequence[RestorableRun]
) -> tuple[dict[int, OpenRun], InputError | None]:
    """Returns the runs that can be restored, and an error that names each run that is lost or may differ."""
    open_runs, problems, kind = {}, [], InputError
    for remembered in runs:
        try:
            open_runs[remembered.id] = open_run = restore_run(workspace, remembered)
        except InputError as error:
            problems.append(f"{remembered.name} could not be brought back: {error}.")
            kind = MissingUpload if isinstance(error, MissingUpload) else kind
            continue
        if not (remembered.replayable or open_run.stored):
            open_run.info.name = f"Replay of {remembered.name}"[:60]
            problems.append(
                f"The server has lost its copy of {remembered.name}. “{open_run.info.name}” is trained again from "
                "the recipe, so its weights and scores may differ. If you have the saved file, load it again."
            )
    return open_runs, kind(" ".join(problems)) if problems else None


def restore_run(workspace: Workspace, remembered: RestorableRun) -> OpenRun:
    """Returns the run, with target steps that replay it to where it was."""
    recipe = recipe_of(workspace, remembered)
    stored = stored_run(workspace, remembered.id, recipe)
    if stored:
        stored.is_replayable = remembered.replayable
    open_run = OpenRun(RunInfo(**dict(remembered)), stored or workspace.new_run(recipe), stored=stored is not None)
    open_run.target_steps = [max(remembered.furthest, open_run.run.furthest), remembered.step]
    return open_run


def recipe_of(workspace: Workspace, remembered: RestorableRun) -> Recipe:
    if remembered.link:
        return read_link(remembered.link)[0]
    path = workspace.run_file(remembered.id)
    if not is_file(path):
        raise InputError("it was too large for a link, and this server has no copy of it")
    with path.open("rb") as file:
        return saved_recipe(file)


def stored_run(workspace: Workspace, number: int, recipe: Recipe) -> Run | None:
    """Returns the stored run with any later changes added, unless the file is missing or holds another run."""
    source = workspace.storage.find_source(recipe.data)
    try:
        run = load(workspace.run_file(number), source)
    except InputError:
        return None
    return run.replace_changes(recipe.changes) if run.recipe.start == recipe.start else None
