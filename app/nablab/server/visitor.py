"""One browser, known by a cookie, and how much of its quota it is using."""

import itertools
import time
from typing import TYPE_CHECKING

from nablab.config import Quota
from nablab_engine import InputError

if TYPE_CHECKING:
    from nablab.server.session import Session

BURST_SECONDS = 5  # this many seconds' worth of messages may come at once
NUMBERS = itertools.count(1)


class Flood(InputError):
    """A visitor is asking too often."""


class Visitor:
    def __init__(self, key: str, quota: Quota | None) -> None:
        self.key, self.quota = key, quota
        self.number = next(NUMBERS)  # stands for the key, which is a secret, in the log and on the wall
        self.sessions: set[Session] = set()
        self.jobs = 0
        self.seen_at = time.monotonic()
        self._debt = 0.0  # in messages; it drains at the allowed rate

    @property
    def tabs(self) -> int:
        return sum(len(session.owners) for session in self.sessions)

    def spend(self, messages: float) -> None:
        """Count some messages, or other work that is worth as many."""
        now = time.monotonic()
        passed, self.seen_at = now - self.seen_at, now
        if self.quota:
            rate = self.quota.message_rate
            self._debt = max(0.0, self._debt - passed * rate)
            if self._debt > BURST_SECONDS * rate:
                raise Flood(f"too many messages: this server takes {rate} a second from each visitor")
            self._debt += messages

    def memory_for(self, session: "Session") -> int | None:
        """The bytes that the other tabs leave to this one."""
        if not self.quota:
            return None
        return self.quota.memory_bytes - sum(other.memory for other in self.sessions if other is not session)
