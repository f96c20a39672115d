"""These commands play a run, pause it, and move it to another step."""

from nablab.workspace.commands import Command
from nablab.workspace.pace import Speed
from nablab.workspace.recovery import Step
from nablab.workspace.stopping import Stop
from nablab.workspace.workspace import Workspace
from nablab_engine.probes.observed import require


class Play(Command):
    needs = "steer"
    waits = False
    until: Step | None = None

    def apply(self, workspace: Workspace) -> None:
        workspace.pace.playing, workspace.pace.until = True, self.until
        workspace.pace.rest()


class Pause(Command):
    needs = "steer"
    waits = False

    def apply(self, workspace: Workspace) -> None:
        workspace.pace.playing = False


class SetSpeed(Command):
    needs = "steer"
    waits = False
    speed: Speed

    def apply(self, workspace: Workspace) -> None:
        workspace.pace.speed = self.speed
        workspace.pace.rest()


class StopAt(Command):
    """Set the stop, or with none remove it. Each run on the charts that is past it goes back to it."""

    stop: Stop | None

    def apply(self, workspace: Workspace) -> None:
        workspace.pace.stop = self.stop
        for open_run in workspace.charted:
            if self.stop and self.stop.is_reached(open_run.run):
                open_run.target_steps = [self.stop.next_target(open_run.run)]
                workspace.pace.playing &= open_run is not workspace.active


class StepOnce(Command):
    needs = "steer"
    back: bool = False

    def apply(self, workspace: Workspace) -> None:
        require(workspace.observed, "seek" if self.back else None)
        workspace.pace.playing = False
        workspace.active.target_steps = [max(0, workspace.observed.step + (-1 if self.back else 1))]


class Seek(Command):
    needs = "seek"
    waits = False
    step: Step

    def apply(self, workspace: Workspace) -> None:
        workspace.pace.playing = False
        workspace.active.target_steps = [self.step]


class Arrive(Command):
    """This does nothing, but it is answered only when the run has reached the step that it was sent to."""

    needs = None

    def apply(self, workspace: Workspace) -> int:
        return workspace.observed.step


class CancelReplay(Command):
    """Leave every run where it has got to."""

    needs = "steer"
    waits = False

    def apply(self, workspace: Workspace) -> None:
        for open_run in workspace.lagging():
            open_run.info.linked = False
        for open_run in workspace.open_runs:
            open_run.target_steps = []
        workspace.pace.playing = False
