"""The data set itself."""

from nablab.workspace.views import SettingsView
from nablab_engine import Run
from nablab_engine.data import summary


class DataSummary(SettingsView):
    def look(self, run: Run) -> summary.DataSummary:
        return summary.summarise(run.dataset)
