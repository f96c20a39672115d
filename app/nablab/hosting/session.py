"""The server's side of a workspace: it takes turns on a worker, and outlives both the worker and its sockets."""

import asyncio
import itertools
import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from nablab.hosting import host
from nablab.hosting.board import Board
from nablab.hosting.host import COMING_BACK, SLICE_SECONDS, Address, Lease, Memento, Reply, Request, WorkspaceLost
from nablab.hosting.quotas import TooHeavy
from nablab.hosting.suspending import Unfinished
from nablab.hosting.visitor import Visitor
from nablab.hosting.workers import Tier, Worker, WorkerLost, Workers
from nablab.protocol.wire import failure
from nablab_engine import InputError

if TYPE_CHECKING:
    from nablab.hosting.viewer import Viewer

Result = TypeVar("Result")
Answer = Callable[[dict[str, Any]], None]
MOST_WAITING_COMMANDS = 64
MOST_GUEST_VIEWS = 24
RESTORE_TICKET = -1
# In a crowd, slices shorten and frames thin out. The steps that fall due are still all taken.
ROUND_SECONDS, SHORTEST_SLICE = 0.15, 0.005
GAP_EACH, LONGEST_GAP, LONGEST_TABS_GAP = 0.004, 0.06, 0.2
# A workspace that fails this often in a minute has its commands refused, and then is closed.
SUSPECT, GUILTY, STRIKE_SECONDS = 3, 5, 60
RETRY_SECONDS = 1.0
NOT_OPEN = "this page's run is not open; reload the page"
log = logging.getLogger("nablab")


