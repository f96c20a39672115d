"""This is the Python side of the Web Workers. One holds the tab's workspace, and helpers make its jobs' calls."""

import itertools
import json
import pickle
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

import nablab.site.deferred  # noqa: F401 (the browser imports it first, so the rehearsal must see its imports)
from nablab.protocol.registry import kinds_of
from nablab.workspace.commands import Command
from nablab.workspace.jobs import Job
from nablab.workspace.local import LocalConnection
from nablab.workspace.runner import TurnRunner
from nablab.workspace.scheduling import Scheduler
from nablab.workspace.storage import Storage
from nablab.workspace.turns import TurnRequest
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from nablab_engine.data.images.browser import with_decoder
from nablab_engine.training.cost import Cost, admitting, peak_bytes

STORAGE = Storage(Path("/storage"))  # mirror.js copies this folder to the helpers and to the browser's database
MEMORY_BYTES = 2_000_000_000  # WebAssembly can address 4 GB, and that also holds Python and its free lists
KEEP_SECONDS = 7 * 24 * 3600
# The page uses one of these only if it asks for at least the numbers here.
FIRST_VIEWS = [("boundary", {}), ("points", {}), ("readings", {}), ("diagram", {"units": 8})]


class Helpers(Executor):
    """Sends each call to a helper, through helpers.js. Cancelling its future stops the call."""

    def __init__(self, pool: Any) -> None:
        self._pool, self._numbers = pool, itertools.count()
        self._futures: dict[int, Future[Any]] = {}

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        number = next(self._numbers)
        self._pool.start(number, pickle.dumps((function, arguments)))
        future = self._futures[number] = Future()
        future.add_done_callback(lambda _: self._forget(number))
        return future

    def settle(self, number: int, answer: Any) -> None:
        """The answer is a JavaScript array of pickled bytes, or the reason why the helper stopped."""
        result = InputError(answer) if isinstance(answer, str) else pickle.loads(answer.to_bytes())
        future = self._futures[number]
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)

    def _forget(self, number: int) -> None:
        if self._futures.pop(number).cancelled():
            self._pool.cancel(number)


class BrowserConnection(LocalConnection):
    slice_seconds = 0.06  # drawing the views is slower here, so at full speed it is done less often

    def __init__(self, name: str, pool: Any) -> None:
        STORAGE.expire(KEEP_SECONDS)
        self.workspace, self.helpers = Workspace(name, STORAGE), Helpers(pool)
        super().__init__(self.workspace, self.helpers, pool.callsAtOnce)

    def receive_file(self, number: int, name: str, fields: str, content: Any) -> None:
        self.receive_file_request(number, name, json.loads(fields), content.to_bytes())

    def poll(self) -> bytes:
        with admitting(self._admit):
            return super().poll()

    def _admit(self, run: Run, cost: Cost) -> None:
        check_memory([cost, *(other.run.cost for other in self.workspace.open_runs if other.run is not run)])


def check_memory(costs: Iterable[Cost]) -> None:
    if (needed := peak_bytes(list(costs))) > MEMORY_BYTES:
        raise InputError(
            f"your runs would take {needed / 1e6:,.0f} MB, and a browser tab has {MEMORY_BYTES / 1e6:,.0f} MB for "
            "them: remove some under Compare, try a smaller network or batch, or install nablab"
        )


async def make_call(call: Any, decode: Any, progress: Any) -> bytes:
    """A helper runs this for each call. It returns the pickled result or error."""
    try:
        function, arguments = pickle.loads(call.to_bytes())
        with admitting(lambda _, cost: check_memory([cost])):
            return pickle.dumps(await with_decoder(decode, progress, function, *arguments))
    except MemoryError:
        return pickle.dumps(
            InputError("this needs more memory than a browser tab has; the installed nablab has more")
        )
    except InputError as error:
        return pickle.dumps(error)
    except Exception:
        return pickle.dumps(RuntimeError(traceback.format_exc()))


def first_frame() -> bytes:
    """Returns the first run at step 0, which the page shows while Python loads. The builder calls this."""
    for base in (Command, Job):
        kinds_of(base)
    keys = [json.dumps(view) for view in FIRST_VIEWS]
    # A run that nobody watches does not train.
    request = TurnRequest(
        commands={},
        seconds=0,
        views=set(keys),
        follower_views=set(),
        is_watched=False,
        wants_views=True,
        wants_whole_curves=True,
        wants_sketch=False,
    )
    workspace = Workspace("", STORAGE)
    result = TurnRunner(workspace, Scheduler()).turn(request)
    workspace.run.seek(100)  # so that the rehearsal sees what training imports
    parts = [result.outline, result.clock, result.curves, *((result.views or {})[key] for key in keys)]
    return b"".join(filter(None, parts))
