"""The loss surface: a slice through the run's path, its sharpness, and surfaces with two parameters."""

from collections.abc import Iterator
from typing import Annotated, Literal, TypedDict

from pydantic import Field

from nablab.workspace.views import SettingsView, View
from nablab_engine import Run
from nablab_engine.arrays import Floats
from nablab_engine.probes.observed import Observed
from nablab_engine.probes.sharpness import SharpnessCurve, sharpness_over_time
from nablab_engine.probes.slices import LossSlice, loss_on_slice
from nablab_engine.probes.two_parameters import BETA, BOTTOM, RACERS, SURFACES, Descent, best_rate, descend
from nablab_engine.schema import OneOf

SurfaceName = Literal["bowl", "valley", "slanted", "saddle", "plateau"]
Parameter = Annotated[float, Field(ge=-100, le=100)]
Rate = Annotated[float, Field(ge=0, le=1e6)]


class Contours(TypedDict):
    reach: float  # both parameters run from −reach to reach
    losses: Floats
    start: tuple[float, float]
    best: tuple[float, float]
    bottom: float


class PathSlice(View):
    def look(self, run: Run) -> Iterator[LossSlice | None]:
        return loss_on_slice(run)


class Sharpness(View):
    def look(self, run: Run) -> Iterator[SharpnessCurve | None]:
        return sharpness_over_time(run)

    def stamp(self, source: Observed, /) -> object:
        return source.moment, source.furthest

    def rest(self, seconds: float) -> float:
        return max(super().rest(seconds), 0.25)  # a chart of a slow curve needs no more


class SurfaceContours(SettingsView):
    """Like the paths across it, a surface does not depend on the run on screen."""

    surface: SurfaceName = "valley"

    def look(self, run: Run) -> Contours:
        surface = SURFACES[self.surface]
        losses = surface.grid().astype("float32")
        return {
            "reach": surface.reach,
            "losses": losses,
            "start": surface.start,
            "best": surface.best,
            "bottom": BOTTOM,
        }


class Descents(SettingsView):
    surface: SurfaceName = "valley"
    start: tuple[Parameter, Parameter] | None = None  # the default is the surface's own
    rates: dict[Annotated[str, OneOf(RACERS)], Rate | None] = Field(default={"sgd": None})  # None is the best
    beta: float = Field(default=BETA, ge=0, lt=1)

    def look(self, run: Run) -> list[Descent]:
        surface, beta = SURFACES[self.surface], self.beta
        rates = {
            name: best_rate(surface, name, beta) if rate is None else rate for name, rate in self.rates.items()
        }
        return [descend(surface, self.start or surface.start, name, rate, beta) for name, rate in rates.items()]
