"""The processes that do all the computing, so that the event loop never does."""

import asyncio
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from nablab.hosting.memory import OUT_OF_MEMORY, QUOTA, check_quota
from nablab.hosting.turns import Turns
from nablab_engine import InputError
from nablab_engine.training.cost import admitting

Result = TypeVar("Result")
CORES = min(len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1, 8)
BACKGROUND_NICENESS = 10
HUNG_SECONDS = 60  # on a worker that only ever does light work
log = logging.getLogger("nablab")


class WorkerLost(InputError):
    """A worker died during a call."""


class Signal(Exception):
    """Raised in a worker to tell its caller something. It is neither bad input nor a fault."""


class Tier(IntEnum):
    """Workspaces share a worker only with others of about their own weight."""

    LIGHT = 0
    HEAVY = 1
    HEAVIEST = 2


@dataclass
class Outcome:
    result: Any = None
    error: Exception | None = None
    seconds: float = 0.0  # of processor time, so that nobody pays for a start-up or a busy machine


class Worker:
    """One process, whose callers take turns by visitor. If it dies, the next call starts another."""

    def __init__(self, tier: Tier = Tier.LIGHT, patience: float | None = None) -> None:
        self.tier, self._patience = tier, patience
        self._niceness = 0 if tier is Tier.LIGHT else BACKGROUND_NICENESS
        self._thread = ThreadPoolExecutor(1)
        self._running: tuple[BaseProcess, Connection] | None = None
        self._is_closed = False
        self.turns = Turns()
        self.tenants: Counter[str] = Counter()  # how many workspaces each visitor has here
        self.used_at: float | None = None

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run a module-level function there. Its arguments and result are pickled."""
        async with self.turns.take():
            return await self.call_now(function, *arguments)

    async def call_now(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """For a caller who holds the turn."""
        self.used_at = time.monotonic()
        outcome = await asyncio.wrap_future(self._thread.submit(self._exchange, function, arguments, QUOTA.get()))
        self.turns.charge(outcome.seconds)
        if outcome.error:
            raise outcome.error
        return outcome.result

    def start(self) -> Connection:
        if not self._running:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=serve_calls, args=(theirs, self._niceness), daemon=True)
            with deaf_to_interrupts():
                process.start()
            theirs.close()
            self._running = process, ours
        return self._running[1]

    def prepare(self, warm_up: Callable[[], None]) -> None:
        """Have a process ready for its first caller."""
        self._thread.submit(self._exchange, warm_up, (), None)

    def retire(self) -> None:
        """End the process, which gives its memory back."""
        self.used_at = None
        self._thread.submit(self._bury)

    def close(self) -> None:
        """Stop whatever it is doing, at once and for good."""
        if self._is_closed:
            return
        self._is_closed = True
        if running := self._running:
            running[0].kill()
        self.retire()
        self._thread.shutdown(wait=False)

    def _bury(self) -> None:
        running, self._running = self._running, None
        if running:
            running[0].kill()
            running[0].join()
            running[1].close()

    def _exchange(self, function: Callable[..., Any], arguments: tuple[Any, ...], quota: int | None) -> Outcome:
        try:
            pipe = self.start()
            if self._is_closed:  # while it was starting
                raise EOFError
            pipe.send((function, arguments, quota))
            if self._patience and not pipe.poll(self._patience):
                raise TimeoutError
            return pipe.recv()
        except (EOFError, OSError) as cause:
            if not self._is_closed:
                log.warning("A worker was lost (%s); another will take its place", type(cause).__name__)
            self._bury()
            raise WorkerLost("the process that was working on this stopped; try again") from None


@contextmanager
def deaf_to_interrupts() -> Iterator[None]:
    """A process started in here does not hear Ctrl-C, even during its imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would unblock the signal
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def serve_calls(pipe: Connection, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the server stops us itself
    if niceness:
        give_way(niceness)
    threading.Thread(target=die_with_parent, daemon=True).start()
    try:
        while True:
            pipe.send(attempt(*pipe.recv()))
    except (EOFError, OSError):
        return


def attempt(function: Callable[..., Any], arguments: tuple[Any, ...], quota: int | None) -> Outcome:
    started, outcome = time.process_time(), Outcome()
    try:
        with admitting(partial(check_quota, quota)):
            outcome.result = function(*arguments)
    except MemoryError:
        outcome.error = InputError(OUT_OF_MEMORY)
    except (InputError, Signal) as error:
        outcome.error = error.with_traceback(None)  # whose frames would keep a refused run alive
    except Exception:
        outcome.error = RuntimeError(traceback.format_exc())
    outcome.seconds = time.process_time() - started
    return outcome


def give_way(niceness: int) -> None:
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(niceness)


def die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


class Workers:
    """Light workspaces share the live workers. Heavy ones and jobs get others, at a lower priority."""

    def __init__(self, shared: bool = False) -> None:
        self._shared = shared
        self._live = [Worker(patience=HUNG_SECONDS if shared else None) for _ in range(CORES)]
        self._apart = [Worker(tier) for tier in (Tier.HEAVY, Tier.HEAVIEST) for _ in range(3 * CORES)]
        # One visitor's jobs may use every core, and still leave a worker for the next visitor's.
        self._job_turns = Turns(places=CORES * (3 if shared else 1), places_each=CORES)
        self._spare: list[Worker] = []
        self._busy: set[Worker] = set()
        self.standing = self._live if shared else self._live[:1]  # kept ready while nobody is here

    def lodge(self, visitor: str, tier: Tier) -> Worker:
        """A worker for a workspace. On a shared server a visitor's workspaces stay together, in one share."""
        pool = [worker for worker in (*self._live, *self._apart) if worker.tier is tier]
        known = [worker for worker in pool if self._shared and visitor in worker.tenants]
        worker = min(known or pool, key=lambda worker: (len(worker.tenants), worker.tenants.total()))
        worker.tenants[visitor] += 1
        return worker

    async def in_background(self, function: Callable[..., Result], *arguments: Any) -> Result:
        async with self._job_turns.take():
            worker = self._spare.pop() if self._spare else Worker(Tier.HEAVY)
            self._busy.add(worker)
            started = time.monotonic()
            try:
                return await worker.call_now(function, *arguments)
            except asyncio.CancelledError:
                self._busy.remove(worker)
                worker.close()
                raise
            finally:
                self._job_turns.charge(time.monotonic() - started)
                if worker in self._busy:
                    self._busy.remove(worker)
                    self._spare.append(worker)

    def retire_idle(self, seconds: float, warm_up: Callable[[], None]) -> None:
        for worker in (*self._live, *self._apart, *self._spare):
            is_needed = worker.tenants or worker.turns.is_busy
            if not is_needed and worker.used_at and time.monotonic() - worker.used_at > seconds:
                worker.retire()
                if worker in self.standing:
                    worker.prepare(warm_up)

    def close(self) -> None:
        for worker in (*self._live, *self._apart, *self._spare, *self._busy):
            worker.close()
