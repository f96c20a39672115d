"""Performing a procedure on a server. The procedure runs on the event loop, and its calls run elsewhere."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from itertools import islice
from typing import Any, TypeVar

from nablab.hosting.isolation import isolated
from nablab.hosting.session import Session
from nablab.hosting.workers import CORES
from nablab.workspace.procedures import Calls, Place, Procedure

Result = TypeVar("Result")
Caller = Callable[..., Awaitable[Any]]  # takes a function and its arguments


async def perform(procedure: Procedure[Result], background: Caller, session: Session | None = None) -> Result:
    callers: dict[Place, Caller] = {
        Place.BACKGROUND: background,
        Place.SANDBOX: isolated,
        Place.THREAD: asyncio.to_thread,
    }
    if session:
        callers[Place.WORKSPACE] = session.call
    with closing(procedure):
        while True:
            try:
                calls = next(procedure)
            except StopIteration as end:
                return end.value
            await make_calls(calls, callers[calls.place])


async def make_calls(calls: Calls, caller: Caller) -> None:
    """Only one call for each core is started at a time, so that other jobs get their turn."""
    waiting = enumerate(calls.arguments)
    running: dict[asyncio.Future[Any], int] = {}
    try:
        while True:
            for position, arguments in islice(waiting, CORES - len(running)):
                running[asyncio.ensure_future(caller(calls.function, *arguments))] = position
            if not running:
                return
            done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                calls.on_result(running.pop(task), task.result())
    finally:
        for task in running:
            task.cancel()
