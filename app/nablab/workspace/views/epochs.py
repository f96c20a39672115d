"""A chart that counts in epochs needs to know where they fall."""

from nablab.workspace.views import View
from nablab_engine import Run
from nablab_engine.probes.epochs import EpochMarks, epoch_marks
from nablab_engine.probes.observed import Observed, as_run


class Epochs(View):
    def stamp(self, source: Observed) -> object:
        run = as_run(source)
        return run.recipe.changes[: run.recorded[1]]

    def look(self, run: Run) -> EpochMarks:
        return epoch_marks(run, run.recorded[1])
