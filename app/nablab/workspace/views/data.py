"""The data set itself."""

from nablab.workspace.views import SettingsView
from nablab_engine import Run
from nablab_engine.data import boxes, summary


class DataSummary(SettingsView):
    def look(self, run: Run) -> summary.DataSummary:
        return summary.summarise(run.dataset)


class BoxPlots(SettingsView):
    column: str | None = None  # None gives every column of numbers
    by: str | None = None
    standardised: bool = True  # this is only for every column at once

    def look(self, run: Run) -> boxes.BoxPlots:
        return boxes.box_plots(run.dataset.source, self.column, self.by, self.standardised)
