"""A worker's time is shared by visitor, so a visitor gains nothing by asking more often."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass

# This is the key of the visitor whom the present request or socket serves. Every task that it starts inherits it.
VISITOR: ContextVar[str] = ContextVar("visitor", default="")
HEAD_START_SECONDS = 0.1  # a visitor who waits to see a change gets this much
RECENT_SECONDS = 1.0


@dataclass(eq=False)
class Waiter:
    visitor: str
    is_urgent: Callable[[], bool]
    granted: asyncio.Future[None]


class FairQueue:
    """This is start-time fair queueing: the next turn goes to whoever has used the least time."""

    def __init__(self, places: int = 1, places_each: int = 1) -> None:
        self._places, self._places_each = places, places_each
        self._waiting: list[Waiter] = []
        self._holding: Counter[str] = Counter()
        self._used: dict[str, float] = {}
        self._virtual_time = 0.0  # the least time that a waiter had used; a newcomer starts from it
        self._seen: dict[str, float] = {}  # when each visitor last asked, oldest first

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting or self._holding)

    @property
    def recent_visitors(self) -> int:
        return len(self._seen)

    @asynccontextmanager
    async def take(self, is_urgent: Callable[[], bool] = lambda: False) -> AsyncIterator[None]:
        waiter = Waiter(VISITOR.get(), is_urgent, asyncio.get_running_loop().create_future())
        self._note(waiter.visitor)
        self._waiting.append(waiter)
        self._grant()
        try:
            await asyncio.shield(waiter.granted)
            yield
        finally:
            if waiter.granted.done():
                self._holding -= Counter([waiter.visitor])
                self._grant()
            else:
                self._waiting.remove(waiter)

    def charge(self, seconds: float) -> None:
        """Count time against the present visitor."""
        self._used[VISITOR.get()] = self._start_time(VISITOR.get()) + seconds

    def _grant(self) -> None:
        while self._holding.total() < self._places:
            eligible = [waiter for waiter in self._waiting if self._holding[waiter.visitor] < self._places_each]
            if not eligible:
                return
            chosen = min(eligible, key=self._rank)
            self._virtual_time = min(self._start_time(waiter.visitor) for waiter in eligible)
            self._waiting.remove(chosen)
            self._holding[chosen.visitor] += 1
            chosen.granted.set_result(None)

    def _rank(self, waiter: Waiter) -> tuple[int, float]:
        head_start = HEAD_START_SECONDS * waiter.is_urgent()
        return self._holding[waiter.visitor], self._start_time(waiter.visitor) - head_start

    def _start_time(self, visitor: str) -> float:
        return max(self._used.get(visitor, 0.0), self._virtual_time)

    def _note(self, visitor: str) -> None:
        now = time.monotonic()
        self._seen.pop(visitor, None)
        self._seen[visitor] = now
        if now - next(iter(self._seen.values())) > RECENT_SECONDS:
            self._seen = {other: at for other, at in self._seen.items() if now - at <= RECENT_SECONDS}
            self._used = {other: used for other, used in self._used.items() if used > self._virtual_time}
