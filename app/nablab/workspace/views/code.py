"""The run as source code."""

from nablab.workspace.views import SettingsView
from nablab_engine import Run


class KerasCode(SettingsView):
    def look(self, run: Run) -> str:
        from nablab_engine.export import keras_code  # most visits never need its templates

        return keras_code(run)
