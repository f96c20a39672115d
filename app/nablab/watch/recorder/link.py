"""The socket to the monitor. It has no thread and never blocks, so a slow or dead monitor cannot stall training."""

import json
import socket
from typing import Any

from nablab.watch.messages import Invitation

MOST_WAITING_BYTES = 8_000_000
NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)  # a script may have asked to die of SIGPIPE
ENCODER = json.JSONEncoder(default=vars, check_circular=False)


class Link:
    def __init__(self, invitation: Invitation) -> None:
        self._socket = socket.create_connection(("127.0.0.1", invitation.port), timeout=1)
        self._socket.setblocking(False)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._outgoing, self._incoming = bytearray(f"{invitation.secret}\n".encode()), b""

    def send(self, message: object) -> None:
        """A message is dropped if the monitor is far behind."""
        if len(self._outgoing) < MOST_WAITING_BYTES:
            self._outgoing += ENCODER.encode(message).encode() + b"\n"
        self._flush()

    def receive(self, seconds: float = 0) -> list[dict[str, Any]]:
        """Return the orders that have come. This raises `OSError` once the monitor has gone."""
        self._flush()
        try:
            if seconds:
                self._socket.settimeout(seconds)
            if not (received := self._socket.recv(65536)):
                raise ConnectionResetError
        except (BlockingIOError, TimeoutError):
            return []
        finally:
            if seconds:
                self._socket.setblocking(False)
        *lines, self._incoming = (self._incoming + received).split(b"\n")
        return [json.loads(line) for line in lines]

    def close(self) -> None:
        self._socket.close()

    def _flush(self) -> None:
        try:
            while self._outgoing:
                del self._outgoing[: self._socket.send(self._outgoing, NO_SIGNAL)]
        except BlockingIOError:
            pass
