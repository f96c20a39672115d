"""The numbers on the first screen."""

from nablab.workspace.views import View
from nablab_engine import Run
from nablab_engine.training.measurements import Measurements


class Readings(View):
    def look(self, run: Run) -> Measurements:
        return run.measure()

    def rest(self, seconds: float) -> float:
        return max(20 * seconds, 0.1)  # they go to charts and text, which could not keep up with more
