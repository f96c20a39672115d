"""Saving, loading and exporting runs. The slow parts run in the background, so that training goes on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path
from typing import IO, Annotated

from nablab.workspace.commands.opening import Open
from nablab.workspace.files import FileContext, FileOperation
from nablab.workspace.jobs import take_snapshot
from nablab.workspace.procedures import Place, Procedure, call
from nablab.workspace.storage import MissingUpload, Storage
from nablab.workspace.titles import titles
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine import InputError, Recipe, Run, limits, load, save
from nablab_engine.export import curves_csv, export_model
from nablab_engine.files import explaining
from nablab_engine.recipe.files import DATA_ENDINGS, recipe_in
from nablab_engine.saves import is_save, saved_recipe


class Save(FileOperation):
    def procedure(self, context: FileContext) -> Procedure[Path]:
        if (yield from call(Place.WORKSPACE, save_without_rows, context.path)):
            yield from call(Place.BACKGROUND, add_rows, context.storage, context.path)
        return context.path


class Export(FileOperation):
    rows: bool = False

    def procedure(self, context: FileContext) -> Procedure[Path]:
        snapshot = yield from take_snapshot(history=True)
        yield from call(Place.BACKGROUND, export, snapshot, context.path, self.rows)
        return context.path


class Curves(FileOperation):
    def procedure(self, context: FileContext) -> Procedure[Annotated[bytes, "Blob"]]:
        return call(Place.WORKSPACE, shown_curves)


class Load(FileOperation):
    """Open a saved run or a recipe. The file is checked in a sandbox before the workspace reads it."""

    name: str = ""

    def procedure(self, context: FileContext) -> Procedure[None]:
        path, name = context.path, self.name
        recipe = yield from call(Place.SANDBOX, check_upload, context.storage, path, name, context.save_bytes)
        yield from call(Place.WORKSPACE, put_on_screen, path, name, recipe)


@contextmanager
def written(path: Path) -> Iterator[IO[bytes]]:
    """Open a scratch file. An error message must not give away its path."""
    with explaining("write", "this on the server"), path.open("wb") as file:
        yield file


def save_without_rows(workspace: Workspace, path: Path) -> bool:
    """Returns whether the run is on the visitor's own data."""
    with written(path) as file:
        save(workspace.run, file, rows=False)
    return workspace.run.recipe.data.digest is not None


def add_rows(storage: Storage, path: Path) -> None:
    run = loaded(storage, path)
    with written(path) as file:
        save(run, file)


def export(snapshot: Snapshot, path: Path, rows: bool) -> None:
    with written(path) as file:
        export_model(snapshot.open(), file, rows)


def shown_curves(workspace: Workspace) -> bytes:
    known_as = titles(workspace)
    return curves_csv((known_as[open_run.id], open_run.run) for open_run in workspace.charted)


def loaded(storage: Storage, path: Path, most_bytes: int = limits.SAVE_BYTES) -> Run:
    """Load a run with the stored copy of its rows, or else with the file's. No error message names the path."""
    with path.open("rb") as file:
        data, source = saved_recipe(file).data, None
        with suppress(MissingUpload):
            source = storage.find_source(data)
        return load(file, source, most_bytes)


def check_upload(storage: Storage, path: Path, name: str, most_bytes: int) -> Recipe | None:
    """Returns the recipe in a recipe file. For a saved run it returns None, and moves any rows to the storage."""
    if not (name.lower().endswith(".nablab") or is_save(path)):
        if name.lower().endswith(DATA_ENDINGS):
            raise InputError("this is data, and not a saved run or a recipe: give it to Your own data")
        with path.open("rb") as file:
            recipe = recipe_in(file)
        if not recipe.model_fields_set:
            raise InputError("the file is empty: it holds no saved run and no setting")
        return recipe
    run = loaded(storage, path, most_bytes)
    if run.recipe.data.digest:
        storage.keep_source(run.recipe.data, run.dataset.source)
        with written(path) as file:
            save(run, file, rows=False)
    return None


def put_on_screen(workspace: Workspace, path: Path, name: str, recipe: Recipe | None) -> None:
    """A recipe plays from its start, and a saved run waits at its step."""
    title = Path(name).stem[:60] or None
    if recipe:
        Open(recipe=dict(recipe), name=title).apply(workspace)
    else:
        open_run = workspace.replace(loaded(workspace.storage, path), title, compare=False)
        open_run.unsaved_seconds, workspace.pace.playing = inf, False
    workspace.untouched = False
