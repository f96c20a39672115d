"""Where a run that was worked on goes when the workspace is full. It is kept as a link, which takes no memory."""

from typing import Any

from nablab.workspace.entry import Entry
from nablab_engine import limits

MOST_SHELVED = 100


class Shelf(dict[int, dict[str, Any]]):
    """By number, each run as a memento holds it."""

    def can_take(self, entry: Entry) -> bool:
        """The run must be able to come back, and the memento, which holds the shelf, must fit in one message."""
        can_return = entry.stored or (bool(entry.link) and entry.run.is_replayable)
        characters = len(entry.link) + sum(len(run["link"]) for run in self.values())
        return can_return and len(self) < MOST_SHELVED and characters <= limits.LINK_CHARACTERS

    def put(self, entry: Entry) -> None:
        self[entry.label.id] = entry.identity() | entry.place() | {"linked": False, "seed_of": None}
