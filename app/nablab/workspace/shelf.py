"""When the workspace is full, a run that was worked on goes to the shelf. It is kept as a link, to save memory."""

from typing import Any

from nablab.workspace.entry import Entry
from nablab_engine import limits

MOST_SHELVED = 100


class Shelf(dict[int, dict[str, Any]]):
    """Holds each run by its number, in the form that a restore point uses."""

    def can_take(self, entry: Entry) -> bool:
        """The run must be restorable. The restore point includes the shelf, and it must fit in one message."""
        can_return = entry.stored or (bool(entry.link) and entry.run.is_replayable)
        characters = len(entry.link) + sum(len(run["link"]) for run in self.values())
        return can_return and len(self) < MOST_SHELVED and characters <= limits.LINK_CHARACTERS

    def put(self, entry: Entry) -> None:
        self[entry.label.id] = entry.identity() | entry.place() | {"linked": False, "seed_of": None}
