"""This command gives dead units new weights."""

from typing import TypedDict

from nablab.workspace.commands import Command
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError


class DeadCounts(TypedDict):
    before: int
    after: int


class Revive(Command):
    """The result counts the dead units before and after, because new weights of 0 would revive none."""

    def apply(self, workspace: Workspace) -> DeadCounts:
        def dead() -> int:
            return sum(layer.dead for layer in workspace.run.measure().layers)

        if not (before := dead()):
            raise InputError("no unit is dead at this step")
        workspace.edit(action="revive")
        return {"before": before, "after": dead()}
