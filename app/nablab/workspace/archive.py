"""When the workspace is full, a run that was worked on is archived. It is kept as a link, to save memory."""

from typing import Any

from nablab.workspace.differences import title_alone
from nablab.workspace.open_run import OpenRun
from nablab_engine import limits

MOST_ARCHIVED = 100
LONGEST_TITLE = 100  # letters


class Archive(dict[int, dict[str, Any]]):
    """Holds each run by its number, in the form that a restore point uses."""

    def can_take(self, open_run: OpenRun) -> bool:
        """The run must be restorable. The restore point includes the archive, and it must fit in one message."""
        can_return = open_run.stored or (bool(open_run.link) and open_run.run.is_replayable)
        characters = len(open_run.link) + sum(len(run["link"]) for run in self.values())
        return can_return and len(self) < MOST_ARCHIVED and characters <= limits.LINK_CHARACTERS

    def put(self, open_run: OpenRun) -> None:
        title = title_alone(open_run)[:LONGEST_TITLE]
        self[open_run.id] = open_run.restorable() | {"linked": False, "seed_of": None, "title": title}
