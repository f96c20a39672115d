"""What a page can ask of its workspace. A message's type is its command's name in snake case."""

from abc import abstractmethod
from typing import ClassVar

from nablab.workspace.workspace import Workspace
from nablab_engine.schema import Checked


class Command(Checked):
    # Most commands wait until a replay has arrived, so that they act at the step that was meant.
    waits: ClassVar[bool] = True

    @abstractmethod
    def apply(self, workspace: Workspace) -> object:
        """Do it, or raise `InputError` and change nothing. The page gets the result, typed as it is annotated."""
