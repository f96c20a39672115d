"""Sharing a worker's time by visitor, so that asking more often gets nobody more."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass

# Whom the present request or socket is for. Every task that it starts inherits this.
ASKER: ContextVar[str] = ContextVar("asker", default="")
HEAD_START_SECONDS = 0.1  # for someone who waits to see a change
CROWD_SECONDS = 1.0


@dataclass(eq=False)
class Claim:
    asker: str
    is_urgent: Callable[[], bool]
    granted: asyncio.Future[None]


class Turns:
    """Start-time fair queueing: the next turn goes to whoever has used the least time."""

    def __init__(self, places: int = 1, places_each: int = 1) -> None:
        self._places, self._places_each = places, places_each
        self._waiting: list[Claim] = []
        self._holding: Counter[str] = Counter()
        self._used: dict[str, float] = {}
        self._level = 0.0  # what the last one served had used; a newcomer starts here, with nothing saved up
        self._seen: dict[str, float] = {}  # the longest ago comes first

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting or self._holding)

    @property
    def crowd(self) -> int:
        """How many visitors have asked lately."""
        return len(self._seen)

    @asynccontextmanager
    async def take(self, is_urgent: Callable[[], bool] = lambda: False) -> AsyncIterator[None]:
        claim = Claim(ASKER.get(), is_urgent, asyncio.get_running_loop().create_future())
        self._note(claim.asker)
        self._waiting.append(claim)
        self._grant()
        try:
            await asyncio.shield(claim.granted)
            yield
        finally:
            if claim.granted.done():
                self._holding -= Counter([claim.asker])
                self._grant()
            else:
                self._waiting.remove(claim)

    def charge(self, seconds: float) -> None:
        """Count time against the present asker."""
        self._used[ASKER.get()] = self._standing(ASKER.get()) + seconds

    def _grant(self) -> None:
        while self._holding.total() < self._places:
            eligible = [claim for claim in self._waiting if self._holding[claim.asker] < self._places_each]
            if not eligible:
                return
            chosen = min(eligible, key=self._rank)
            self._level = min(self._standing(claim.asker) for claim in eligible)
            self._waiting.remove(chosen)
            self._holding[chosen.asker] += 1
            chosen.granted.set_result(None)

    def _rank(self, claim: Claim) -> tuple[int, float]:
        return self._holding[claim.asker], self._standing(claim.asker) - HEAD_START_SECONDS * claim.is_urgent()

    def _standing(self, asker: str) -> float:
        return max(self._used.get(asker, 0.0), self._level)

    def _note(self, asker: str) -> None:
        now = time.monotonic()
        self._seen.pop(asker, None)
        self._seen[asker] = now
        if now - next(iter(self._seen.values())) > CROWD_SECONDS:
            self._seen = {other: at for other, at in self._seen.items() if now - at <= CROWD_SECONDS}
            self._used = {other: used for other, used in self._used.items() if used > self._level}
