"""Listening on a port. What macOS and Windows do differently is mocked."""

import asyncio
import errno
import gc
import socket
import sys
import time
from asyncio.proactor_events import BaseProactorEventLoop
from contextlib import suppress
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from nablab.cli.subcommands import serve
from nablab.cli.terminal import DEFAULT_PORT
from nablab.hosting.config import Config
from nablab.watch.monitor.sockets import Options, Sockets
from nablab.web import listening
from nablab_engine import InputError
from tests.servers import Server


@pytest.mark.skipif(not socket.has_dualstack_ipv6(), reason="needs IPv6")
def test_a_server_on_every_ipv6_address_also_serves_ipv4_which_its_students_link_uses(tmp_path):
    with Server(tmp_path, "--host", "::") as server:
        for host in ("127.0.0.1", "[::1]"):
            assert httpx.get(f"http://{host}:{server.port}/health", trust_env=False).is_success


@pytest.mark.parametrize("whose", ["server", "monitor's page", "monitor's recorder"])
def test_a_connection_sends_without_waiting_for_an_acknowledgement(whose):
    monitor = Sockets(Options(False, None, None, 0, False))
    with listening.listen("127.0.0.1", 0) as own, monitor.page, monitor.recorder:
        listener = {"server": own, "monitor's page": monitor.page, "monitor's recorder": monitor.recorder}[whose]
        with socket.create_connection(listener.getsockname()), listener.accept()[0] as accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


@pytest.fixture(params=["darwin", "win32"])
def lenient_system(request, monkeypatch):
    """Sockets that refuse a port only to the very address that holds it. None of them is real."""
    held = set()

    class Socket:
        def __init__(self, *_):
            self.address, self.options = None, {}

        def setsockopt(self, _, option, value):
            self.options[option] = value

        def bind(self, address):
            takes_over = request.param == "win32" and self.options.get(socket.SO_REUSEADDR)
            if address in held and not takes_over:
                raise OSError(errno.EADDRINUSE, "Address already in use")
            held.add(address)
            self.address = address

        def __enter__(self):
            return self

        def __exit__(self, *_):
            held.discard(self.address)

    def create_server(address, **_):
        (server := Socket()).bind(address)
        return server

    sockets = SimpleNamespace(**vars(socket) | {"socket": Socket, "create_server": create_server})
    monkeypatch.setattr(listening, "socket", sockets)
    monkeypatch.setattr(listening, "sys", SimpleNamespace(platform=request.param))


@pytest.mark.usefixtures("lenient_system")
@pytest.mark.parametrize("anywhere", ["0.0.0.0", "::"])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_port_is_not_shared_with_a_server_on_an_overlapping_address(anywhere, order):
    first, second = order(["127.0.0.1", anywhere])
    assert listening.listen(first, None).address == (first, DEFAULT_PORT)
    assert listening.listen(second, None).address == (second, 0)
    with pytest.raises(InputError, match=f"port {DEFAULT_PORT}.*in use"):
        listening.listen(second, DEFAULT_PORT)


@pytest.mark.usefixtures("lenient_system")
def test_servers_on_separate_addresses_may_have_one_port():
    for host in ("127.0.0.1", "192.168.1.5"):
        assert listening.listen(host, DEFAULT_PORT).address == (host, DEFAULT_PORT)


class AbortingProactor:
    """Stands for Windows' IocpProactor. Its first connection is aborted, and its second arrives."""

    def __init__(self):
        self.accepts = 0

    def set_loop(self, loop):
        self.loop = loop

    def accept(self, listener):
        self.accepts += 1
        future = self.loop.create_future()
        if self.accepts == 1:
            future.set_exception(OSError(errno.EINVAL, "The specified network name is no longer available"))
        elif self.accepts == 2:
            ours, theirs = socket.socketpair()
            theirs.close()
            future.set_result((ours, ("127.0.0.1", 1)))

        async def accept_coro():  # as in CPython
            with suppress(asyncio.CancelledError):
                await future

        self.loop.create_task(accept_coro())
        return future

    def select(self, timeout):
        time.sleep(min(timeout or 0, 0.01))
        return []

    def recv_into(self, *_):
        return self.loop.create_future()

    def close(self, *_):
        pass

    _stop_serving = close


class WindowsLoop(BaseProactorEventLoop):
    def __init__(self, proactor=None):
        super().__init__(proactor or AbortingProactor())


def outlives_an_aborted_connection(new_loop):
    arrived = []

    class Greeter(asyncio.Protocol):
        def connection_made(self, transport):
            arrived.append(transport)
            transport.abort()

    async def serve_until_settled():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = await asyncio.get_running_loop().create_server(Greeter, sock=listener)
            while not arrived and listener.fileno() != -1:
                await asyncio.sleep(0.01)
            server.close()

    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(serve_until_settled())
    gc.collect()  # a failed task is logged when it is freed
    return bool(arrived)


def test_on_windows_the_server_outlives_an_aborted_connection(monkeypatch, tmp_path, caplog):
    """This runs CPython's own proactor loop, with the loop that `nablab serve` asks uvicorn for."""
    factories = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, _: factories.append(self.config.get_loop_factory))
    monkeypatch.setattr("nablab.web.server.Server", lambda *_: None)
    monkeypatch.setattr("nablab.web.app.create_app", lambda _: None)
    monkeypatch.setattr(uvicorn.Config, "configure_logging", lambda _: None)
    serve.serve(Config(store=tmp_path), None, SimpleNamespace(getsockname=lambda: ("", 1)), open_browser=False)
    monkeypatch.setattr(asyncio, "IocpProactor", AbortingProactor, raising=False)
    monkeypatch.setattr(asyncio, "ProactorEventLoop", WindowsLoop, raising=False)

    def servers_loop():
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", "win32")
            loop = factories[0]()()
        assert isinstance(loop, WindowsLoop), "on Windows, a selector loop fails past 512 sockets"
        return loop

    assert not outlives_an_aborted_connection(WindowsLoop), "CPython has mended this, so the workaround can go"
    assert "never retrieved" in caplog.text
    caplog.clear()
    assert outlives_an_aborted_connection(servers_loop)
    assert caplog.text == ""
