"""This command opens the smallest possible network, for the microscope."""

from nablab.workspace.commands import Command
from nablab.workspace.commands.opening import OpenSetUp
from nablab.workspace.workspace import Workspace


class OpenWorkedStep(Command):
    """It opens paused, since its first step is the one to look at."""

    waits = False

    def apply(self, workspace: Workspace) -> None:
        OpenSetUp(lesson="one-step").apply(workspace)
        workspace.pace.playing = False
