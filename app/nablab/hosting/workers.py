"""Worker processes do all the computing, so that the event loop stays free."""

import asyncio
import logging
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from enum import IntEnum
from functools import partial
from itertools import islice
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

import psutil

from nablab.hosting import part_files
from nablab.hosting.fair_queue import FairQueue
from nablab.hosting.memory import OUT_OF_MEMORY, QUOTA, check_quota
from nablab.workspace.procedures import Calls
from nablab.workspace.scheduling import TryAgain
from nablab_engine import InputError
from nablab_engine.training.cost import admitting

Result = TypeVar("Result")
Caller = Callable[..., Awaitable[Any]]  # takes a function and its arguments
Hook = Callable[[], None] | None
CORES = min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, 8)
BACKGROUND_NICENESS = 10
HUNG_SECONDS = 60  # a call to a worker for light workspaces times out after this
log = logging.getLogger("nablab")


class WorkerLost(InputError):
    """A worker died during a call."""


class Tier(IntEnum):
    """Workspaces share a worker only with others of about their own weight."""

    LIGHT = 0
    HEAVY = 1
    HEAVIEST = 2


class Worker:
    """Runs calls in one process, one at a time. If the process dies, the next call starts another."""

    def __init__(self, tier: Tier = Tier.LIGHT, timeout: float | None = None, on_start: Hook = None) -> None:
        self.tier, self._timeout, self._on_start = tier, timeout, on_start
        self._thread = ThreadPoolExecutor(1)
        self._running: tuple[BaseProcess, Connection] | None = None
        self.is_closed = False
        self.queue = FairQueue()
        self.workspaces: Counter[str] = Counter()  # how many workspaces each visitor has here
        self.used_at: float | None = None

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run a module-level function there. Its arguments and result are pickled."""
        async with self.queue.take():
            return await self.call_now(function, *arguments)

    async def call_now(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """The caller must already hold a place in the queue."""
        self.used_at = time.monotonic()
        exchange = self._thread.submit(self._exchange, function, arguments, QUOTA.get())
        result, seconds = await asyncio.wrap_future(exchange)
        self.queue.charge(seconds)
        if isinstance(result, Exception):
            raise result
        return result

    def start(self) -> Connection:
        if not self._running:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            arguments = theirs, self.tier, part_files.LOADED, self._on_start
            process = context.Process(target=serve_calls, args=arguments, daemon=True)
            with interrupts_blocked():
                process.start()
            theirs.close()
            self._running = process, ours
        return self._running[1]

    def prepare(self, warm_up: Callable[[], None]) -> None:
        """Start the process and warm it up, so that its first caller does not wait."""
        self._thread.submit(self._exchange, warm_up, (), None)

    def retire(self) -> None:
        """End the process, which gives its memory back."""
        self.used_at = None
        self._thread.submit(self._end_process)

    def close(self) -> None:
        """Stop whatever it is doing, at once and for good."""
        if self.is_closed:
            return
        self.is_closed = True
        if running := self._running:
            running[0].kill()
        self.retire()
        self._thread.shutdown(wait=False)

    def _end_process(self) -> None:
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].join()
            running[1].close()

    def _exchange(self, function: Callable[..., Any], arguments: tuple[Any, ...], quota: int | None) -> Any:
        try:
            pipe = self.start()
            if self.is_closed:  # it was closed while it was starting
                raise EOFError
            # A `send` that fails leaves a view of its buffer in the traceback, and freeing that logs an error.
            pipe.send_bytes(pickle.dumps((function, arguments, quota)))
            if self._timeout and not pipe.poll(self._timeout):
                raise TimeoutError
            return pipe.recv()
        except (EOFError, OSError) as cause:
            if not self.is_closed:
                log.warning("A worker was lost (%s); another will take its place", type(cause).__name__)
            self._end_process()
            raise WorkerLost("the process that was working on this stopped; try again") from None


@contextmanager
def interrupts_blocked() -> Iterator[None]:
    """A process that starts in this context ignores Ctrl-C, even during its imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def serve_calls(pipe: Connection, tier: Tier, parts: list[part_files.PartFile], on_start: Hook) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the server stops us itself
    if tier is not Tier.LIGHT:
        if sys.platform == "win32":
            psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
        else:
            os.nice(BACKGROUND_NICENESS)
    threading.Thread(target=die_with_parent, daemon=True).start()
    for file in parts:
        part_files.execute(file)
    if on_start:
        on_start()
    with suppress(EOFError, OSError):  # the server has gone
        while True:
            pipe.send(attempt(*pipe.recv()))


