"""A whole workspace in one thread, with no server: messages go in, and frames come out."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np
from pydantic_core import to_json

from nablab.protocol.registry import parse
from nablab.protocol.wire import failure
from nablab.workspace.channel import Channel
from nablab.workspace.connection import Connection
from nablab.workspace.files import FileContext, FileOperation
from nablab.workspace.procedures import Calls, Place, Procedure
from nablab.workspace.runner import TurnRunner
from nablab.workspace.scheduling import Scheduler
from nablab.workspace.storage import discard, storing
from nablab.workspace.turns import SLICE_SECONDS
from nablab.workspace.workspace import Workspace


class LocalConnection(Connection):
    """Pass each of the page's messages to `receive`. Call `poll` after each, and whenever `wait` seconds are up.

    With an executor, a job's long calls are made there, `calls_at_once` at a time. Then poll when one ends, too.
    """

    slice_seconds = SLICE_SECONDS

    def __init__(self, workspace: Workspace, executor: Executor | None = None, calls_at_once: int = 1) -> None:
        super().__init__(Channel(self._wake), on_frame=lambda: None)
        self._runner = TurnRunner(workspace, Scheduler())
        self._executor, self._calls_at_once = executor, calls_at_once
        self.wait: float | None = 0.0  # with None, nothing happens until the next message

    def receive_file_request(self, number: int, name: str, fields: Mapping[str, Any], file: bytes = b"") -> None:
        """Start a file operation. Its answer holds the bytes that a server would send: a file, or JSON."""
        self.start_job(self.job_id(number), self._transfer(name, fields, file))

    def poll(self) -> bytes:
        """Take one turn, and move each job on by one call. Returns the next frame, which may be empty."""
        if self.wait is not None:
            request = self.own.next_request(self.slice_seconds)
            result = self._runner.turn(request)
            self.wait = result.wait
            self.own.deliver(request, result)
        for number, job in list(self._jobs.items()):
            if not next(job, False):
                del self._jobs[number]
        return self.next_frame()

    def start_job(self, number: int, procedure: Procedure[object]) -> None:
        self._jobs[number] = self._perform(number, procedure)
        self._wake()

    def cancel_job(self, number: int) -> None:
        self._jobs.pop(number).close()

    def _wake(self) -> None:
        self.wait = 0.0

    def _perform(self, number: int, procedure: Procedure[object]) -> Iterator[bool]:
        """Stops after each call, so that turns come in between."""
        with closing(procedure):
            try:
                while calls := next(procedure):
                    if self._executor and calls.place in (Place.BACKGROUND, Place.SANDBOX):
                        yield from self._call_elsewhere(calls, self._executor)
                    else:
                        yield from self._call_here(number, calls)
            except StopIteration as end:
                self.stream.answer(number, {"result": end.value})
            except Exception as error:
                self.stream.answer(number, failure(error))

    def _call_here(self, number: int, calls: Calls) -> Iterator[bool]:
        for position, arguments in enumerate(calls.arguments):
            if calls.place is Place.WORKSPACE:
                calls.on_result(position, self._runner.call(number, calls.function, *arguments))
            else:
                calls.on_result(position, calls.function(*arguments))
            self._wake()
            yield True

    def _call_elsewhere(self, calls: Calls, executor: Executor) -> Iterator[bool]:
        waiting = enumerate(calls.arguments)
        running: dict[Future[Any], int] = {}
        try:
            while True:
                for position, arguments in islice(waiting, self._calls_at_once - len(running)):
                    running[future := executor.submit(calls.function, *arguments)] = position
                    future.add_done_callback(lambda _: self._wake())
                if not running:
                    return
                yield True
                for future in [future for future in running if future.done()]:
                    calls.on_result(running.pop(future), future.result())
        finally:
            for future in running:
                future.cancel()

    def _transfer(self, name: str, fields: Mapping[str, Any], file: bytes) -> Procedure[object]:
        operation, storage = parse(FileOperation, name, fields), self._runner.workspace.storage
        path = storage.scratch()
        try:
            with storing():
                path.write_bytes(file)
            result = yield from operation.procedure(FileContext(storage, path))
            body = path.read_bytes() if result is path else result if isinstance(result, bytes) else to_json(result)
            return np.frombuffer(body, np.uint8)
        finally:
            discard(path)
