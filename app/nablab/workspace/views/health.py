"""The panels that unfold under the Health tab's first three charts."""

from typing import TypedDict

import numpy as np
from pydantic import Field

from nablab.workspace.views import SettingsView, View
from nablab_engine import Run
from nablab_engine.arrays import Floats, Integers
from nablab_engine.nn.activations import applied
from nablab_engine.probes.histograms import Histograms, flat_share, histograms
from nablab_engine.probes.neurons import stuck_at
from nablab_engine.probes.observed import Observed
from nablab_engine.probes.signals import predicted_spreads, spreads, watch

CURVE_POINTS = 161
CURVE_REACH = 4  # every activation's bend lies within this of 0
LIFE_COLUMNS, LIFE_ROWS = 240, 256


class ActivationSummary(TypedDict):
    spreads: Floats
    activations: Histograms


class SlopeCurves(TypedDict):
    sums: Histograms
    z: Floats
    value: Floats
    slope: Floats
    flat: list[float | None]  # None for a hidden layer that has no activation of its own


class StuckHistory(TypedDict):
    last: int  # the step of the last column
    percent: Integers


class Activations(View):
    needs = None

    def look(self, source: Observed) -> ActivationSummary:
        signals = watch(source)
        return {"spreads": spreads(signals), "activations": histograms([layer.activations for layer in signals])}


class PredictedSpreads(SettingsView):
    def look(self, run: Run) -> Floats | None:
        return predicted_spreads(run, watch(run))


class GradientSizes(View):
    needs = None

    def look(self, source: Observed) -> Histograms:
        return histograms(source.gradients(), logarithmic=True)


class Slopes(View):
    """One hidden layer's activation over the sums that it gets, and how much of each layer is on a flat part."""

    layer: int = Field(default=1, ge=1)

    def look(self, run: Run) -> SlopeCurves | None:
        activations = [stage.activation for stage in run.evaluator.training_pass().stages[:-1]]
        if not any(activations):
            return None
        chosen = activations[min(self.layer, len(activations)) - 1] or next(filter(None, activations))
        sums = histograms([chosen.x.without_padding(chosen.z)])
        near = np.linspace(-CURVE_REACH, CURVE_REACH, CURVE_POINTS)
        curve = applied(type(chosen), np.union1d(near, [sums.low, sums.high])[None])
        return {
            "sums": sums,
            "z": curve.z[0],
            "value": curve.a[0],
            "slope": curve.slope(np.empty_like(curve.z))[0],
            "flat": [flat_share(activation) if activation else None for activation in activations],
        }


class Lives(View):
    """When each unit was stuck. In a large network, a row holds the share of a few neighbouring units."""

    needs = None

    def stamp(self, source: Observed) -> object:
        curve = source.history.get("stuck_units")
        return curve and (curve.edition, len(curve))

    def look(self, source: Observed) -> StuckHistory | None:
        if "stuck_units" not in source.history:
            return None
        last, hidden = int(source.history["stuck_units"].steps[-1]), [layer.units for layer in source.layers[:-1]]
        steps = np.linspace(0, last, min(last + 1, LIFE_COLUMNS)).round().astype(int)
        layers = np.split(stuck_at(source, steps).T, np.cumsum(hidden)[:-1])
        per_layer, rows = min(LIFE_ROWS // len(hidden), max(hidden)), []
        for units in layers:
            # Every layer is as tall as any other, so a narrow one repeats its units.
            starts = np.arange(per_layer) * len(units) // per_layer
            sizes = np.maximum(np.diff(starts, append=len(units)), 1)
            rows.append(np.add.reduceat(units, starts, dtype=np.uint32) * 100 // sizes[:, None])
        return {"last": last, "percent": np.concatenate(rows).astype(np.uint8)}
