"""Suspending long work at the engine's yield points, so that a worker soon looks at its commands again."""

import time
from collections.abc import Callable, Hashable
from contextvars import copy_context
from typing import Any, TypeVar

from greenlet import greenlet  # type: ignore[import-untyped]

from nablab.hosting.workers import Signal
from nablab_engine.yielding import ON_YIELD

Result = TypeVar("Result")
STINT_SECONDS = 0.1  # of processor time; quicker work is never suspended, however busy the machine is


class Unfinished(Signal):
    """The work is suspended, or waits for other work that is. Ask again."""


class Scheduler:
    """Runs one piece of a workspace's work at a time. Each has a key, by which it is asked for again."""

    def __init__(self) -> None:
        self.key: Hashable | None = None  # of the work that is suspended
        self.suspensions = 0
        self._work: greenlet | None = None
        self._is_droppable = False
        self._deadline = 0.0

    @property
    def is_busy(self) -> bool:
        """Whether a run may be half changed, so that nothing else can look at it."""
        return self.key is not None and not self._is_droppable

    def run(self, key: Hashable, function: Callable[[], Result], is_droppable: bool = False) -> Result:
        """Start some work, or go on with it. Droppable work changes no run, and gives way to any other."""
        if key != self.key:
            if self.is_busy:
                raise Unfinished
            self.drop()
            self.key, self._is_droppable, self._work = key, is_droppable, greenlet(function)
            self._work.gr_context = context = copy_context()
            context.run(ON_YIELD.set, self._on_yield)
        assert self._work is not None
        self._deadline = time.thread_time() + STINT_SECONDS
        try:
            result: Any = self._work.switch()
        finally:
            if self._work.dead:
                self.key = self._work = None
        if self._work is not None:
            self.suspensions += 1
            raise Unfinished
        return result

    def drop(self) -> None:
        """Abandon any suspended work, and so free its memory."""
        work, self.key, self._work = self._work, None, None
        if work is not None:
            work.throw()

    def _on_yield(self) -> None:
        if time.thread_time() > self._deadline and self._work is not None and self._work.parent is not None:
            self._work.parent.switch()
