"""These commands steer a watched script."""

from abc import abstractmethod
from typing import cast

from pydantic import Field

from nablab.workspace.commands import Command
from nablab.workspace.watched import WatchedScript
from nablab.workspace.workspace import Workspace


class ScriptCommand(Command):
    needs = "script"

    @abstractmethod
    def order(self) -> tuple[str, float | None]: ...

    def apply(self, workspace: Workspace) -> None:
        cast(WatchedScript, workspace.observed).order(*self.order())


class PauseScript(ScriptCommand):
    paused: bool

    def order(self) -> tuple[str, bool]:
        return "pause", self.paused


class StepScript(ScriptCommand):
    def order(self) -> tuple[str, None]:
        return "step", None


class ScaleRate(ScriptCommand):
    """Multiply the script's own rate, so that its schedule keeps its shape."""

    factor: float = Field(ge=1e-12, le=1e12)

    def order(self) -> tuple[str, float]:
        return "rate", self.factor


class GoBack(ScriptCommand):
    """Put back a copy of the weights and the optimiser's state, and pause."""

    step: int

    def order(self) -> tuple[str, int]:
        return "go_back", self.step


class TryCures(ScriptCommand):
    def order(self) -> tuple[str, None]:
        return "try", None
