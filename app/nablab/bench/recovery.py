"""Bringing a bench back after its worker or its server has died.

A memento is each run's link and step, which the page and the server both hold. That is enough for
a replay. Runs that would take long to replay are also saved in the visitor's locker.
"""

import logging
import time
from typing import Annotated, Any

from pydantic import Field

from nablab.bench.bench import Bench
from nablab.bench.entry import Entry, Label
from nablab_engine import InputError, Run, limits
from nablab_engine.links import read_link
from nablab_engine.saves import load, save

REPLAY_SECONDS = 3.0  # the most work that a crash should cost
SAVING_SHARE = 0.03  # the most of its time that a run spends being saved
Step = Annotated[int, Field(ge=0, le=limits.STEPS)]
log = logging.getLogger("nablab")


class Remembered(Label):
    link: str
    step: Step
    furthest: Step


def memento(bench: Bench) -> dict[str, Any]:
    """The fields of a `restore` command that brings the bench back."""
    runs = [entry.identity() | entry.place() for entry in bench.entries]
    return {"runs": runs, "active": bench.active.label.id, "playing": bench.pace.playing, "speed": bench.pace.speed}


def autosave(bench: Bench) -> None:
    for entry in bench.entries:
        if entry.unsaved_seconds > REPLAY_SECONDS and not entry.goals:
            started, path = time.perf_counter(), bench.locker.run_file(bench.name, entry.label.id)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                save(entry.run, path, rows=False)
                entry.stored = True
            except (OSError, InputError) as error:
                log.warning("A run could not be stored, so a crash would replay it: %s", error)
            entry.unsaved_seconds = min(0.0, REPLAY_SECONDS - (time.perf_counter() - started) / SAVING_SHARE)
            return  # one at a time keeps the slice short


def recall(bench: Bench, remembered: Remembered) -> Entry:
    """The run, on its way to where it was."""
    run = bench.new_run(read_link(remembered.link)[0])
    stored = stored_run(bench, remembered.id, run)
    entry = Entry(Label(**dict(remembered)), stored or run, stored=stored is not None)
    entry.goals = [max(remembered.furthest, entry.run.furthest), remembered.step]
    return entry


def stored_run(bench: Bench, number: int, fresh: Run) -> Run | None:
    """The saved run, brought up to date with any changes made since, if it is one of this recipe."""
    source = fresh.dataset.source
    try:
        run = load(bench.locker.run_file(bench.name, number), source if source.digest else None)
    except InputError:
        return None
    return run.with_changes(fresh.recipe.changes) if run.recipe.start == fresh.recipe.start else None
