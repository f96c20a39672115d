"""The numbers on the first screen."""

from nablab.workspace.views import View
from nablab_engine.probes.observed import Observed
from nablab_engine.training.measurements import Measurements


class Readings(View):
    needs = None

    def look(self, source: Observed) -> Measurements:
        return source.measure()

    def rest(self, seconds: float) -> float:
        return max(20 * seconds, 0.025)  # the charts move in every other frame
