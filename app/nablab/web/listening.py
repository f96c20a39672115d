"""This module makes the listening socket and its event loop behave alike on every system."""

import asyncio
import errno
import socket
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from nablab.hosting.config import DEFAULT_PORT
from nablab.web.addresses import ANYWHERE, network_address
from nablab_engine import InputError

ACCEPT_AGAIN_SECONDS = 0.01  # this pause keeps a lasting fault from making the loop spin


def listen(host: str, port: int | None) -> socket.socket:
    """If no port is given, use the default one, or any free one if that is taken."""
    wanted = DEFAULT_PORT if port is None else port
    try:
        if wanted and sys.platform != "linux":
            check_overlaps(host, wanted)
        # The students' link has an IPv4 address, so :: must serve both kinds.
        listener = socket.create_server((host, wanted), family=family_of(host), dualstack_ipv6=host == "::")
    except (OSError, OverflowError, ValueError) as error:
        if port is None:
            return listen(host, 0)
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None
    # Without this, a reply's second piece waits 40 ms for the first to be acknowledged. Connections inherit it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def check_overlaps(host: str, port: int) -> None:
    """macOS and Windows let 0.0.0.0 and 127.0.0.1 hold one port, and one server's link then opens the other.

    They do refuse the very same address twice, so each address that overlaps this one is bound for a moment.
    """
    overlapping = [*ANYWHERE, *ANYWHERE.values(), network_address()] if host in ANYWHERE else [*ANYWHERE]
    for address in overlapping:
        try:
            with socket.socket(family_of(address)) as probe:
                # Elsewhere this lets a server restart at once. On Windows it would let it take a port in use.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
                probe.bind((address, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:  # another error only means that there is no such address here
                raise


def family_of(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def new_event_loop() -> asyncio.AbstractEventLoop:
    """Windows' usual loop closes its listener for good when one connection is aborted before it is accepted.

    That is CPython's issue 93821. The selector loop is no cure, since on Windows it fails past 512 sockets.
    """
    if sys.platform == "win32":

        class Proactor(asyncio.IocpProactor):
            def accept(self, listener: socket.socket) -> asyncio.Future[Any]:
                return asyncio.create_task(accept_next(super().accept, listener))

        loop = asyncio.ProactorEventLoop(Proactor())
        loop.set_exception_handler(log_unless_aborted)
        return loop
    return asyncio.new_event_loop()


async def accept_next(accept: Callable[[socket.socket], Awaitable[Any]], listener: socket.socket) -> Any:
    """Returns the next connection that is not aborted."""
    while True:
        try:
            return await accept(listener)
        except OSError:
            if listener.fileno() == -1:
                raise
            await asyncio.sleep(ACCEPT_AGAIN_SECONDS)


def log_unless_aborted(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """CPython's own task for each accept fails as well, and would print a traceback for a harmless event."""
    if not (isinstance(context.get("exception"), OSError) and "accept_coro" in repr(context.get("future"))):
        loop.default_exception_handler(context)
