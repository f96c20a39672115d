"""A server runs a job's procedure on the event loop, and makes its calls in other processes."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from typing import Any, TypeVar

from nablab.hosting.isolation import isolated
from nablab.hosting.memory import check_quota
from nablab.hosting.session import Session
from nablab.hosting.visitor import Visitor
from nablab.hosting.workers import Caller, Pool, make_calls
from nablab.workspace.procedures import Place, Procedure
from nablab.workspace.scheduling import TryAgain
from nablab_engine import Run
from nablab_engine.training.cost import Cost, admitting, peak_bytes

Result = TypeVar("Result")


async def perform(procedure: Procedure[Result], background: Caller, session: Session | None = None) -> Result:
    callers = {Place.BACKGROUND: background, Place.SANDBOX: isolated, Place.THREAD: asyncio.to_thread}
    if session:
        callers[Place.WORKSPACE] = session.call
    with closing(procedure):
        while True:
            try:
                calls = next(procedure)
            except StopIteration as end:
                return end.value
            await make_calls(calls, callers[calls.place])


class NeedsMemory(TryAgain):
    """A run needs more memory than was reserved. The argument is the bytes that it needs."""


class MeteredWorkers:
    """One job reaches the background workers through this. Its runs wait if they do not all fit in memory."""

    def __init__(self, workers: Pool, visitor: Visitor) -> None:
        self._workers, self._visitor = workers, visitor
        self._need = 0  # the bytes of the job's largest run so far, which only a worker can count

    async def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if not self._visitor.quota:
            return await self._workers.call(function, *arguments)
        while True:
            most = self._visitor.memory_for_jobs()
            granted = max(min(self._need, most), 0)
            async with self._visitor.reserving(granted):
                try:
                    return await self._workers.call(within, granted, most, function, *arguments)
                except NeedsMemory as needs:
                    self._need = max(self._need, *needs.args)


def within(granted: int, most: int, function: Callable[..., Result], *arguments: Any) -> Result:
    def admit(run: Run, cost: Cost) -> None:
        check_quota(most, run, cost)
        if (needed := peak_bytes([cost])) > granted:
            raise NeedsMemory(needed)

    with admitting(admit):
        return function(*arguments)
