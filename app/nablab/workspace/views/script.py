"""The views that only a watched script has."""

from typing import Any, TypedDict

import numpy as np

from nablab.workspace.views import View
from nablab.workspace.views.boundary import SURE, DataPoints, Picture
from nablab.workspace.watched import LoggedValue, ModuleRow, ScriptState, WatchedScript
from nablab_engine.probes.histograms import Histograms, histograms


class ScriptPicture(TypedDict):
    picture: Picture
    points: DataPoints
    classes: int


class ScriptView(View):
    needs = "script"

    def stamp(self, source: Any, /) -> object:
        return source.updates, source.moment


class Script(ScriptView):
    def look(self, source: WatchedScript) -> ScriptState:
        return source.state()


class Modules(ScriptView):
    def look(self, source: WatchedScript) -> list[ModuleRow]:
        return source.modules()


class LoggedValues(ScriptView):
    def look(self, source: WatchedScript) -> list[LoggedValue]:
        return source.values()


class WeightValues(ScriptView):
    def look(self, source: WatchedScript) -> Histograms:
        return histograms(source.weights())


class ScriptPlane(ScriptView):
    def look(self, source: WatchedScript) -> ScriptPicture | None:
        """Return the forms that a run's boundary has, so that the page paints both alike."""
        if not (plane := source.plane()):
            return None
        values, at, y = plane["values"].astype(float), plane["points"][:, :2], plane["points"][:, 2]
        if plane["classes"]:
            leads = np.diff(values, axis=0) if len(values) == 2 else values - values.max(axis=0) * (len(values) > 2)
            values = leads.clip(-SURE, SURE)
        low, high = float(values.min()), float(values.max())
        levels = np.rint((values - low) * (255 / (high - low or 1))).astype(np.uint8)
        points: DataPoints = {
            "axes": (0, 1),
            "ranges": plane["ranges"],
            "targets": np.quantile(y, [0.02, 0.98]).tolist(),
            "train": {"at": at, "y": y},
            "validation": {"at": at[:0], "y": y[:0]},
        }
        picture = Picture(step=plane["step"], side=plane["side"], levels=levels, low=low, high=high)
        return {"picture": picture, "points": points, "classes": plane["classes"]}
