"""The hook by which a host can suspend a workspace's long work. Without a host, all work runs to its end."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Result = TypeVar("Result")


class TryAgain(Exception):
    """The caller should ask again, later or elsewhere. This is neither bad input nor a fault."""


class Unfinished(TryAgain):
    """The work is suspended, or it waits for other work that is suspended."""


class Scheduler:
    """Runs one piece of work at a time. A subclass may suspend it; the caller then asks again with the same key."""

    key: Hashable | None = None  # names the work that is suspended
    is_busy = False  # the suspended work may have half changed a run, so nothing else may read the runs
    suspensions = 0

    def run(self, key: Hashable, function: Callable[[], Result], is_droppable: bool = False) -> Result:
        """Start some work, or continue it. Droppable work changes no run, so other work may replace it."""
        return function()

    def drop(self) -> None:
        """Abandon any suspended work, which frees its memory."""
