"""A kernel queues a widget's messages behind the running cell, so a page could not even load while a cell trains.

From version 7, ipykernel reads its socket in a thread of its own. There, the pages' messages are taken out of the
queue. With an older kernel they wait for the end of the cell.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from IPython import get_ipython

from nablab.notebook import sharing

HEARERS: dict[str, Callable[[dict[str, Any]], None]] = {}  # by the id of a widget's comm


def hear_at_once(comm_id: str, hear: Callable[[dict[str, Any]], None]) -> None:
    HEARERS[comm_id] = hear
    listen()


@cache
def listen() -> None:
    kernel = get_ipython().kernel
    if getattr(kernel, "shell_channel_thread", None):
        stream = kernel.shell_stream
        stream.io_loop.add_callback(stream.on_recv, partial(on_message, kernel), copy=False)


async def on_message(kernel: Any, parts: list[Any]) -> None:
    if not (message := message_for_a_page(kernel.session, parts)):
        sharing.kernel().busy_at = time.monotonic()  # it may be a cell that is about to start
        await kernel.shell_channel_thread_main(parts)
        return
    HEARERS[message["content"]["comm_id"]](message)
    # The browser remembers each message until it hears this. During a cell, it would say that the cell is over.
    if sharing.kernel().is_idle:
        kernel.session.send(kernel.iopub_socket, "status", {"execution_state": "idle"}, parent=message)


def message_for_a_page(session: Any, parts: list[Any]) -> dict[str, Any] | None:
    """The session checks the signature. Reading the content uses the signature up, so that is done last."""
    with suppress(ValueError, TypeError, AttributeError):  # the kernel reports a bad message itself
        signed = session.feed_identities(parts, copy=False)[1]
        seen = session.deserialize(signed, content=False, copy=False)
        if seen["msg_type"] == "comm_msg" and session.unpack(seen["content"]).get("comm_id") in HEARERS:
            return session.deserialize(signed, copy=False)
    return None
