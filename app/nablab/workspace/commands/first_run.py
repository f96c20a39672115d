"""This command goes back to the run that the page opens with."""

from nablab.workspace.commands import Command
from nablab.workspace.commands.opening import Open
from nablab.workspace.first_run import FIRST_RUN
from nablab.workspace.workspace import Workspace


class OpenFirstRun(Command):
    waits = False

    def apply(self, workspace: Workspace) -> None:
        Open(recipe=FIRST_RUN).apply(workspace)
