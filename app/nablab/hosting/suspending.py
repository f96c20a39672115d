"""A worker suspends long work at the engine's yield points, so that it soon looks at its commands again."""

import time
from collections.abc import Callable, Hashable
from contextvars import copy_context
from typing import Any, TypeVar

from greenlet import greenlet  # type: ignore[import-untyped]

from nablab.workspace.scheduling import Scheduler, Unfinished
from nablab_engine.yielding import ON_YIELD

Result = TypeVar("Result")
QUANTUM_SECONDS = 0.1  # of processor time; quicker work is never suspended, however busy the machine is


class SuspendingScheduler(Scheduler):
    def __init__(self) -> None:
        self._work: greenlet | None = None
        self._deadline = 0.0

    def run(self, key: Hashable, function: Callable[[], Result], is_droppable: bool = False) -> Result:
        if key != self.key:
            if self.is_busy:
                raise Unfinished
            self.drop()
            self.key, self.is_busy, self._work = key, not is_droppable, greenlet(function)
            self._work.gr_context = context = copy_context()
            context.run(ON_YIELD.set, self._on_yield)
        assert self._work is not None
        self._deadline = time.thread_time() + QUANTUM_SECONDS
        try:
            result: Any = self._work.switch()
        finally:
            if self._work.dead:
                self.key, self.is_busy, self._work = None, False, None
        if self._work is not None:
            self.suspensions += 1
            raise Unfinished
        return result

    def drop(self) -> None:
        work, self.key, self.is_busy, self._work = self._work, None, False, None
        if work is not None:
            work.throw()

    def _on_yield(self) -> None:
        if time.thread_time() > self._deadline and self._work is not None and self._work.parent is not None:
            self._work.parent.switch()
