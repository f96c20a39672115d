"""These commands put another run on screen."""

import shutil
from contextlib import suppress
from typing import Any

from pydantic import Field

from nablab.lessons.library import lesson_named
from nablab.workspace.archive import MOST_ARCHIVED
from nablab.workspace.commands import Command
from nablab.workspace.open_run import Name, RunId
from nablab.workspace.pace import Speed
from nablab.workspace.recovery import RestorableRun, Step, restore_runs
from nablab.workspace.stopping import Stop
from nablab.workspace.workspace import MOST_RUNS, Workspace


class Open(Command):
    """Open a recipe. With a step it is replayed to there, and without one it plays from the start."""

    waits = False
    recipe: dict[str, Any]
    name: Name | None = None
    step: Step | None = None
    compare: bool = False

    def apply(self, workspace: Workspace) -> int:
        open_run = workspace.replace(workspace.new_run(self.recipe), self.name, self.compare)
        open_run.target_steps = [self.step or 0]
        workspace.pace.playing = self.step is None
        return open_run.id


class OpenSetUp(Command):
    """Open a lesson's broken network, without the lesson."""

    waits = False
    lesson: str

    def apply(self, workspace: Workspace) -> None:
        lesson = lesson_named(self.lesson)
        Open(recipe=dict(lesson.broken), name=lesson.about[:60] or None).apply(workspace)


class OpenWorkedStep(Command):
    """Open the smallest possible network. It is paused, since its first step is the one to look at."""

    waits = False

    def apply(self, workspace: Workspace) -> None:
        OpenSetUp(lesson="one-step").apply(workspace)
        workspace.pace.playing = False


class Restore(Command):
    """Bring back the runs in a restore point, unless this workspace still has them."""

    waits = False
    runs: list[RestorableRun] = Field(max_length=MOST_RUNS)
    # These are the archived runs. The key keeps this name because open tabs have stored it.
    shelf: list[RestorableRun] = Field(default=[], max_length=MOST_ARCHIVED + MOST_RUNS)
    origin: str | None = Field(default=None, pattern="^[0-9a-f]{32}$")  # the workspace that made the restore point
    active: RunId
    playing: bool
    speed: Speed
    until: Step | None = None
    stop: Stop | None = None

    def apply(self, workspace: Workspace) -> None:
        if not workspace.untouched:
            return
        self._copy_files(workspace)
        workspace.archive.update({remembered.id: dict(remembered) for remembered in self.shelf})
        open_runs, problem = restore_runs(workspace, self.runs)
        if open_runs:
            workspace.open_runs = list(open_runs.values())
            workspace.active = open_runs.get(self.active, workspace.open_runs[-1])
            pace = workspace.pace
            pace.playing, pace.speed, pace.until, pace.stop = self.playing, self.speed, self.until, self.stop
        if problem:
            raise problem

    def _copy_files(self, workspace: Workspace) -> None:
        """A duplicated tab gets copies of the original's stored runs. Most runs have no file."""
        if self.origin and self.origin != workspace.name:
            for run in (*self.runs, *self.shelf):
                with suppress(OSError):
                    shutil.copyfile(workspace.storage.run_file(self.origin, run.id), workspace.run_file(run.id))
