"""Work that is too long for a turn, such as a sweep. A job reports its progress, and can be cancelled."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from nablab.workspace.procedures import Place, Procedure, call
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine.schema import Checked

Progress = TypeVar("Progress")
# It tells the page of progress. A newer report replaces one that is not yet sent.
Report: TypeAlias = Callable[[Progress], None]


class Job(Checked):
    """The page sends its fields. Its name is its class's name in snake case."""

    @abstractmethod
    def procedure(self, report: Report[Any]) -> Procedure[object]:
        """The result goes to the page. The page's types for it and for the progress follow these annotations."""


def take_snapshot(history: bool = False) -> Procedure[Snapshot]:
    return call(Place.WORKSPACE, snapshot_of, history)


def snapshot_of(workspace: Workspace, history: bool) -> Snapshot:
    """A subclass of `Workspace` may have its own way to take one."""
    return workspace.snapshot(history)
