"""Reading one socket's messages. Each is a JSON object with a `type`, and an `id` if it wants an answer."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import Field
from pydantic_core import from_json

from nablab.hosting.jobs import Context, Job
from nablab.hosting.session import Session
from nablab.hosting.viewer import Viewer
from nablab.hosting.workers import Workers
from nablab.protocol.registry import parse
from nablab.protocol.wire import failure
from nablab.web.room import Attend, Room, Teach
from nablab_engine import InputError
from nablab_engine.schema import Checked

MOST_JOBS = 4  # of one visitor
# What a message's length, and a fork, count as against the message rate.
BYTES_A_MESSAGE, MESSAGES_A_FORK = 10_000, 100


class Following(InputError):
    """A follower tried to change the run."""

    def __init__(self) -> None:
        super().__init__("this is the teacher's run: fork it to make it your own")


class Watch(Checked):
    views: list[Annotated[str, Field(max_length=4000)]] = Field(max_length=40)
    visible: bool


class Conversation:
    def __init__(self, socket: WebSocket, session: Session, workers: Workers, room: Room | None) -> None:
        self.viewer, self._visitor = Viewer(socket, session), session.visitor
        self._workers, self._room = workers, room
        self._jobs: dict[int, asyncio.Task[None]] = {}

    async def hold(self, is_teacher: bool) -> None:
        """Until the page leaves or stalls. Raises `Flood` if it says too much."""
        if self._room:
            self._room.join(self.viewer, is_teacher)
        tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self.viewer.send_frames())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                # Sending on a socket that has just closed is a RuntimeError.
                with suppress(WebSocketDisconnect, TimeoutError, *([RuntimeError] if task is tasks[1] else [])):
                    task.result()
        finally:
            self.viewer.leave()
            if self._room:
                self._room.leave(self.viewer)
            for task in (*tasks, *self._jobs.values()):
                task.cancel()

    async def _listen(self) -> None:
        while (event := await self.viewer.socket.receive())["type"] == "websocket.receive":
            text, number = event.get("text"), None
            if text == '{"type":"ack"}' and self.viewer.unacknowledged:
                self.viewer.acknowledge()  # the server asked for it, so it is free
                continue
            self._visitor.spend(1 + len(text or event.get("bytes") or "") / BYTES_A_MESSAGE)
            try:
                message = read_message(text)
                number = message.pop("id", None)
                self._handle(number, message)
            except InputError as error:
                self.viewer.tell({"id": number, **failure(error)})

    def _handle(self, number: int | None, message: dict[str, Any]) -> None:
        viewer, fields = self.viewer, {key: value for key, value in message.items() if key != "type"}

        def answer(result: object) -> None:
            viewer.tell({"id": number, "result": result})

        match message["type"]:
            case "ack":
                viewer.acknowledge()
            case "ping":
                answer(None)
            case "watch":
                viewer.watch(**dict(Watch.check(fields)))
            case "cancel_job":
                if number in self._jobs:
                    self._jobs[number].cancel()
            case "teach":
                self.room.teach(viewer, Teach.check(fields))
                answer(None)
            case "attend":
                self.room.attend(viewer, Attend.check(fields))
                answer(None)
            case "overview":
                answer(self.room.overview(viewer))
            case "fork_stage":
                self._visitor.spend(MESSAGES_A_FORK)
                self._start(number, lambda _: self.room.fork(viewer))
            case _ if viewer.is_following:
                raise Following
            case "job":
                self._start(number, parse(Job, fields.get("name"), fields.get("fields", {})).run)
            case _:
                viewer.own.submit(message, lambda reply: viewer.tell({"id": number, **reply}))

    @property
    def room(self) -> Room:
        if not self._room:
            raise InputError("this server is for one person; for a class, start nablab with --host 0.0.0.0")
        return self._room

    def _start(self, number: int | None, job: Callable[[Context], Awaitable[object]]) -> None:
        if number is None or number in self._jobs:
            raise InputError("a job needs an id of its own")
        if self._visitor.jobs >= MOST_JOBS:
            raise InputError(f"{MOST_JOBS} jobs are running already; wait for one, or cancel it")
        self._visitor.jobs += 1
        self._jobs[number] = asyncio.create_task(self._run(number, job))
        self._jobs[number].add_done_callback(lambda _: self._forget(number))

    async def _run(self, number: int, job: Callable[[Context], Awaitable[object]]) -> None:
        context = Context(self.viewer.own, self._workers, lambda progress: self.viewer.report(number, progress))
        try:
            self.viewer.tell({"id": number, "result": await job(context)})
        except Exception as error:
            self.viewer.tell({"id": number, **failure(error)})

    def _forget(self, number: int) -> None:
        del self._jobs[number]
        self._visitor.jobs -= 1


def read_message(text: str | None) -> dict[str, Any]:
    try:
        message = from_json(text or "", allow_inf_nan=False)
    except ValueError as error:
        raise InputError(f"a message should be JSON text: {error}") from None
    if not isinstance(message, dict) or not isinstance(message.get("type"), str):
        raise InputError("a message should be a JSON object with a type")
    if not isinstance(message.get("id", 0), int):
        raise InputError("a message's id should be a whole number")
    return message
