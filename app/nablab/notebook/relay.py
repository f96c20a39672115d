"""A watched training's monitor listens only on the kernel's own machine, so the kernel passes its page on."""

import threading
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed, InvalidHandshake
from websockets.sync.client import ClientConnection, connect

from nablab.notebook.sharing import kernel
from nablab.notebook.viewers import Send, Silence
from nablab_engine import InputError

START_SECONDS = 120  # the monitor answers once it has loaded its libraries
ENDED = "this watch is over; run its cell again"


class ShownMonitor:
    def __init__(self, url: str) -> None:
        kernel()
        self._address, self._headers = urlsplit(url), dict[str, str]()
        cookies, _ = self._get(f"?{self._address.query}")  # the monitor swaps its token for a cookie
        self._headers["Cookie"] = "; ".join(cookie.partition(";")[0] for cookie in cookies)
        # A monitor with no page ends with its training, and that may be over before the notebook shows the output.
        self._until_opened = ExitStack()
        self._connect(self._until_opened)

    def open(self, send: Send) -> "MonitorViewer":
        with self._until_opened:
            return MonitorViewer(self._connect(closer := ExitStack()), closer, send)

    def download(self, name: str) -> bytes:
        if name != "recording":
            raise InputError(f"a watched training has no file called {name:.60}")
        return self._get(name)[1]

    def _get(self, name: str) -> tuple[list[str], bytes]:
        try:
            with closing(HTTPConnection(self._address.netloc, timeout=START_SECONDS)) as monitor:
                monitor.request("GET", self._address.path + name, headers=self._headers)
                response = monitor.getresponse()
                return response.headers.get_all("Set-Cookie", []), response.read()
        except OSError:
            raise InputError(ENDED) from None

    def _connect(self, closer: ExitStack) -> ClientConnection:
        url = f"ws://{self._address.netloc}{self._address.path}socket"
        try:
            # A cell may keep Python busy for longer than a ping may take.
            options: dict[str, Any] = {"proxy": None, "max_size": None, "ping_interval": None}
            return closer.enter_context(connect(url, additional_headers=self._headers, **options))
        except (OSError, InvalidHandshake):
            raise InputError(ENDED) from None


class MonitorViewer:
    def __init__(self, socket: ClientConnection, closer: ExitStack, send: Send) -> None:
        self._socket, self.close, self._send, self._silence = socket, closer.close, send, Silence()
        threading.Thread(target=self._pass_frames_on, name="nablab page", daemon=True).start()

    def receive(self, text: str) -> None:
        self._silence.end()
        with suppress(ConnectionClosed):
            self._socket.send(text)

    def receive_file(self, number: int, name: str, fields: Mapping[str, Any], content: bytes) -> None:
        raise InputError("a watched training takes no files")

    def _pass_frames_on(self) -> None:
        with suppress(ConnectionClosed):
            while True:
                try:
                    frame = self._socket.recv(self._silence.next_wait() if kernel().is_running_cell else 1)
                    assert isinstance(frame, bytes)
                    self._send("frame", frame)
                except TimeoutError:
                    if kernel().is_running_cell:
                        self._socket.send('{"type":"ack"}')
        self._send("closed", reason=ENDED)
