"""Reading one socket's messages. Each is a JSON object with a `type`, and an `id` if it wants an answer."""

import asyncio
from typing import Annotated, Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import Field
from pydantic_core import from_json

from nablab.jobs import Context, Job
from nablab.plugins import parse
from nablab.server.session import Session
from nablab.server.viewer import Viewer
from nablab.wire import failure
from nablab.workers import Workers
from nablab_engine import InputError
from nablab_engine.schema import Checked

MOST_JOBS = 4


class Watch(Checked):
    views: list[Annotated[str, Field(max_length=4000)]] = Field(max_length=40)
    visible: bool


class Conversation:
    def __init__(self, socket: WebSocket, session: Session, workers: Workers) -> None:
        self.viewer, self._workers = Viewer(socket, session), workers
        self._jobs: dict[int, asyncio.Task[None]] = {}

    async def hold(self) -> None:
        """Until the page leaves or stalls."""
        session = self.viewer.session
        session.viewers.add(self.viewer)
        tasks = [asyncio.create_task(self._listen()), asyncio.create_task(self.viewer.send_frames())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        except (WebSocketDisconnect, TimeoutError):
            pass
        finally:
            session.viewers.discard(self.viewer)
            for task in (*tasks, *self._jobs.values()):
                task.cancel()

    async def _listen(self) -> None:
        while (event := await self.viewer.socket.receive())["type"] == "websocket.receive":
            number = None
            try:
                message = read_message(event.get("text"))
                number = message.pop("id", None)
                self._handle(number, message)
            except InputError as error:
                self.viewer.tell({"id": number, **failure(error)})

    def _handle(self, number: int | None, message: dict[str, Any]) -> None:
        fields = {key: value for key, value in message.items() if key != "type"}
        match message["type"]:
            case "ack":
                self.viewer.acknowledge()
            case "watch":
                self.viewer.watch(**dict(Watch.check(fields)))
            case "job":
                self._start_job(number, parse(Job, fields.get("name"), fields.get("fields", {})))
            case "cancel_job":
                if number in self._jobs:
                    self._jobs[number].cancel()
            case _:
                self.viewer.session.submit(message, lambda answer: self.viewer.tell({"id": number, **answer}))

    def _start_job(self, number: int | None, job: Job) -> None:
        if number is None or number in self._jobs:
            raise InputError("a job needs an id of its own")
        if len(self._jobs) >= MOST_JOBS:
            raise InputError(f"{MOST_JOBS} jobs are running already; wait for one, or cancel it")
        self._jobs[number] = asyncio.create_task(self._run_job(number, job))
        self._jobs[number].add_done_callback(lambda _: self._jobs.pop(number))

    async def _run_job(self, number: int, job: Job) -> None:
        context = Context(self.viewer.session, self._workers, lambda progress: self.viewer.report(number, progress))
        try:
            self.viewer.tell({"id": number, "result": await job.run(context)})
        except Exception as error:
            self.viewer.tell({"id": number, **failure(error)})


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
