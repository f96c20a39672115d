"""The server's side of a bench: it takes turns on a worker, and keeps the latest frame for its viewers."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from nablab.bench import host
from nablab.bench.host import Address, BenchLost, Reply, Request
from nablab.wire import failure
from nablab.workers import Worker, WorkerLost
from nablab_engine import InputError

if TYPE_CHECKING:
    from nablab.server.viewer import Viewer

Result = TypeVar("Result")
Answer = Callable[[dict[str, Any]], None]
MOST_WAITING_COMMANDS = 64
CURVE_LOG_BYTES = 100_000
RETRY_SECONDS = 1.0
log = logging.getLogger("nablab")


class Session:
    """It outlives its sockets and its worker."""

    def __init__(self, address: Address, worker: Worker, start: Path | None) -> None:
        self.address, self.worker, self._start = address, worker, start
        self.viewers: set[Viewer] = set()
        self.left_at = time.monotonic()
        self.memento: dict[str, Any] | None = None
        # The latest of each part. Curves are a log instead: all of them once, and then the news.
        self.parts: dict[str, bytes] = {}
        self.curves: list[bytes] = []

        self._commands: dict[int, tuple[dict[str, Any], Answer]] = {}
        self._tickets = itertools.count()
        self._moved_in = False
        self._undrawn = False
        self._wake = asyncio.Event()
        self._task = asyncio.create_task(self._take_turns())
        worker.tenants += 1

    def submit(self, command: dict[str, Any], answer: Answer) -> None:
        if len(self._commands) >= MOST_WAITING_COMMANDS:
            raise InputError("too many commands are waiting; slow down")
        self._commands[next(self._tickets)] = command, answer
        self.wake()

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run `function(bench, *arguments)` in the worker, between slices."""
        try:
            return await self.worker.call(host.with_bench, self.address, function, *arguments)
        finally:
            self.wake()

    def wake(self) -> None:
        self._wake.set()

    def ready_to_draw(self) -> None:
        if self._undrawn:
            self.wake()

    async def close(self) -> None:
        self._task.cancel()
        self.worker.tenants -= 1
        with suppress(WorkerLost):
            await self.worker.call(host.move_out, self.address)

    async def _take_turns(self) -> None:
        wait, failures = None, 0
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._wake.wait()
            self._wake.clear()
            try:
                wait, failures = await self._turn(), 0
            except Exception as error:
                if not isinstance(error, WorkerLost | BenchLost):
                    log.exception("A bench failed, and is being brought back")
                self._moved_in, failures = False, failures + 1
                wait = self._after_failure(error, failures)

    def _after_failure(self, error: Exception, failures: int) -> float | None:
        """One failure costs a slice. If it repeats, a command or the run itself is the cause."""
        if failures < 3:
            return 0
        commands, self._commands = self._commands, {}
        for _, answer in commands.values():
            answer(failure(error))
        if failures >= 5:
            self.memento = None
            for viewer in self.viewers:
                viewer.tell(failure(InputError("this run keeps stopping its worker, so it was closed")))
        return RETRY_SECONDS if self.viewers else None

    async def _turn(self) -> float | None:
        if not self._moved_in:
            await self._move_in()
        watching = [viewer for viewer in self.viewers if viewer.visible]
        request = Request(
            commands={ticket: command for ticket, (command, _) in self._commands.items()},
            views={key for viewer in watching for key in viewer.views},
            watched=bool(watching),
            drawing=any(viewer.credits for viewer in watching),
            whole_curves=not self.curves or sum(map(len, self.curves[1:])) > len(self.curves[0]) + CURVE_LOG_BYTES,
        )
        reply = await self.worker.call(host.take_turn, self.address, request)
        self._keep(request, reply)
        # A page that had no credit has missed the last picture, and no further turn may be coming.
        self._undrawn = not request.drawing and reply.wait is None
        if self._undrawn and any(viewer.credits for viewer in watching):
            self.wake()
        for ticket, answer in reply.answers.items():
            self._commands.pop(ticket)[1](answer)
        for viewer in self.viewers:
            viewer.wake()
        return reply.wait

    async def _move_in(self) -> None:
        await self.worker.call(host.move_in, self.address, self._start)
        self._moved_in, self.curves = True, []
        if self.memento:
            waiting = {ticket: entry for ticket, entry in self._commands.items() if ticket >= 0}
            self._commands = {-1: ({"type": "restore", **self.memento}, lambda _: None), **waiting}

    def _keep(self, request: Request, reply: Reply) -> None:
        self.memento = reply.memento
        kept = {key: part for key, part in self.parts.items() if key in request.views}
        outline = reply.outline or self.parts["outline"]
        clock = reply.clock if reply.clock != self.parts.get("clock") else self.parts["clock"]
        self.parts = {**kept, **reply.views, "outline": outline, "clock": clock}
        if reply.curves and request.whole_curves:
            self.curves = [reply.curves]
        elif reply.curves:
            self.curves.append(reply.curves)
