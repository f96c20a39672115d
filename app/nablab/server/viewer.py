"""One socket's place in a session's stream."""

import asyncio
from typing import Any

from fastapi import WebSocket

from nablab.server.session import Session
from nablab.wire import pack

CREDITS = 2  # frames that may be on their way before the page says that it has drawn one
SEND_SECONDS = 10


class Viewer:
    """A slow page skips pictures, and never holds up training or another page."""

    def __init__(self, socket: WebSocket, session: Session) -> None:
        self.socket, self.session = socket, session
        self.views: list[str] = []
        self.visible = False
        self.credits = CREDITS
        self._sent: dict[str, bytes] = {}
        self._curves: list[bytes] = []  # the log that `_cursor` points into
        self._cursor = 0
        self._messages: list[dict[str, Any]] = []
        self._reports: dict[int, Any] = {}
        self._wake = asyncio.Event()

    def watch(self, views: list[str], visible: bool) -> None:
        self.views, self.visible = views, visible
        self._sent = {key: part for key, part in self._sent.items() if key in ("outline", "clock", *views)}
        self.session.wake()

    def acknowledge(self) -> None:
        self.credits = min(self.credits + 1, CREDITS)
        self.session.ready_to_draw()
        self.wake()

    def tell(self, message: dict[str, Any]) -> None:
        """Send an answer or an error. It needs no credit, and arrives with the frame that shows its effect."""
        self._messages.append(message)
        self.wake()

    def report(self, job: int, progress: Any) -> None:
        self._reports[job] = progress
        self.wake()

    def wake(self) -> None:
        self._wake.set()

    async def send_frames(self) -> None:
        while True:
            await self._wake.wait()
            self._wake.clear()
            if (self.credits or self._messages) and (frame := self._next_frame()):
                self.credits = max(self.credits - 1, 0)
                async with asyncio.timeout(SEND_SECONDS):
                    await self.socket.send_bytes(frame)

    def _next_frame(self) -> bytes:
        session = self.session
        keys = [key for key in ("outline", "clock", *self.views) if key in session.parts]
        news = {key: session.parts[key] for key in keys if session.parts[key] is not self._sent.get(key)}
        self._sent |= news
        if self._curves is not session.curves:
            self._curves, self._cursor = session.curves, 0
        parts = [*news.values(), *self._curves[self._cursor :]]
        parts += [pack("progress", id=job, progress=progress) for job, progress in self._reports.items()]
        parts += [pack("answer", **message) for message in self._messages]
        self._cursor, self._reports, self._messages = len(self._curves), {}, []
        return b"".join(parts)
