"""These commands play drills. A run's info says which drill it belongs to."""

from typing import Annotated

from pydantic import Field

from nablab.lessons.drills import SHOWN_STEPS, drill_numbered
from nablab.workspace.commands import Command
from nablab.workspace.commands.comparing import Select
from nablab.workspace.commands.teaching import open_exercise, remove_unanswered
from nablab.workspace.open_run import Exercise, OpenRun
from nablab.workspace.workspace import Workspace

DrillNumber = Annotated[int, Field(ge=1, le=10**6)]


def runs_of_drill(workspace: Workspace, number: int) -> list[OpenRun]:
    exercises = ((open_run, open_run.info.exercise) for open_run in workspace.open_runs)
    return [open_run for open_run, its in exercises if its and not its.lesson and its.number == number]


class OpenDrill(Command):
    """Play a drill's broken run. An answered drill goes on from the learner's latest repair, if that is here."""

    waits = False
    number: DrillNumber
    answered: bool = False

    def apply(self, workspace: Workspace) -> None:
        if self.answered and (runs := runs_of_drill(workspace, self.number)):
            for open_run in workspace.open_runs:
                open_run.info.shown = False
            Select(run=runs[-1].id).apply(workspace)
            workspace.pace.playing = False
            remove_unanswered(workspace)
        else:
            run = workspace.new_run(drill_numbered(self.number).broken)
            open_exercise(workspace, run, f"Drill {self.number}", Exercise(number=self.number))
            workspace.pace.playing, workspace.pace.until = True, SHOWN_STEPS
        if self.answered:
            RevealDrill(number=self.number).apply(workspace)


class RevealDrill(Command):
    """Name the fault on each of a drill's runs. Until then the page is not told it."""

    waits = False
    number: DrillNumber

    def apply(self, workspace: Workspace) -> None:
        for open_run in runs_of_drill(workspace, self.number):
            open_run.info.exercise = Exercise(number=self.number, fault=drill_numbered(self.number).kind)
