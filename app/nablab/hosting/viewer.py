"""One socket's place in a session's stream."""

import asyncio
import time
from typing import Any

from fastapi import WebSocket

from nablab.hosting.board import refused_view
from nablab.hosting.session import Session
from nablab.protocol.wire import pack
from nablab.workspace.lending import PRIVATE, is_withheld

CREDITS = 2  # frames that may be on their way before the page says that it has drawn one
SEND_SECONDS = 10
# Followers share a budget of frames, since each one costs the event loop a send and an acknowledgement.
FOLLOWER_FRAME_RATE, ALL_FOLLOWERS_FRAME_RATE = 30, 4200


class Viewer:
    """A slow page skips pictures, and never holds up training or another page."""

    def __init__(self, socket: WebSocket, own: Session) -> None:
        self.socket, self.own = socket, own
        self.session = own  # the one that it is looking at
        self.views: list[str] = []
        self.visible = False
        self.wall_name: str | None = None  # the name under which its own run is on the wall
        self.shared_upload: str | None = None  # the one upload of the teacher's that it may see
        self.unacknowledged = 0
        self._sent: dict[str, bytes] = {}
        self._curves: list[bytes] = []  # the log that `_cursor` points into
        self._cursor = self._drawings = 0
        self._news = b""  # of the room
        self._messages: list[dict[str, Any]] = []
        self._reports: dict[int, Any] = {}
        self._wake = asyncio.Event()
        own.owners.add(self)
        own.viewers.add(self)

    @property
    def is_following(self) -> bool:
        return self.session is not self.own

    @property
    def is_ready(self) -> bool:
        return self.unacknowledged < CREDITS

    @property
    def wants_drawing(self) -> bool:
        """One drawing may wait for a credit. Otherwise frames with only a clock could take every credit in turn."""
        return self.is_ready or self._drawings == self.session.board.drawings

    def look_at(self, session: Session, shared_upload: str | None, news: bytes) -> None:
        """Take a seat in a room. The news of it goes out in the same frame as the first picture from there."""
        if session is not self.session:
            self.session.viewers.discard(self)
            self.session, self._sent, self._curves = session, {}, []
            session.viewers.add(self)
            session.wake()
        self.shared_upload, self._news = shared_upload, news
        self.wake()

    def leave(self) -> None:
        self.session.viewers.discard(self)
        self.own.owners.discard(self)
        self.own.active_at = time.monotonic()

    def watch(self, views: list[str], visible: bool) -> None:
        self.views, self.visible = views, visible
        self._sent = {key: part for key, part in self._sent.items() if key in ("outline", "clock", *views)}
        self.session.wake()

    def acknowledge(self) -> None:
        self.unacknowledged = max(self.unacknowledged - 1, 0)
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
            # A hidden page is not streamed a run that others keep going.
            wants_frame = self.is_ready and (self.visible or self._news or not self.session.is_watched)
            if (wants_frame or self._messages) and (frame := self._next_frame()):
                self.unacknowledged += 1
                async with asyncio.timeout(SEND_SECONDS):
                    await self.socket.send_bytes(frame)
                if self.is_following:
                    crowd = len(self.session.viewers)
                    await asyncio.sleep(max(1 / FOLLOWER_FRAME_RATE, crowd / ALL_FOLLOWERS_FRAME_RATE))

    def _next_frame(self) -> bytes:
        parts = self._pictures() if self.session.board.basics else []
        parts += [pack("progress", id=job, progress=progress) for job, progress in self._reports.items()]
        parts += [pack("answer", **message) for message in self._messages]
        self._reports, self._messages = {}, []
        return b"".join(parts)

    def _pictures(self) -> list[bytes]:
        board = self.session.board
        latest = {key: part for key in self.views if (part := self._view(key))} | board.basics
        changed = {key: part for key, part in latest.items() if part is not self._sent.get(key)}
        self._sent |= changed
        self._drawings = board.drawings
        if self._curves is not board.curves:
            self._curves, self._cursor = board.curves, 0
        # The outline comes before the views that are drawn to it.
        parts = [self._news, *(changed.pop(key) for key in board.basics if key in changed), *changed.values()]
        parts += self._curves[self._cursor :]
        self._news, self._cursor = b"", len(self._curves)
        return parts

    def _view(self, key: str) -> bytes | None:
        board = self.session.board
        if self.is_following and is_withheld(board.viewed_uploads.get(key), self.shared_upload):
            return refused_view(key, PRIVATE)
        if key in board.unserved_views:
            return refused_view(key, "the class is looking at too many views at once; fork the run to see this one")
        return board.views.get(key)
