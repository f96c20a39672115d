"""Opening whatever describes a run: a recipe file, a saved run or a link."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from nablab_engine.errors import InputError
from nablab_engine.files import is_file
from nablab_engine.links import read_link
from nablab_engine.playground import is_playground_link, read_playground_link
from nablab_engine.recipe import Recipe
from nablab_engine.recipe.files import read_recipe
from nablab_engine.recipe.overrides import overridden
from nablab_engine.saves import is_save, load
from nablab_engine.training.run import Run


def open_run(
    what: str | os.PathLike[str] | Recipe,
    settings: Mapping[str, Any] | None = None,
    note: Callable[[str], object] = lambda text: None,
) -> Run:
    """The run that a file or a link describes, with some dotted keys set. `note` hears what a user should know.

    It reads the files that it is told to, so never give it text from someone else: see `read_any_link`.
    """
    settings = dict(settings or {})
    if isinstance(what, Recipe):
        recipe = what
    elif isinstance(what, str) and is_link(what):
        recipe, _, notes = read_any_link(what)
        for text in notes:
            note(text)
    elif is_save(Path(what)):
        return continued(load(what, settings.pop("data.file", None)), settings)
    else:
        recipe = read_recipe(what)
    return Run(overridden(recipe, settings))


def is_link(text: str) -> bool:
    return ("recipe=" in text or "://" in text or is_playground_link(text)) and not is_file(text)


def read_any_link(link: str) -> tuple[Recipe, int | None, list[str]]:
    """For a nablab or a Playground link: its recipe, its step if it has one, and what a user should know."""
    if is_playground_link(link):
        recipe, notes = read_playground_link(link)
        return recipe, None, notes
    return *read_link(link), []


def continued(run: Run, settings: Mapping[str, Any]) -> Run:
    """A saved run, with settings as a change at its saved step. It goes back only if `steps` says so."""
    change = {key: value for key, value in settings.items() if key != "steps"}
    steps = Recipe.check({"steps": settings.get("steps", max(run.recipe.steps, run.step))}).steps
    if change:
        if steps < run.step:
            raise InputError(f"steps: the change is made at the saved step, {run.step}; got an earlier {steps}")
        to_come = run.recipe.changes[run.state.applied :]
        run.change(change)
        run = run.with_changes([*run.changes_made, *to_come])
    run.recipe = run.recipe.model_copy(update={"steps": steps})
    return run
