"""This connection runs over a websocket. It limits the rate of messages, and handles those that are for a room."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect

from nablab.hosting.session import Session
from nablab.hosting.viewer import Viewer
from nablab.web.room import Attend, Room, Teach
from nablab_engine import InputError

# Against the message rate, this many bytes count as one more message, and a fork counts as this many messages.
BYTES_A_MESSAGE, MESSAGES_A_FORK = 10_000, 100
SEND_SECONDS = 10
# Followers share a budget of frames, since each frame costs the event loop a send and an acknowledgement.
FOLLOWER_FRAME_RATE, ALL_FOLLOWERS_FRAME_RATE = 30, 4200


class SocketViewer(Viewer):
    def __init__(self, socket: WebSocket, session: Session, is_teacher: bool, room: Room | None) -> None:
        super().__init__(session, is_teacher)
        self._socket, self._room = socket, room

    async def serve(self) -> None:
        """Returns when the page leaves or stalls. Raises `Flood` if the page sends too much."""
        if self._room:
            self._room.join(self)
        tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self._send_frames())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                # Sending on a socket that has just closed is a RuntimeError.
                with suppress(WebSocketDisconnect, TimeoutError, *([RuntimeError] if task is tasks[1] else [])):
                    task.result()
        finally:
            self.leave()
            if self._room:
                self._room.leave(self)
            for task in tasks:
                task.cancel()

    async def _listen(self) -> None:
        while (event := await self._socket.receive())["type"] == "websocket.receive":
            text = event.get("text")
            if text == '{"type":"ack"}' and self.stream.unacknowledged:
                self.handle("ack", None, {})  # the server asked for it, so it is not counted
            else:
                self.own.visitor.spend(1 + len(text or event.get("bytes") or "") / BYTES_A_MESSAGE)
                self.receive(text)

    async def _send_frames(self) -> None:
        while await self._has_frame.wait():
            self._has_frame.clear()
            if frame := self.next_frame():
                async with asyncio.timeout(SEND_SECONDS):
                    await self._socket.send_bytes(frame)
                if self.stream.is_following:
                    viewers = len(self.shown.viewers)
                    await asyncio.sleep(max(1 / FOLLOWER_FRAME_RATE, viewers / ALL_FOLLOWERS_FRAME_RATE))

    def handle(self, kind: str, number: Any, fields: dict[str, Any]) -> None:
        match kind:
            case "teach":
                self.room.teach(self, Teach.check(fields))
                self.stream.answer(number, {"result": None})
            case "attend":
                self.room.attend(self, Attend.check(fields))
                self.stream.answer(number, {"result": None})
            case "overview":
                self.stream.answer(number, {"result": self.room.overview(self)})
            case "fork_teachers_run":
                self.own.visitor.spend(MESSAGES_A_FORK)
                self._start(self.job_id(number), partial(self.room.fork, self))
            case _:
                super().handle(kind, number, fields)

    @property
    def room(self) -> Room:
        if not self._room:
            raise InputError("this server is for one person; for a class, start nablab with --host 0.0.0.0")
        return self._room
