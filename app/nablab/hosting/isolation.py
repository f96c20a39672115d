"""The sandbox is a process with little memory and time, where reading a visitor's file can do no harm."""

import asyncio
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from nablab.hosting.fair_queue import FairQueue
from nablab.hosting.workers import Worker, WorkerLost
from nablab_engine import InputError, limits

Result = TypeVar("Result")
READER_BYTES = 6 * limits.IMAGE_BYTES
READERS = FairQueue(places=2, places_each=1)


async def isolated(
    function: Callable[..., Result], *arguments: Any, seconds: float = limits.READ_SECONDS
) -> Result:
    """Run a function in a new process. The process ends when the function returns or takes too long."""
    async with READERS.take():
        worker = Worker()
        try:
            return await asyncio.wait_for(worker.call(confined, function, *arguments), seconds)
        except TimeoutError:
            raise InputError(f"reading the file took more than {seconds:g} seconds, so it was stopped") from None
        except WorkerLost:
            raise InputError("the file could not be read: it is damaged, or needs too much memory") from None
        finally:
            worker.close()


def confined(function: Callable[..., Result], *arguments: Any) -> Result:
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_DATA)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (READER_BYTES, READER_BYTES))
    try:
        return function(*arguments)
    except MemoryError:
        raise InputError("the file needs more memory than this server gives to one") from None
