"""The data set itself."""

from nablab.workspace.views import View
from nablab_engine import Run
from nablab_engine.data.summary import summarise


class DataSummary(View):
    def look(self, run: Run) -> object:
        return summarise(run.dataset)

    def stamp(self, run: Run) -> object:
        return "the same at every step"
