"""The processes that do all the computing, so that the event loop never does."""

import asyncio
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from nablab_engine import InputError

Result = TypeVar("Result")
CORES = min(os.cpu_count() or 1, 8)
BACKGROUND_NICENESS = 10


class WorkerLost(InputError):
    """A worker died during a call."""


class Worker:
    """One process, which serves calls in the order that they came. If it dies, the next call starts another."""

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._queue = ThreadPoolExecutor(1)
        self._running: tuple[BaseProcess, Connection] | None = None
        self.tenants = 0

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run a module-level function there. Its arguments and result are pickled."""
        return await asyncio.wrap_future(self._queue.submit(self._exchange, function, arguments))

    def start(self) -> Connection:
        if not self._running:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=serve_calls, args=(theirs, self._niceness), daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        return self._running[1]

    def kill(self) -> None:
        """Stop whatever it is doing, at once."""
        running, self._running = self._running, None
        if running:
            running[0].kill()

    def close(self) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        self.kill()

    def _exchange(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        pipe = self.start()
        try:
            pipe.send((function, arguments))
            result, error = pipe.recv()
        except (EOFError, OSError):
            self.kill()
            raise WorkerLost("the process that was working on this stopped; try again") from None
        if error:
            raise error
        return result


def serve_calls(pipe: Connection, niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process; the server stops us itself
    if hasattr(os, "nice"):
        os.nice(niceness)
    threading.Thread(target=die_with_parent, daemon=True).start()
    try:
        while True:
            function, arguments = pipe.recv()
            try:
                pipe.send((function(*arguments), None))
            except InputError as error:
                pipe.send((None, error))
            except Exception:
                pipe.send((None, RuntimeError(traceback.format_exc())))
    except (EOFError, OSError):
        return


def die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


class Workers:
    """Live runs each stay on one worker. Jobs share others, at a lower priority so that they starve no run."""

    def __init__(self) -> None:
        self._live = [Worker() for _ in range(CORES)]
        self._background = [Worker(BACKGROUND_NICENESS) for _ in range(CORES)]
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()
        for worker in self._background:
            self._idle.put_nowait(worker)

    def least_busy(self) -> Worker:
        return min(self._live, key=lambda worker: worker.tenants)

    async def in_background(self, function: Callable[..., Result], *arguments: Any) -> Result:
        worker = await self._idle.get()
        try:
            return await worker.call(function, *arguments)
        except asyncio.CancelledError:
            worker.kill()
            raise
        finally:
            self._idle.put_nowait(worker)

    def close(self) -> None:
        for worker in self._live + self._background:
            worker.close()
