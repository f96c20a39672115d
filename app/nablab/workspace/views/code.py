"""The run as source code."""

from nablab.workspace.views import View
from nablab_engine import Run


class KerasCode(View):
    def look(self, run: Run) -> str:
        from nablab_engine.export import keras_code  # most visits never need its templates

        return keras_code(run)

    def stamp(self, run: Run) -> object:
        return "the same at every step"
