"""Playing, pausing and moving in time."""

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab.bench.pace import Speed
from nablab.bench.recovery import Step


class Play(Command):
    waits = False
    until: Step | None = None

    def apply(self, bench: Bench) -> None:
        bench.pace.playing, bench.pace.until = True, self.until
        bench.pace.rest()


class Pause(Command):
    waits = False

    def apply(self, bench: Bench) -> None:
        bench.pace.playing = False


class SetSpeed(Command):
    waits = False
    speed: Speed

    def apply(self, bench: Bench) -> None:
        bench.pace.speed = self.speed
        bench.pace.rest()


class StepOnce(Command):
    back: bool = False

    def apply(self, bench: Bench) -> None:
        bench.pace.playing = False
        bench.active.goals = [max(0, bench.run.step + (-1 if self.back else 1))]


class Seek(Command):
    waits = False
    step: Step

    def apply(self, bench: Bench) -> None:
        bench.pace.playing = False
        bench.active.goals = [self.step]


class Arrive(Command):
    """Does nothing, but is answered only when the run has reached the step that it was sent to."""

    def apply(self, bench: Bench) -> int:
        return bench.run.step


class CancelReplay(Command):
    """Leave every run where it has got to."""

    waits = False

    def apply(self, bench: Bench) -> None:
        for entry in bench.lagging():
            entry.label.linked = False
        for entry in bench.entries:
            entry.goals = []
        bench.pace.playing = False
