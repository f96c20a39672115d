"""A visitor is one browser, known by a cookie. This module counts how much of its quota it uses."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from nablab.hosting.config import Quota
from nablab.workspace.channel import Channel
from nablab_engine import InputError
from nablab_engine.training.cost import SCRATCH_BYTES

BURST_SECONDS = 5  # this many seconds' worth of messages may come at once
NUMBERS = itertools.count(1)


class Flood(InputError):
    """A visitor is asking too often."""


class Visitor:
    def __init__(self, key: str, quota: Quota | None) -> None:
        self.key, self.quota = key, quota
        self.number = next(NUMBERS)  # stands for the key, which is a secret, in the log and on the wall
        self.workspaces: dict[Channel, int] = {}  # the bytes that each open workspace takes
        self.jobs = 0
        self.seen_at = time.monotonic()
        self._debt = 0.0  # in messages; it drains at the allowed rate
        self._reserved = 0  # bytes, for the runs of background jobs
        self._freed = asyncio.Event()

    @property
    def tabs(self) -> int:
        return sum(len(channel.owners) for channel in self.workspaces)

    def spend(self, messages: float) -> None:
        """Count some messages, or other work that costs as much."""
        now = time.monotonic()
        passed, self.seen_at = now - self.seen_at, now
        if self.quota:
            rate = self.quota.message_rate
            self._debt = max(0.0, self._debt - passed * rate)
            if self._debt > BURST_SECONDS * rate:
                raise Flood(f"too many messages: this server takes {rate} a second from each visitor")
            self._debt += messages

    def record_memory(self, channel: Channel, size: int) -> None:
        if channel in self.workspaces:  # it may have been closed during its turn
            self.workspaces[channel] = size

    def memory_for(self, channel: Channel) -> int | None:
        """Returns the bytes that the jobs and the other workspaces leave for this one."""
        if not self.quota:
            return None
        others = sum(size for other, size in self.workspaces.items() if other is not channel)
        return self.quota.memory_bytes - others - self._reserved

    def memory_for_jobs(self) -> int:
        """Returns the bytes that the workspaces leave."""
        assert self.quota
        return self.quota.memory_bytes - SCRATCH_BYTES - sum(self.workspaces.values())

    @asynccontextmanager
    async def reserving(self, size: int) -> AsyncIterator[None]:
        """Set memory aside for a job, once other jobs have left enough."""
        while self._reserved and self._reserved + size > self.memory_for_jobs():
            self._freed.clear()
            await self._freed.wait()
        self._reserved += size
        try:
            yield
        finally:
            self._reserved -= size
            self._freed.set()
