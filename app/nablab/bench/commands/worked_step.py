"""The smallest network there is, for the microscope."""

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab.bench.commands.opening import OpenSetUp


class OpenWorkedStep(Command):
    """It opens paused, since its first step is the one to look at."""

    waits = False

    def apply(self, bench: Bench) -> None:
        OpenSetUp(lesson="one-step").apply(bench)
        bench.pace.playing = False
