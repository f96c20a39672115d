"""The panels that show whether a network has started well."""

from nablab.workspace.views import View
from nablab_engine import Run
from nablab_engine.probes.histograms import Histograms, histograms
from nablab_engine.probes.observed import Observed, as_run
from nablab_engine.probes.start import Start, activation_gradients, start_of


class FirstLoss(View):
    def stamp(self, source: Observed) -> object:
        return as_run(source).state.applied

    def look(self, run: Run) -> Start:
        return start_of(run)


class ActivationGradients(View):
    def look(self, run: Run) -> Histograms:
        return histograms(activation_gradients(run), logarithmic=True)
