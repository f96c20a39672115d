"""Bringing a bench back after its worker or its server has died.

A memento is each run's link and step, which the page and the server both hold. That is enough for
a replay. Runs that would take long to replay, or that have no link, are also saved in the visitor's locker.
"""

import logging
import time
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field

from nablab.bench.bench import Bench
from nablab.bench.entry import Entry, Label
from nablab_engine import InputError, Recipe, Run, limits
from nablab_engine.files import is_file
from nablab_engine.links import read_link
from nablab_engine.saves import load, save, saved_recipe

REPLAY_SECONDS = 3.0  # the most work that a crash should cost
SAVING_SHARE = 0.03  # the most of its time that a run spends being saved
Step = Annotated[int, Field(ge=0, le=limits.STEPS)]
log = logging.getLogger("nablab")


class Remembered(Label):
    link: str
    step: Step
    furthest: Step


def memento(bench: Bench) -> dict[str, Any] | None:
    """The fields of a `restore` command that brings the bench back, if there is anything to bring."""
    if bench.untouched:
        return None
    runs, pace = [entry.identity() | entry.place() for entry in bench.entries], bench.pace
    timing = {"playing": pace.playing, "speed": pace.speed, "until": pace.until}
    return {"runs": runs, "active": bench.active.label.id, **timing}


class Saver:
    """Keeps a bench's files in the locker recent enough."""

    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._recipes: dict[int, Recipe] = {}  # as they were last saved
        self._is_failing = False

    def save_due(self, replay_seconds: float = REPLAY_SECONDS) -> str | None:
        """Returns a warning, once, when saving stops working."""
        warning = None
        for entry in self._bench.entries:
            only_copy = not entry.link and self._recipes.get(entry.label.id) is not entry.run.recipe
            if only_copy or (entry.unsaved_seconds > replay_seconds and not entry.goals):
                warning = self._save(entry) or warning
        return warning

    def _save(self, entry: Entry) -> str | None:
        started, path = time.perf_counter(), self._bench.locker.run_file(self._bench.name, entry.label.id)
        was_failing, self._is_failing = self._is_failing, False
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            save(entry.run, path, rows=False)
            entry.stored = True
        except (OSError, InputError) as error:
            self._is_failing = True
            if not entry.link:  # an older file would come back without the latest changes
                with suppress(OSError):
                    path.unlink()
            if not was_failing:
                log.warning("A run could not be stored: %s", error)
                cost = "it would have to be replayed" if entry.link else "it would be lost"
                return f"the server's disk may be full. Your run goes on, but if the server stopped {cost}"
        finally:
            self._recipes[entry.label.id] = entry.run.recipe
            entry.unsaved_seconds = min(0.0, REPLAY_SECONDS - (time.perf_counter() - started) / SAVING_SHARE)
        return None


def recall(bench: Bench, remembered: Remembered) -> Entry:
    """The run, on its way to where it was."""
    run = bench.new_run(recipe_of(bench, remembered))
    stored = stored_run(bench, remembered.id, run)
    entry = Entry(Label(**dict(remembered)), stored or run, stored=stored is not None)
    entry.goals = [max(remembered.furthest, entry.run.furthest), remembered.step]
    return entry


def recipe_of(bench: Bench, remembered: Remembered) -> Recipe:
    if remembered.link:
        return read_link(remembered.link)[0]
    path = bench.locker.run_file(bench.name, remembered.id)
    if not is_file(path):
        raise InputError(f"{remembered.name} was too large for a link, and this server has no copy of it")
    with path.open("rb") as file:
        return saved_recipe(file)


def stored_run(bench: Bench, number: int, fresh: Run) -> Run | None:
    """The saved run, brought up to date with any changes made since, if it is one of this recipe."""
    source = fresh.dataset.source
    try:
        run = load(bench.locker.run_file(bench.name, number), source if source.digest else None)
    except InputError:
        return None
    return run.with_changes(fresh.recipe.changes) if run.recipe.start == fresh.recipe.start else None
