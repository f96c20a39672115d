"""Giving dead units new weights."""

from typing import TypedDict

from nablab.workspace.commands import Command
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError


class DeadCounts(TypedDict):
    before: int
    after: int


class Revive(Command):
    """Returns how many units were dead before and after, since weights of 0 revive none."""

    def apply(self, workspace: Workspace) -> DeadCounts:
        def dead() -> int:
            return sum(layer.dead for layer in workspace.run.measure().layers)

        if not (before := dead()):
            raise InputError("no unit is dead at this step")
        workspace.edit(action="revive")
        return {"before": before, "after": dead()}
