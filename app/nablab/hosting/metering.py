"""Keeping a visitor's background jobs within the memory that the visitor's tabs leave."""

from collections.abc import Callable
from typing import Any, TypeVar

from nablab.hosting.memory import check_quota
from nablab.hosting.visitor import Visitor
from nablab.hosting.workers import Signal, Workers
from nablab_engine import Run
from nablab_engine.training.cost import Cost, admitting, peak_bytes

Result = TypeVar("Result")


class NeedsMemory(Signal):
    """A run is about to be built that needs this many bytes, which is more than was set aside."""


class MeteredWorkers:
    """The background workers, as one job uses them. Runs that do not fit side by side take turns."""

    def __init__(self, workers: Workers, visitor: Visitor) -> None:
        self._workers, self._visitor = workers, visitor
        self._need = 0  # of the job's largest run so far; only a worker can count it

    async def in_background(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if not self._visitor.quota:
            return await self._workers.in_background(function, *arguments)
        while True:
            most = self._visitor.memory_for_jobs()
            granted = max(min(self._need, most), 0)
            async with self._visitor.reserving(granted):
                try:
                    return await self._workers.in_background(within, granted, most, function, *arguments)
                except NeedsMemory as needs:
                    self._need = max(self._need, *needs.args)


def within(granted: int, most: int, function: Callable[..., Result], *arguments: Any) -> Result:
    def admit(run: Run, cost: Cost) -> None:
        check_quota(most, run, cost)
        if (needed := peak_bytes([cost])) > granted:
            raise NeedsMemory(needed)

    with admitting(admit):
        return function(*arguments)
