"""Work that is too long for a turn, such as a sweep. A job reports its progress, and can be cancelled."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from nablab.workspace.procedures import Place, Procedure, call
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine.schema import Checked

Report = Callable[[Any], None]  # tells the page of progress; a newer report replaces one that is not yet sent


class Job(Checked):
    """The page sends its fields. Its name is its class's name in snake case."""

    @abstractmethod
    def procedure(self, report: Report) -> Procedure[object]:
        """The result goes to the page."""


def take_snapshot(history: bool = False) -> Procedure[Snapshot]:
    return call(Place.WORKSPACE, Workspace.snapshot, history)
