"""A run that is shown has one workspace, which all of its pages share. A thread takes its turns between cells."""

import copy
import logging
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from nablab.notebook.sharing import Background, kernel
from nablab.notebook.viewers import Send, Silence
from nablab.workspace.local import LocalConnection
from nablab.workspace.outline import clock, outline_stamp
from nablab.workspace.storage import Storage, discard
from nablab.workspace.workspace import Snapshot, Workspace
from nablab_engine import InputError, Recipe, Run
from nablab_engine.training.showing import ON_PROGRESS

FRAME_SECONDS = 1 / 25  # each frame is four of the notebook's messages, and Jupyter limits their rate
ABSENT_SECONDS = 10
DRAWING_SHARE = 0.1  # of the time of a cell that trains
CALLS_AT_ONCE = 8
log = logging.getLogger("nablab")


class NotebookWorkspace(Workspace):
    """A recipe from Python may name a file, which no page may do. Its rows are found by their digest instead."""

    def new_run(self, recipe: Recipe | Mapping[str, Any]) -> Run:
        return super().new_run(without_file(Recipe.check(recipe)))

    def snapshot(self, history: bool = False) -> Snapshot:
        return replace(super().snapshot(history), recipe=without_file(self.run.recipe))


def without_file(recipe: Recipe) -> Recipe:
    return recipe.updated({"data.file": None}) if recipe.data.file and recipe.data.digest else recipe


class RunViewer:
    """A page's messages wait in an inbox, until a thread that holds the lock reads them."""

    def __init__(self, session: "Session", send: Send) -> None:
        self.send, self._session, self._silence = send, session, Silence()
        self.connection = Connection(session)
        self._inbox: deque[Callable[[], None]] = deque()
        self._refresh_due = 0.0

    def receive(self, text: str) -> None:
        self._post(partial(self.connection.receive, text))

    def receive_file(self, number: int, name: str, fields: Mapping[str, Any], content: bytes) -> None:
        self._post(partial(self.connection.receive_file_request, number, name, fields, content))

    def close(self) -> None:
        self._post(partial(self._session.remove, self))

    @property
    def is_absent(self) -> bool:
        """A browser that is closed says nothing. Its page stops drawing, and then its run must stop training."""
        return not self.connection.stream.is_ready and time.monotonic() > self._silence.since + ABSENT_SECONDS

    def take_turn(self) -> None:
        self._read_inbox()
        if not self.is_absent and (frame := self.connection.poll()):
            self.send("frame", frame)

    def refresh(self) -> None:
        """Show how far a cell has trained. The page's commands and jobs wait for the end of the cell."""
        if (started := time.monotonic()) >= self._refresh_due:
            self._read_inbox()
            self.connection.stream.unacknowledged = 0
            if frame := self.connection.look():
                self.send("frame", frame)
            self._refresh_due = started + max(
                self._silence.next_wait(), (time.monotonic() - started) / DRAWING_SHARE
            )

    def _post(self, action: Callable[[], None]) -> None:
        self._inbox.append(action)
        self._silence.end()
        self._session.wake.set()

    def _read_inbox(self) -> None:
        while self._inbox:
            self._inbox.popleft()()


class Connection(LocalConnection):
    slice_seconds = FRAME_SECONDS

    def __init__(self, session: "Session") -> None:
        self._session = session
        super().__init__(session.workspace, Background(kernel().lock), CALLS_AT_ONCE)

    def look(self) -> bytes:
        """Return the next frame, without training or obeying a command."""
        request = replace(self.own.next_request(), commands={}, is_watched=False)
        self.own.deliver(request, self._runner.turn(request))
        return self.next_frame()

    def close(self) -> None:
        for number in list(self._jobs):
            self.cancel_job(number)

    def _wake(self) -> None:
        super()._wake()
        self._session.wake.set()


