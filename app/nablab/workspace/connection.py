"""One page's messages. Each is a JSON object with a `type`, and with an `id` if it wants an answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from pydantic import Field
from pydantic_core import from_json

from nablab.protocol.registry import parse
from nablab.protocol.wire import failure
from nablab.workspace.channel import Channel
from nablab.workspace.jobs import Job
from nablab.workspace.procedures import Procedure
from nablab.workspace.stream import FrameStream
from nablab_engine import InputError
from nablab_engine.schema import Checked


class Following(InputError):
    """A follower tried to change the run."""

    def __init__(self) -> None:
        super().__init__("this is the teacher's run: fork it to make it your own")


class Watch(Checked):
    views: list[Annotated[str, Field(max_length=4000)]] = Field(max_length=40)
    visible: bool


class Connection(ABC):
    """Takes a page's messages, and gives its frames. A subclass decides where jobs run."""

    def __init__(self, own: Channel, on_frame: Callable[[], None]) -> None:
        self.own = self.shown = own  # they differ while the page follows a teacher
        self.stream = FrameStream(own.cache, on_frame)
        self._jobs: dict[int, Any] = {}  # by the id of the message that started each
        own.owners.add(self.stream)
        own.viewers.add(self.stream)

    def receive(self, text: str | None) -> None:
        number = None
        try:
            fields = read_message(text)
            number = fields.pop("id", None)
            self.handle(fields.pop("type"), number, fields)
        except InputError as error:
            self.stream.answer(number, failure(error))

    def handle(self, kind: str, number: Any, fields: dict[str, Any]) -> None:
        match kind:
            case "ack":
                self.stream.unacknowledged = max(self.stream.unacknowledged - 1, 0)
                self.shown.on_page_ready()
                self.stream.wake()
            case "ping":
                self.stream.answer(number, {"result": None})
            case "watch":
                self.stream.watch(**dict(Watch.check(fields)))
                self.shown.wake()
            case "cancel_job":
                if number in self._jobs:
                    self.cancel_job(number)
            case _ if self.stream.is_following:
                raise Following
            case "job":
                job = parse(Job, fields.get("name"), fields.get("fields", {}))
                self.start_job(self.job_id(number), job.procedure(partial(self.stream.report, number)))
            case _:
                self.own.submit({"type": kind, **fields}, partial(self.stream.answer, number))

    def next_frame(self) -> bytes:
        """The frame is empty if nothing is new, or if the page is not ready for one."""
        stream = self.stream
        # A hidden page gets no frames of a run that other pages keep going.
        is_interested = stream.visible or stream.room_part or not self.shown.is_watched
        return stream.next_frame() if stream.answers or (stream.is_ready and is_interested) else b""

    def job_id(self, number: int | None) -> int:
        if number is None or number in self._jobs:
            raise InputError("a job needs an id of its own")
        return number

    @abstractmethod
    def start_job(self, number: int, procedure: Procedure[object]) -> None:
        """Run a procedure, and answer with its result or its error."""

    @abstractmethod
    def cancel_job(self, number: int) -> None:
        """A job that is cancelled gets no answer."""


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