class Session:
    def __init__(self, address: Address, visitor: Visitor, workers: Workers, start: Path | None) -> None:
        self.address, self.visitor, self._workers, self._start = address, visitor, workers, start
        self.owners: set[Viewer] = set()  # its visitor's sockets, whatever they are looking at
        self.viewers: set[Viewer] = set()  # those that are looking at it, followers included
        self.board = Board()
        self.worker: Worker | None = None  # none while it is released
        self.memory = 0
        self.active_at = time.monotonic()
        self.on_privacy: Callable[[], None] = lambda: None

        self._memento: Memento = None
        self._commands: dict[int, tuple[dict[str, Any], Answer]] = {}
        self._tickets = itertools.count()
        self._strikes: list[float] = []
        self._tier = Tier.LIGHT
        self._moved_in = self._has_curves = self._undrawn = self._releasing = self._is_closed = False
        self._wake = asyncio.Event()
        self._task = asyncio.create_task(self._live())

    def submit(self, command: dict[str, Any], answer: Answer) -> None:
        if self._is_closed:
            raise InputError(NOT_OPEN)
        if len(self._commands) >= MOST_WAITING_COMMANDS:
            raise InputError("too many commands are waiting; slow down")
        self._commands[next(self._tickets)] = command, answer
        self.wake()

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run `function(workspace, *arguments)` in the worker. A lost workspace is brought back first."""
        for _ in range(len(Tier)):
            try:
                return await self._call(function, arguments)
            except TooHeavy as heavy:
                self._tier = max(self._tier, *heavy.args)
            except (WorkerLost, WorkspaceLost):
                pass
            await self._arrive()
        return await self._call(function, arguments)

    def wake(self) -> None:
        self._wake.set()

    def ready_to_draw(self) -> None:
        if self._undrawn:
            self.wake()

    @property
    def is_watched(self) -> bool:
        """Followers keep a run going only while its owner has it open."""
        return bool(self.owners) and any(viewer.visible for viewer in self.viewers)

    def release(self) -> None:
        """Free the workspace's memory. It comes back from its memento when it is next wanted."""
        if self.worker:
            self._releasing = True
            self.wake()

    def close(self) -> None:
        self._is_closed = self._releasing = True
        self.wake()

    async def _call(self, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        # A call that is suspended holds up the workspace, so it is seen through even if its caller has gone.
        return await asyncio.shield(self._see_through(f"call {next(self._tickets)}", function, arguments))

    async def _see_through(self, key: str, function: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
        while self.worker and self._moved_in:
            try:
                result, self._memento = await self.worker.call(
                    host.with_workspace, self.address, key, function, *arguments
                )
            except Unfinished:
                continue
            finally:
                self.wake()
            return result
        raise WorkspaceLost(COMING_BACK)

    async def _arrive(self) -> None:
        arrived = asyncio.Event()
        self.submit({"type": "arrive"}, lambda _: arrived.set())
        await arrived.wait()

    async def _live(self) -> None:
        wait = None
        while not self._is_closed or self.worker:
            if wait != 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._wake.wait()
            self._wake.clear()
            try:
                wait = await (self._release() if self._releasing else self._turn())
            except TooHeavy as heavy:
                self._tier, wait = max(self._tier, *heavy.args), 0
            except Exception as error:
                self._moved_in, wait = False, self._after_failure(error)
                if len(self._strikes) > 1 and self.visitor.quota:
                    self._tier = max(self._tier, Tier.HEAVY)
        self._refuse_all(InputError(NOT_OPEN))

    async def _release(self) -> float | None:
        self.memory, self._tier, self._releasing = 0, Tier.LIGHT, False
        await self._move_out(host.move_out)
        return 0 if self._commands or self.is_watched else None

    async def _move_out(self, how: Callable[[Address], None]) -> None:
        worker, self.worker, self._moved_in = self.worker, None, False
        if worker:
            with suppress(WorkerLost):
                await worker.call(how, self.address)
            worker.tenants -= Counter([self.visitor.key])

    def _after_failure(self, error: Exception) -> float | None:
        """One failure costs a slice. If it repeats, a command or the run itself is the cause."""
        if isinstance(error, WorkspaceLost):  # the worker died in another workspace's turn
            return 0
        if not isinstance(error, WorkerLost):
            log.error("A workspace failed, and is being brought back", exc_info=error)
        now = time.monotonic()
        self._strikes = [at for at in self._strikes if now - at < STRIKE_SECONDS] + [now]
        if len(self._strikes) < SUSPECT:
            return 0
        self._refuse_all(error)
        if len(self._strikes) >= GUILTY and self._memento:
            self._memento = None
            self._warn(failure(InputError("this run keeps stopping its worker, so it was closed")))
        return RETRY_SECONDS if self.is_watched else None

    def _refuse_all(self, error: Exception) -> None:
        commands, self._commands = self._commands, {}
        for ticket, (_, answer) in commands.items():
            if ticket != RESTORE_TICKET:
                answer(failure(error))

    def _warn(self, answer: dict[str, Any]) -> None:
        for viewer in self.owners if "error" in answer else ():
            viewer.tell({"id": None, **answer})

    async def _turn(self) -> float | None:
        """Returns the seconds until the next."""
        started = time.monotonic()
        if self.worker and self.worker.tier < self._tier:
            log.info("A heavy workspace of visitor %d moves to a low-priority worker", self.visitor.number)
            await self._move_out(host.hand_over)
        worker = self.worker = self.worker or self._workers.lodge(self.visitor.key, self._tier)
        async with worker.turns.take(is_urgent=lambda: bool(self._commands)):
            request = self._request(worker)
            reply = await worker.call_now(host.take_turn, self.address, request)
        self._deliver(request, reply)
        if reply.wait is None or not reply.is_paced:
            return reply.wait
        tabs = sum(session.is_watched for session in self.visitor.sessions)
        gap = min(min(GAP_EACH * worker.turns.crowd, LONGEST_GAP) * tabs, LONGEST_TABS_GAP)
        return max(reply.wait, started + gap - time.monotonic())

    def _request(self, worker: Worker) -> Request:
        if not self._moved_in and self._memento:
            self._commands.pop(RESTORE_TICKET, None)
            self._commands = {RESTORE_TICKET: ({"type": "restore", **self._memento}, self._warn), **self._commands}
        watching = [viewer for viewer in self.viewers if viewer.visible]
        views = {key for viewer in self.owners.intersection(watching) for key in viewer.views}
        wanted = Counter(key for viewer in watching for key in viewer.views if key not in views)
        guest_views = {key for key, _ in wanted.most_common(MOST_GUEST_VIEWS)}
        self.board.unserved_views = wanted.keys() - guest_views
        return Request(
            lease=None if self._moved_in else Lease(self._start, worker.tier),
            memory=self.visitor.memory_for(self),
            commands={ticket: command for ticket, (command, _) in self._commands.items()},
            seconds=min(max(ROUND_SECONDS / worker.turns.crowd, SHORTEST_SLICE), SLICE_SECONDS),
            views=views,
            guest_views=guest_views,
            watched=self.is_watched,
            drawing=any(viewer.wants_drawing for viewer in watching),
            whole_curves=self.board.wants_whole_curves or not (self._moved_in and self._has_curves),
            sketching=any(viewer.wall_name for viewer in self.owners),
        )

    def _deliver(self, request: Request, reply: Reply) -> None:
        self._has_curves = not reply.is_busy or (self._moved_in and self._has_curves)
        self._moved_in, self.memory = True, reply.memory
        if reply.memento or not reply.is_busy:
            self._memento = reply.memento
        upload = self.board.upload
        if reply.clock:
            self.board.post(request, reply)
        if self.board.upload != upload:
            self.on_privacy()
        if request.watched or request.commands:
            self.active_at = time.monotonic()
        if reply.warning:
            self._warn(failure(InputError(reply.warning)))
        for ticket, answer in reply.answers.items():
            self._commands.pop(ticket)[1](answer)
        # A page that was not ready has missed the last picture, and no further turn may be coming.
        self._undrawn = not request.drawing and reply.wait is None
        for viewer in self.viewers:
            viewer.wake()
            if viewer.visible and viewer.is_ready:
                self.ready_to_draw()
