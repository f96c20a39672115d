"""The data set itself."""

from nablab.workspace.views import SettingsView
from nablab_engine import Run
from nablab_engine.data.summary import summarise


class DataSummary(SettingsView):
    def look(self, run: Run) -> object:
        return summarise(run.dataset)