def attempt(function: Callable[..., Any], arguments: tuple[Any, ...], quota: int | None) -> tuple[Any, float]:
    """Returns the result or the error, and the processor time. So nobody pays for a start-up or a busy machine."""
    started = time.process_time()
    try:
        with admitting(partial(check_quota, quota)):
            result = function(*arguments)
    except MemoryError:
        result = InputError(OUT_OF_MEMORY)
    except (InputError, TryAgain) as error:
        result = error.with_traceback(None)  # a traceback would keep a refused run in memory
    except Exception:
        result = RuntimeError(traceback.format_exc())
    return result, time.process_time() - started


def die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


class Pool:
    """Gives each call a worker of its own, and starts workers as needed. Cancelling a call kills its worker."""

    def __init__(self, size: int, new_worker: Callable[[], Worker]) -> None:
        self._queue, self._new_worker = FairQueue(places=size, places_each=CORES), new_worker
        self.idle: list[Worker] = []
        self._busy: set[Worker] = set()

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        async with self._queue.take():
            worker = self.idle.pop() if self.idle else self._new_worker()
            self._busy.add(worker)
            started = time.monotonic()
            try:
                return await worker.call_now(function, *arguments)
            except asyncio.CancelledError:
                worker.close()
                raise
            finally:
                self._queue.charge(time.monotonic() - started)
                self._busy.remove(worker)
                if not worker.is_closed:
                    self.idle.append(worker)

    def close(self) -> None:
        for worker in (*self.idle, *self._busy):
            worker.close()


async def make_calls(calls: Calls, caller: Caller) -> None:
    """Only one call for each core is started at a time, so that other jobs get their turn."""
    waiting = enumerate(calls.arguments)
    running: dict[asyncio.Future[Any], int] = {}
    try:
        while True:
            for position, arguments in islice(waiting, CORES - len(running)):
                running[asyncio.ensure_future(caller(calls.function, *arguments))] = position
            if not running:
                return
            done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                calls.on_result(running.pop(task), task.result())
    finally:
        for task in running:
            task.cancel()


class Workers:
    """Light workspaces share one worker for each core. Heavy ones and jobs get others, at a lower priority."""

    def __init__(self, shared: bool = False) -> None:
        self._shared = shared
        light = [Worker(timeout=HUNG_SECONDS if shared else None) for _ in range(CORES)]
        self._hosts = light + [Worker(tier) for tier in (Tier.HEAVY, Tier.HEAVIEST) for _ in range(3 * CORES)]
        # One visitor's jobs may use every core, and still leave a worker for the next visitor's.
        self.background = Pool(CORES * (3 if shared else 1), partial(Worker, Tier.HEAVY))
        self.kept_warm = light if shared else light[:1]  # these stay ready while there is no visitor

    def assign(self, visitor: str, tier: Tier) -> Worker:
        """Choose a worker for a workspace. On a shared server, a visitor's workspaces stay on the same one."""
        of_tier = [worker for worker in self._hosts if worker.tier is tier]
        known = [worker for worker in of_tier if self._shared and visitor in worker.workspaces]
        worker = min(known or of_tier, key=lambda worker: (len(worker.workspaces), worker.workspaces.total()))
        worker.workspaces[visitor] += 1
        return worker

    def retire_idle(self, seconds: float, warm_up: Callable[[], None]) -> None:
        for worker in (*self._hosts, *self.background.idle):
            is_needed = worker.workspaces or worker.queue.is_busy
            if not is_needed and worker.used_at and time.monotonic() - worker.used_at > seconds:
                worker.retire()
                if worker in self.kept_warm:
                    worker.prepare(warm_up)

    def close(self) -> None:
        self.background.close()
        for worker in self._hosts:
            worker.close()
