"""What a page can ask of its workspace. A message's type is its command's name in snake case."""

from abc import abstractmethod
from typing import ClassVar

from nablab.workspace.workspace import Workspace
from nablab_engine.probes.observed import Ability
from nablab_engine.schema import Checked


class Command(Checked):
    needs: ClassVar[Ability | None] = "recipe"  # it is refused if the source on screen lacks this
    # Most commands wait until a replay has arrived, so that they act at the step that was meant.
    waits: ClassVar[bool] = True

    @abstractmethod
    def apply(self, workspace: Workspace) -> object:
        """Do it, or raise `InputError` and change nothing. The page gets the result, typed as it is annotated."""
