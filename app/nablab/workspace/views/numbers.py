"""Most views are thinned or rounded for drawing. These give the numbers themselves, for a panel's CSV file."""

from typing import TypedDict

import numpy as np

from nablab.workspace.views import View
from nablab.workspace.views.boundary import Boundary
from nablab_engine import Run
from nablab_engine.arrays import Floats
from nablab_engine.probes.boundary import plane_of
from nablab_engine.probes.images import feature_maps, first_filters
from nablab_engine.probes.neurons import stuck_at
from nablab_engine.probes.observed import Observed
from nablab_engine.training.cost import affordable_side


class GridValues(TypedDict):
    side: int
    values: Floats  # by (point, output); the points run row by row from the top left


class BoundaryValues(Boundary):
    """The predictions on the boundary's grid, or one neuron's outputs."""

    def look(self, run: Run) -> GridValues:  # type: ignore[override]
        side = min(self.side, affordable_side(run.setup.architecture))
        grid = plane_of(run.dataset, self.axes).grid(side)
        values = self._values(run, grid).T if self.neuron else run.evaluator.predict(grid)
        return {"side": side, "values": values.reshape(len(grid), -1).astype(float)}


class StuckSpells(View):
    """Each row has a layer's position, a unit, and the first and last measured steps of a spell of being stuck."""

    needs = None

    def look(self, source: Observed) -> list[tuple[int, int, int, int]]:
        if "stuck_units" not in source.history:
            return []
        steps = np.unique(source.history["stuck_units"].steps)
        units = [(at, unit + 1) for at, layer in enumerate(source.layers[:-1]) for unit in range(layer.units)]
        edges = np.diff(stuck_at(source, steps).T, prepend=False, append=False)
        which, when = np.nonzero(edges)  # each spell gives two in a row: its start, and the step after its end
        spells = zip(which[::2].tolist(), steps[when[::2]].tolist(), steps[when[1::2] - 1].tolist(), strict=True)
        return [(*units[unit], first, last) for unit, first, last in spells]


class FilterValues(View):
    def look(self, run: Run) -> Floats:
        return first_filters(run)


class FeatureMapValues(View):
    position: int = 0  # in the validation split

    def look(self, run: Run) -> list[Floats]:
        return feature_maps(run, self.position)
