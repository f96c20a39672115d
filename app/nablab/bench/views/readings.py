"""The numbers on the first screen."""

from nablab.bench.views import View
from nablab_engine import Run
from nablab_engine.probes.measurements import Measurements


class Readings(View):
    def look(self, run: Run) -> Measurements:
        return run.measure()
