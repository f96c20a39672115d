"""Cells, pages and background jobs take turns in the kernel, so that no two of them touch a run at once."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from IPython import get_ipython

from nablab_engine.yielding import ON_YIELD

JOB_SECONDS = 0.03
SETTLING_SECONDS = 1


class FairLock:
    """Threads get it in the order that they asked. A busy thread could keep Python's own lock for good."""

    def __init__(self) -> None:
        self._queue: deque[int] = deque()
        self._changed = threading.Condition()

    @property
    def is_mine(self) -> bool:
        with self._changed:
            return bool(self._queue) and self._queue[0] == threading.get_ident()

    def acquire(self) -> None:
        with self._changed:
            self._queue.append(threading.get_ident())
            self._changed.wait_for(lambda: self.is_mine)

    def release(self) -> None:
        with self._changed:
            self._queue.remove(threading.get_ident())
            self._changed.notify_all()

    @contextmanager
    def held(self) -> Iterator[None]:
        try:
            self.acquire()
            yield
        finally:
            self.release()


class Kernel:
    """A cell holds the lock from its start to its end. Its listeners hear of both."""

    def __init__(self, shell: Any) -> None:
        self.lock, self._shell, self._request = FairLock(), shell, None
        self.listeners: set[Callable[[], None]] = set()
        self.is_running_cell = False
        self.busy_at = 0.0
        self._depth = 0  # a cell may run another, as %%capture does
        shell.events.register("pre_run_cell", self._on_start)
        shell.events.register("post_run_cell", self._on_end)
        # The first page is shown by a cell that has started already, unless a widget's callback shows it.
        if shell.get_parent().get("msg_type") == "execute_request":
            self._on_start()

    @property
    def is_idle(self) -> bool:
        """Whether no cell is running, and none is likely to be on its way."""
        return not self.is_running_cell and time.monotonic() > self.busy_at + SETTLING_SECONDS

    def _on_start(self, _: object = None) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        # Each request counts from 1, so a cell whose end was never announced cannot keep the lock for good.
        before, self._request = self._request, self._shell.get_parent().get("msg_id")
        self._depth = self._depth + 1 if before == self._request else 1
        if not self.is_running_cell:
            self._announce(True)
            self.lock.acquire()

    def _on_end(self, _: object = None) -> None:
        if self._depth and threading.current_thread() is threading.main_thread():
            self._depth -= 1
            if not self._depth:
                self.lock.release()
                self._announce(False)

    def _announce(self, is_running: bool) -> None:
        self.is_running_cell, self.busy_at = is_running, time.monotonic()
        for listener in list(self.listeners):
            listener()


@cache
def kernel() -> Kernel:
    return Kernel(get_ipython())


class Background(Executor):
    """It makes a job's long calls in one thread, which gives the lock up at the engine's yield points."""

    # With more threads, the engine's limit on BLAS threads would be lifted in the wrong order.
    _pool = ThreadPoolExecutor(1, "nablab jobs")

    def __init__(self, lock: FairLock) -> None:
        self._lock = lock

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        future: Future[Any] = Future()  # it is never marked as running, so it can be cancelled at any time
        self._pool.submit(self._call, future, function, arguments)
        return future

    def _call(self, future: Future[Any], function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        due = 0.0

        def give_way() -> None:
            nonlocal due
            if time.monotonic() > due:
                self._lock.release()
                self._lock.acquire()
                due = time.monotonic() + JOB_SECONDS
            if future.cancelled() or not threading.main_thread().is_alive():
                raise CancelledError

        ON_YIELD.set(give_way)
        with self._lock.held():
            try:
                give_way()
                future.set_result(function(*arguments))
            except Exception as error:
                if not future.cancelled():
                    future.set_exception(error)
