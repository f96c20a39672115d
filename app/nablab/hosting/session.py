"""A session is the server's side of a workspace. It asks a worker for turns, and outlives workers and sockets."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeVar

from nablab.hosting import host
from nablab.hosting.host import COMING_BACK, HANDOVER_SECONDS, Address, Creation, WorkspaceLost
from nablab.hosting.quotas import TooHeavy
from nablab.hosting.visitor import Visitor
from nablab.hosting.workers import Tier, Worker, WorkerLost, Workers
from nablab.protocol.parts import Reply
from nablab.protocol.wire import failure
from nablab.workspace.channel import Channel, OnAnswer
from nablab.workspace.recovery import REPLAY_SECONDS, RestorePoint
from nablab.workspace.scheduling import Unfinished
from nablab.workspace.turns import SLICE_SECONDS, TurnRequest, TurnResult
from nablab_engine import InputError

Result = TypeVar("Result")
RESTORE_TICKET = -1
# When many visitors share a worker, turns get shorter and rarer. The steps that fall due are still all taken.
ROUND_SECONDS, SHORTEST_SLICE = 0.15, 0.005
GAP_EACH, LONGEST_GAP, LONGEST_TABS_GAP = 0.004, 0.06, 0.2
# If a workspace fails this often in a minute, its commands are refused. If it goes on failing, its runs are closed.
FAILURES_TO_REFUSE, FAILURES_TO_CLOSE, FAILURE_SECONDS = 3, 5, 60
RETRY_SECONDS = 1.0
NOT_OPEN = "this page's run is not open; reload the page"
log = logging.getLogger("nablab")


class SessionState(Enum):
    UNLOADED = auto()  # no worker holds the workspace; the next turn creates it from the restore point
    LOADED = auto()
    RELEASING = auto()  # the workspace is about to be unloaded
    CLOSED = auto()


class Session(Channel):
    def __init__(self, address: Address, visitor: Visitor, workers: Workers, start: Path | None) -> None:
        self._woken = asyncio.Event()
        super().__init__(self._woken.set)
        self.address, self.visitor, self.workers, self._start = address, visitor, workers, start
        self.worker: Worker | None = None
        self.active_at = time.monotonic()
        self.on_upload_change: Callable[[], None] = lambda: None
        self._state, self._tier = SessionState.UNLOADED, Tier.LIGHT
        self._restore_point: RestorePoint | None = None
        self._failure_times: list[float] = []
        self._task = asyncio.create_task(self._run())
        visitor.workspaces[self] = 0

    def submit(self, command: dict[str, Any], on_answer: OnAnswer) -> None:
        if self._state is SessionState.CLOSED:
            raise InputError(NOT_OPEN)
        super().submit(command, on_answer)

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run `function(workspace, *arguments)` in the worker. A lost workspace is restored first."""
        for _ in Tier:
            try:
                return await asyncio.shield(self._call(function, arguments))
            except TooHeavy as heavy:
                self._tier = max(self._tier, *heavy.args)
            except (WorkerLost, WorkspaceLost):
                pass
            restored: asyncio.Future[Reply] = asyncio.Future()
            self.submit({"type": "arrive"}, restored.set_result)
            await asyncio.shield(restored)
        return await asyncio.shield(self._call(function, arguments))

    def release(self) -> None:
        """Free the workspace's memory. It is restored when it is next wanted."""
        if self.worker and self._state is not SessionState.CLOSED:
            self._state = SessionState.RELEASING
            self.wake()

    def close(self) -> None:
        self._state = SessionState.CLOSED
        del self.visitor.workspaces[self]
        self.wake()

    async def _call(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        """A suspended call blocks the workspace, so callers shield this: it must finish even if they have gone."""
        key = f"call {next(self._tickets)}"
        while self.worker and self._state is SessionState.LOADED:
            try:
                result, self._restore_point = await self.worker.call(
                    host.with_workspace, self.address, key, function, *arguments
                )
            except Unfinished:
                continue
            finally:
                self.wake()
            return result
        raise WorkspaceLost(COMING_BACK)

    async def _run(self) -> None:
        wait = None
        while self._state is not SessionState.CLOSED or self.worker:
            if wait != 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._woken.wait()
            self._woken.clear()
            try:
                wait = await (self._release() if self._is_leaving else self._turn())
            except TooHeavy as heavy:
                self._tier, wait = max(self._tier, *heavy.args), 0
            except Exception as error:
                self._change_state(SessionState.LOADED, SessionState.UNLOADED)
                wait = self._after_failure(error)
        self._refuse_all(InputError(NOT_OPEN))

    @property
    def _is_leaving(self) -> bool:
        return self._state in (SessionState.RELEASING, SessionState.CLOSED)

    def _change_state(self, old: SessionState, new: SessionState) -> None:
        """The session may have been released or closed while a worker was busy with it, and that must stand."""
        if self._state is old:
            self._state = new

    async def _turn(self) -> float | None:
        """Returns the seconds until the next turn."""
        started = time.monotonic()
        if self.worker and self.worker.tier < self._tier:
            log.info("A heavy workspace of visitor %d moves to a low-priority worker", self.visitor.number)
            self._change_state(SessionState.LOADED, SessionState.UNLOADED)
            await self._unload(HANDOVER_SECONDS)
        worker = self.worker = self.worker or self.workers.assign(self.visitor.key, self._tier)
        async with worker.queue.take(is_urgent=lambda: bool(self._commands)):
            if self._is_leaving:
                return 0
            creation = self._prepare_creation(worker) if self._state is SessionState.UNLOADED else None
            seconds = min(max(ROUND_SECONDS / worker.queue.recent_visitors, SHORTEST_SLICE), SLICE_SECONDS)
            request, allowed = self.next_request(seconds), self.visitor.memory_for(self)
            result, memory = await worker.call_now(host.take_turn, self.address, request, allowed, creation)
        self._change_state(SessionState.UNLOADED, SessionState.LOADED)
        self.visitor.record_memory(self, memory)
        self.deliver(request, result)
        if result.wait is None or not result.is_paced:
            return result.wait
        tabs = sum(channel.is_watched for channel in self.visitor.workspaces)
        gap = min(min(GAP_EACH * worker.queue.recent_visitors, LONGEST_GAP) * tabs, LONGEST_TABS_GAP)
        return max(result.wait, started + gap - time.monotonic())

    def _prepare_creation(self, worker: Worker) -> Creation:
        """The new workspace is restored before it gets any other command."""
        if self._restore_point:
            self._commands.pop(RESTORE_TICKET, None)
            restore = {"type": "restore", **self._restore_point}
            self._commands = {RESTORE_TICKET: (restore, self._warn), **self._commands}
        return Creation(self._start, worker.tier)

    def deliver(self, request: TurnRequest, result: TurnResult) -> None:
        if result.restore_point or not result.is_busy:
            self._restore_point = result.restore_point
        if request.is_watched or request.commands:
            self.active_at = time.monotonic()
        upload = self.cache.upload
        super().deliver(request, result)
        if self.cache.upload != upload:
            self.on_upload_change()

    async def _release(self) -> float | None:
        self._change_state(SessionState.RELEASING, SessionState.UNLOADED)
        self.visitor.record_memory(self, 0)
        self._tier = Tier.LIGHT
        await self._unload(REPLAY_SECONDS)
        return 0 if self._commands or self.is_watched else None

    async def _unload(self, replay_seconds: float) -> None:
        worker, self.worker = self.worker, None
        if worker:
            with suppress(WorkerLost):
                await worker.call(host.unload, self.address, replay_seconds)
            worker.workspaces -= Counter([self.visitor.key])

    def _after_failure(self, error: Exception) -> float | None:
        """One failure costs only that turn. If failures repeat, a command or the run itself is their cause."""
        if isinstance(error, WorkspaceLost):  # the worker died in another workspace's turn
            return 0
        if not isinstance(error, WorkerLost):
            log.error("A workspace failed, and is being brought back", exc_info=error)
        now = time.monotonic()
        self._failure_times = [at for at in self._failure_times if now - at < FAILURE_SECONDS] + [now]
        failures = len(self._failure_times)
        if failures > 1 and self.visitor.quota:
            self._tier = max(self._tier, Tier.HEAVY)
        if failures < FAILURES_TO_REFUSE:
            return 0
        self._refuse_all(error)
        if failures >= FAILURES_TO_CLOSE and self._restore_point:
            self._restore_point = None
            self._warn(failure(InputError("this run keeps stopping its worker, so it was closed")))
        return RETRY_SECONDS if self.is_watched else None

    def _refuse_all(self, error: Exception) -> None:
        commands, self._commands = self._commands, {}
        for ticket, (_, on_answer) in commands.items():
            if ticket != RESTORE_TICKET:
                on_answer(failure(error))
