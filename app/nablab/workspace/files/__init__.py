"""What a page can do with files. An operation's name is its class's name in snake case."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path

from nablab.workspace.procedures import Procedure
from nablab.workspace.storage import Storage
from nablab_engine import limits
from nablab_engine.schema import Checked


@dataclass(frozen=True)
class FileContext:
    storage: Storage
    path: Path = Path()  # a scratch file, which holds the page's upload or will hold its download
    rows_bytes: int | None = None  # the most that a file's rows may take once they are read
    save_bytes: int = limits.SAVE_BYTES


class FileOperation(Checked):
    @abstractmethod
    def procedure(self, context: FileContext) -> Procedure[object]:
        """A download returns the context's path. A long result is returned as bytes, which are ready to send."""
