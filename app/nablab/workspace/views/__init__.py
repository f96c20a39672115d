"""What a page can look at. A view is computed only while some page is looking, and never alters a run."""

from abc import abstractmethod
from typing import Any, ClassVar

from nablab.workspace.open_run import RunId
from nablab.workspace.workspace import Workspace
from nablab_engine.probes.observed import Ability, Observed, require
from nablab_engine.schema import Checked

FREE_SECONDS = 0.004  # a view that is this quick is computed for every frame
REST = 2  # a slower one rests this many times as long as it took


class View(Checked):
    """The page chooses a view's fields. The view's name is the name of its class, in snake case."""

    needs: ClassVar[Ability | None] = "recipe"  # None if any source can give it
    run: RunId | None = None  # the default is the run on screen

    @abstractmethod
    def look(self, source: Any, /) -> object:
        """Compute the data from a `Run`, or from any `Observed` if the view needs no recipe.

        The page's type for the data is generated from the return annotation.

        A slow view returns an iterator, which is advanced for a moment in each turn. It yields None to pause, and
        data whenever it has some. The run trains on meanwhile, so it must copy what it needs before it yields.
        """

    def stamp(self, source: Observed, /) -> object:
        """The view is computed again only when this value, or the run's settings, have changed."""
        return source.moment, source.status

    def rest(self, seconds: float) -> float:
        """Return how long to wait, while the run trains, after a look that took this long."""
        return REST * seconds if seconds > FREE_SECONDS else 0.0

    def subject(self, workspace: Workspace) -> Observed:
        source = workspace.observed if self.run is None else workspace.find(self.run).observed
        require(source, self.needs)
        return source


class SettingsView(View):
    """A view that is the same at every step, and changes only with the settings."""

    def stamp(self, source: Observed, /) -> None:
        return None
