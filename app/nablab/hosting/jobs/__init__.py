"""Work too long for a slice, such as a sweep. It runs on background workers, and can be cancelled."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any, TypeVar

from nablab.hosting.metering import MeteredWorkers
from nablab.hosting.session import Session
from nablab.hosting.workers import CORES, Workers
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine.schema import Checked

Item = TypeVar("Item")
Result = TypeVar("Result")


class Context:
    """What a job works with. The job itself runs on the event loop, so it only hands out work."""

    def __init__(self, session: Session, workers: Workers, report: Callable[[Any], None]) -> None:
        self.session, self.workers = session, MeteredWorkers(workers, session.visitor)
        self.report = report  # tells the page of progress; the latest report wins

    async def snapshot(self, history: bool = False) -> Snapshot:
        return await self.session.call(Workspace.snapshot, history)

    async def map(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> AsyncIterator[tuple[int, Result]]:
        """Each item's position and result, as they finish. Few wait at a time, so jobs take turns."""
        waiting = enumerate(items)
        running: dict[asyncio.Task[Result], int] = {}
        try:
            while True:
                for _, (index, item) in zip(range(CORES - len(running)), waiting, strict=False):
                    running[asyncio.create_task(self.workers.in_background(function, item))] = index
                if not running:
                    return
                done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    yield running.pop(task), task.result()
        finally:
            for task in running:
                task.cancel()


class Job(Checked):
    """Its fields are what the page sends. Its name is the class's, in snake case."""

    @abstractmethod
    async def run(self, context: Context) -> object:
        """The result goes to the page."""