class Session:
    """The user's run is always the run on screen.

    Reset, Undo and a fix each put another `Run` on screen. So the user's object is not in the workspace itself:
    it shares the attributes of whichever run is on screen.
    """

    def __init__(self, run: Run) -> None:
        if run.setup.dtype != np.float32:
            raise InputError("the page works in float32, so it cannot show a run with another dtype")
        self.run, twin = run, copy.copy(run)
        twin.__dict__ = run.__dict__
        storage = Storage(Path(mkdtemp(prefix="nablab-")))
        weakref.finalize(self, discard, storage.folder)
        if run.recipe.data.digest:
            storage.keep_source(run.recipe.data, run.dataset.source)
        self.workspace = workspace = NotebookWorkspace("notebook", storage, twin)
        workspace.pace.playing = workspace.untouched = False
        workspace.active.info.wanted = True  # so it stays under Compare, whatever else is opened
        self.wake = threading.Event()
        self._viewers: list[RunViewer] = []
        self._joining = threading.Lock()
        self._is_driven = False

    def open(self, send: Send) -> RunViewer:
        with self._joining:
            self._viewers = [*self._viewers, viewer := RunViewer(self, send)]
            if not self._is_driven:
                self._is_driven, ON_PROGRESS[self.run] = True, self._on_progress
                kernel().listeners.add(self._on_cell)
                threading.Thread(target=self._drive, name="nablab page", daemon=True).start()
        send("cell", is_running=kernel().is_running_cell)
        return viewer

    def remove(self, viewer: RunViewer) -> None:
        viewer.connection.close()
        with self._joining:
            self._viewers = [other for other in self._viewers if other is not viewer]
        if not self._viewers:
            self.workspace.pace.playing = False

    def _drive(self) -> None:
        wait: float | None = 0.0
        while self._has_viewers():
            self.wake.wait(wait)
            with kernel().lock.held():
                self.wake.clear()
                started, wait = time.monotonic(), self._take_turns()
            time.sleep(max(0.0, started + FRAME_SECONDS - time.monotonic()))

    def _has_viewers(self) -> bool:
        """Once the last page has gone, nothing of the kernel's may keep this session alive."""
        with self._joining:
            if not self._viewers:
                self._is_driven = False
                del ON_PROGRESS[self.run]
                kernel().listeners.discard(self._on_cell)
            return self._is_driven

    def _take_turns(self) -> float | None:
        """Give each page a turn. Return the seconds until the next is due, or None if it waits for a message."""
        before = outline_stamp(self.workspace), clock(self.workspace)
        for viewer in self._viewers:
            self._guarded(viewer, viewer.take_turn)
        self.run.__dict__ = self.workspace.run.__dict__
        if len(self._viewers) > 1 and before != (outline_stamp(self.workspace), clock(self.workspace)):
            self._ask_for_turns()
        waits = [viewer.connection.wait for viewer in self._viewers if not viewer.is_absent]
        return min((wait for wait in waits if wait is not None), default=None)

    def _guarded(self, viewer: RunViewer, work: Callable[[], None]) -> None:
        """A fault ends one page. It must not end the other pages, or a cell's training."""
        try:
            work()
        except Exception as error:
            log.exception("The page has stopped")
            self.remove(viewer)
            viewer.send("closed", reason=f"the page has stopped ({error!r}); run its cell again")

    def _ask_for_turns(self) -> None:
        for viewer in self._viewers:
            viewer.connection.wait = 0.0

    def _on_progress(self) -> None:
        self.workspace.active.target_steps.clear()  # the cell has chosen another step
        if kernel().lock.is_mine:
            for viewer in self._viewers:
                self._guarded(viewer, viewer.refresh)
        else:
            self._ask_for_turns()
            self.wake.set()

    def _on_cell(self) -> None:
        for viewer in self._viewers:
            viewer.send("cell", is_running=kernel().is_running_cell)
        self._ask_for_turns()
        self.wake.set()


# A session holds its run, so no other run can come to have the same id.
SESSIONS: weakref.WeakValueDictionary[int, Session] = weakref.WeakValueDictionary()
# A cell that is run again closes its page and then opens another, which should find the compared runs still there.
LATEST: deque[Session] = deque(maxlen=4)


def session_of(run: Run) -> Session:
    session = SESSIONS.get(id(run)) or SESSIONS.setdefault(id(run), Session(run))
    if session not in LATEST:
        LATEST.append(session)
    return session


class ShownRun:
    """Jupyter never frees a widget. So once its first page has opened, this holds its run only weakly."""

    def __init__(self, run: Run) -> None:
        kernel()  # from here on, cells and pages take turns
        self._unopened: Session | None = session_of(run)
        self._run = weakref.ref(run)

    def open(self, send: Send) -> RunViewer:
        if (run := self._run()) is None:
            raise InputError("this run is no longer in the kernel; run its cell again")
        viewer, self._unopened = session_of(run).open(send), None
        return viewer

    def download(self, name: str) -> bytes:
        raise InputError(f"a run has no file called {name:.60}")
