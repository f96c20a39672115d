"""A viewer connects a page to a session. Its jobs run on background workers, and it can follow another session."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from nablab.hosting.jobs import MeteredWorkers, perform
from nablab.hosting.session import Session
from nablab.protocol.wire import failure
from nablab.workspace.connection import Connection
from nablab.workspace.procedures import Procedure
from nablab_engine import InputError

MOST_JOBS = 4  # for each visitor


class Viewer(Connection):
    own: Session

    def __init__(self, own: Session, is_teacher: bool) -> None:
        self.is_teacher, self._has_frame = is_teacher, asyncio.Event()
        super().__init__(own, self._has_frame.set)

    def show(self, session: Session, shared_upload: str | None, room_part: bytes) -> None:
        """The room's part goes out in the same frame as the first view of that session."""
        if session is not self.shown:
            self.shown.viewers.discard(self.stream)
            self.shown = session
            session.viewers.add(self.stream)
            session.wake()
        self.stream.show(session.cache, shared_upload, room_part)

    def leave(self) -> None:
        self.shown.viewers.discard(self.stream)
        self.own.owners.discard(self.stream)
        self.own.active_at = time.monotonic()
        for task in self._jobs.values():
            task.cancel()

    def start_job(self, number: int, procedure: Procedure[object]) -> None:
        workers = MeteredWorkers(self.own.workers.background, self.own.visitor)
        self._start(number, partial(perform, procedure, workers.call, self.own))

    def cancel_job(self, number: int) -> None:
        self._jobs[number].cancel()

    def _start(self, number: int, job: Callable[[], Awaitable[object]]) -> None:
        if self.own.visitor.jobs >= MOST_JOBS:
            raise InputError(f"{MOST_JOBS} jobs are running already; wait for one, or cancel it")
        self.own.visitor.jobs += 1
        self._jobs[number] = asyncio.create_task(self._answer_with(number, job))
        self._jobs[number].add_done_callback(lambda _: self._forget(number))

    async def _answer_with(self, number: int, job: Callable[[], Awaitable[object]]) -> None:
        try:
            self.stream.answer(number, {"result": await job()})
        except Exception as error:
            self.stream.answer(number, failure(error))

    def _forget(self, number: int) -> None:
        del self._jobs[number]
        self.own.visitor.jobs -= 1
