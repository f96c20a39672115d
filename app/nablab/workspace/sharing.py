"""A workspace shares three things with a room: views for followers, a run to fork, and a sketch for the wall."""

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nablab.workspace.frames import Views, view_of
from nablab.workspace.open_run import Exercise
from nablab.workspace.views.boundary import SmallPicture, Thumbnail
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine import InputError, Run
from nablab_engine.arrays import Floats
from nablab_engine.probes.observed import Observed
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import Score
from nablab_engine.training.state import Status

FOLLOWER_REST = 4  # a view that only followers want rests this many times as long as it took
SKETCH_POINTS = 60
PRIVATE = "the teacher has not shared the data of this run"


def upload_of(run: Observed) -> str | None:
    """Returns the digest of the uploaded file that a run uses, if it uses one."""
    return run.recipe.data.digest if isinstance(run, Run) else None


def is_withheld(upload: str | None, shared: str | None) -> bool:
    """The room may see the one upload that the teacher has shared, and no other."""
    return upload not in (None, shared)


def viewed_uploads(workspace: Workspace, keys: Collection[str]) -> dict[str, str]:
    """Returns the upload that each view shows, for the views that show one."""
    found = {}
    if any(upload_of(open_run.observed) for open_run in workspace.open_runs):
        for key in keys:
            with suppress(InputError):
                if upload := upload_of(view_of(key).subject(workspace)):
                    found[key] = upload
    return found


class FollowerViews(Views):
    """These are the views that followers want and the owner does not. Together they get a fifth of the time."""

    keys: Collection[str] = ()
    _due = 0.0

    def rest(self) -> float:
        return max(0.0, self._due - time.perf_counter())

    def draw(self, workspace: Workspace, keys: Collection[str], hurry: bool) -> None:
        started, self.keys = time.perf_counter(), keys
        super().draw(workspace, keys, hurry)
        self._due = time.perf_counter() + FOLLOWER_REST * (time.perf_counter() - started)


@dataclass(frozen=True)
class SharedRun:
    snapshot: Snapshot
    replay_seconds: float
    drill: Exercise | None  # a fork of a drill is still that drill, so its fault stays hidden


def share_run(workspace: Workspace, shared_upload: str | None) -> SharedRun:
    if is_withheld(upload_of(workspace.run), shared_upload):
        raise InputError(PRIVATE)
    exercise = workspace.active.info.exercise
    drill = exercise if exercise and not exercise.lesson else None
    return SharedRun(workspace.snapshot(history=True), workspace.active.replay_seconds, drill)


def fork_shared_run(workspace: Workspace, shared: SharedRun) -> None:
    """Put a copy of another workspace's run on screen."""
    snapshot, data = shared.snapshot, shared.snapshot.recipe.data
    if source := snapshot.storage.find_source(data):
        workspace.storage.keep_source(data, source)
    run = workspace.new_run(snapshot.recipe).resume(snapshot.state, snapshot.history)
    open_run = workspace.replace(run, "Fork of the teacher's run", compare=False)
    open_run.unsaved_seconds, open_run.info.exercise = shared.replay_seconds, shared.drill
    workspace.pace.playing = workspace.untouched = False


class Sketch(SmallPicture):
    """A small boundary and a loss curve. It holds no row of the data."""

    step: int
    status: Status
    losses: Floats
    validation: Score


@steady_arithmetic()
def sketch(run: Run) -> Sketch:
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
