"""What a page can look at. A view is computed only while some page is looking, and never alters a run."""

from abc import abstractmethod

from nablab.workspace.entry import RunId
from nablab.workspace.workspace import Workspace
from nablab_engine import Run
from nablab_engine.schema import Checked

FREE_SECONDS = 0.004  # a view that is this quick is computed for every frame
REST = 2  # a slower one rests this many times as long as it took


class View(Checked):
    """Its fields are what the page may choose. Its name is the class's, in snake case."""

    run: RunId | None = None  # the default is the run on screen

    @abstractmethod
    def look(self, run: Run) -> object:
        """Compute the data. The page's type for it is generated from the return annotation."""

    def stamp(self, run: Run) -> object:
        """The view is computed again only when this value, or the run's settings, have changed."""
        return run.state.moment, run.status

    def rest(self, seconds: float) -> float:
        """Return how long to wait, while the run trains, after a look that took this long."""
        return REST * seconds if seconds > FREE_SECONDS else 0.0

    def subject(self, workspace: Workspace) -> Run:
        return workspace.run if self.run is None else workspace.find(self.run).run
