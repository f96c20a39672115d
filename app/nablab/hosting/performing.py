"""Performing a procedure on a server. The procedure runs on the event loop, and its calls run elsewhere."""

import asyncio
from contextlib import closing
from typing import TypeVar

from nablab.hosting.isolation import isolated
from nablab.hosting.session import Session
from nablab.hosting.workers import Caller, make_calls
from nablab.workspace.procedures import Place, Procedure

Result = TypeVar("Result")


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
