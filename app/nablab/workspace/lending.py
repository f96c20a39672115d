"""What the rest of a room may have of a workspace: views for followers, a copy to fork, and a sketch."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from nablab.workspace.entry import Exercise
from nablab.workspace.frames import Views, view_of
from nablab.workspace.views.boundary import Thumbnail
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine import InputError, Run
from nablab_engine.training.arithmetic import steady_arithmetic

GUEST_REST = 4  # views that only followers ask for rest this many times as long as they took
SKETCH_POINTS = 60
PRIVATE = "the teacher has not shared the data of this run"


def upload_of(run: Run) -> str | None:
    """The digest of the owner's file that a run is on, if it is on one."""
    return run.recipe.data.digest


def is_withheld(upload: str | None, shared: str | None) -> bool:
    """The room may see the one upload that the teacher has shared, and no other."""
    return upload not in (None, shared)


def viewed_uploads(workspace: Workspace, keys: Collection[str]) -> dict[str, str]:
    """The upload behind each view that looks at one."""
    found = {}
    if any(upload_of(entry.run) for entry in workspace.entries):
        for key in keys:
            with suppress(InputError):
                if upload := upload_of(view_of(key).subject(workspace)):
                    found[key] = upload
    return found


class GuestViews:
    """The views that followers want and the owner does not. Together they get a fifth of the time."""

    def __init__(self) -> None:
        self._views, self._due = Views(), 0.0
        self.keys: Collection[str] = ()

    def rest(self) -> float:
        return max(0.0, self._due - time.perf_counter())

    def refresh(self, workspace: Workspace, keys: Collection[str], hurry: bool) -> dict[str, bytes]:
        started = time.perf_counter()
        self.keys, parts = keys, self._views.refresh(workspace, keys, hurry)
        self._due = time.perf_counter() + GUEST_REST * (time.perf_counter() - started)
        return parts


@dataclass(frozen=True)
class Loan:
    snapshot: Snapshot
    replay_seconds: float
    drill: Exercise | None  # a fork of a drill is that drill, and so keeps its secret


def lend(workspace: Workspace, shared_upload: str | None) -> Loan:
    if is_withheld(upload_of(workspace.run), shared_upload):
        raise InputError(PRIVATE)
    entry, exercise = workspace.active, workspace.active.label.exercise
    drill = exercise if exercise and not exercise.lesson else None
    return Loan(workspace.snapshot(history=True), inf if entry.stored else entry.unsaved_seconds, drill)


def borrow(workspace: Workspace, loan: Loan) -> None:
    """Go on from another workspace's run, in a copy of one's own."""
    snapshot, data = loan.snapshot, loan.snapshot.recipe.data
    if data.digest:
        workspace.storage.keep_source(data, snapshot.storage.find_source(data))
    run = workspace.new_run(snapshot.recipe).resume(snapshot.state, snapshot.history)
    entry = workspace.replace(run, "Fork of the teacher's run", compare=False)
    entry.unsaved_seconds, entry.label.exercise = loan.replay_seconds, loan.drill
    workspace.pace.playing = workspace.untouched = False


@steady_arithmetic()
def sketch(run: Run) -> dict[str, Any]:
    """A small boundary and loss curve. It holds no row of the data."""
    curve, score = run.history["validation_loss"], run.measure().validation
    past = max(np.count_nonzero(curve.steps <= run.step), 1)
    wanted = np.linspace(0, run.step, SKETCH_POINTS)
    return {
        **Thumbnail().look(run),
        "step": run.step,
        "status": run.status,
        "losses": np.interp(wanted, curve.steps[:past], curve.values[:past]).astype(np.float32),
        "validation": score,
    }
