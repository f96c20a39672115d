"""Each part of a frame is packed once and cached. Each page is then sent the parts that it does not have yet."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from nablab.protocol.parts import JobProgress, Reply
from nablab.protocol.wire import failure, pack
from nablab.workspace.sharing import PRIVATE, Sketch, is_withheld
from nablab.workspace.turns import TurnResult
from nablab_engine import InputError

CURVE_LOG_BYTES = 100_000
CREDITS = 2  # this many frames may be on their way before the page says that it has drawn one


class FrameCache:
    """Holds the latest of each part. The curves are a log instead: all their rows once, and then the new ones."""

    def __init__(self) -> None:
        self.basics: dict[str, bytes] = {}  # the outline and the clock
        self.views: dict[str, bytes] = {}
        self.drawings = 0  # how many turns have drawn the views
        self.curves: list[bytes] = []
        self.sketch: Sketch | None = None
        self.upload: str | None = None  # these three are as in `TurnResult`
        self.viewed_uploads: dict[str, str] = {}
        self.uses_uploads = False
        self.unserved_views: set[str] = set()  # followers asked for these, past the limit
        self._added_curve_bytes = 0

    @property
    def wants_whole_curves(self) -> bool:
        return not self.curves or self._added_curve_bytes > len(self.curves[0]) + CURVE_LOG_BYTES

    def update(self, result: TurnResult) -> None:
        if result.outline:
            self.basics["outline"] = result.outline
            self.upload, self.uses_uploads = result.upload, result.uses_uploads
        if result.clock and result.clock != self.basics.get("clock"):
            self.basics["clock"] = result.clock
        if result.views is not None:
            self.views = {key: kept for key, part in result.views.items() if (kept := part or self.views.get(key))}
            self.viewed_uploads, self.drawings = result.viewed_uploads, self.drawings + 1
        if result.curves and result.has_whole_curves:
            self.curves, self._added_curve_bytes = [result.curves], 0
        elif result.curves:
            self.curves.append(result.curves)
            self._added_curve_bytes += len(result.curves)
        self.sketch = result.sketch or self.sketch


class FrameStream:
    """Makes one page's frames. A slow page skips frames, and never holds up training or another page."""

    def __init__(self, cache: FrameCache, wake: Callable[[], None]) -> None:
        self.wake = wake  # tells the sender that there may be a new frame
        self._cache = self._own_cache = cache
        self.views: list[str] = []
        self.visible = False
        self.unacknowledged = 0
        self.wall_name: str | None = None  # the page's own run has this name on a room's wall
        self.room_part = b""  # it waits for the next frame
        self._shared_upload: str | None = None
        self._sent: dict[str, bytes] = {}
        self._curves: list[bytes] = []  # the log that `_cursor` points into
        self._cursor = self._drawings = 0
        self.answers: list[dict[str, Any]] = []
        self._progress: dict[int, Any] = {}

    @property
    def is_following(self) -> bool:
        return self._cache is not self._own_cache

    @property
    def is_ready(self) -> bool:
        return self.unacknowledged < CREDITS

    @property
    def wants_views(self) -> bool:
        """One drawing may wait for a credit. Otherwise frames with only a clock could take every credit in turn."""
        return self.is_ready or self._drawings == self._cache.drawings

    def show(self, cache: FrameCache, shared_upload: str | None, room_part: bytes) -> None:
        """Show the teacher's workspace or the page's own. Of the teacher's uploads, only one may be seen."""
        if cache is not self._cache:
            self._cache, self._sent, self._curves = cache, {}, []
        self._shared_upload, self.room_part = shared_upload, room_part
        self.wake()

    def watch(self, views: list[str], visible: bool) -> None:
        self.views, self.visible = views, visible
        self._sent = {key: part for key, part in self._sent.items() if key in ("outline", "clock", *views)}

    def answer(self, number: int | None, answer: Reply) -> None:
        """Send a result or an error. It needs no credit, and arrives with the frame that shows its effect."""
        self.answers.append({"id": number, **answer})
        self.wake()

    def report(self, job: int, progress: Any) -> None:
        self._progress[job] = progress
        self.wake()

    def next_frame(self) -> bytes:
        parts = self._changed_parts() if self._cache.basics else []
        parts += [
            pack("progress", **JobProgress(id=job, progress=progress)) for job, progress in self._progress.items()
        ]
        parts += [pack("answer", **answer) for answer in self.answers]
        self._progress, self.answers = {}, []
        frame = b"".join(parts)
        self.unacknowledged += bool(frame)
        return frame

    def _changed_parts(self) -> list[bytes]:
        cache = self._cache
        latest = {key: part for key in self.views if (part := self._view(key))} | cache.basics
        changed = {key: part for key, part in latest.items() if part is not self._sent.get(key)}
        self._sent |= changed
        self._drawings = cache.drawings
        if self._curves is not cache.curves:
            self._curves, self._cursor = cache.curves, 0
        # The outline comes before the views, since the page needs it to draw them.
        parts = [self.room_part, *(changed.pop(key) for key in cache.basics if key in changed), *changed.values()]
        parts += self._curves[self._cursor :]
        self.room_part, self._cursor = b"", len(self._curves)
        return parts

    def _view(self, key: str) -> bytes | None:
        if self.is_following and is_withheld(self._cache.viewed_uploads.get(key), self._shared_upload):
            return refused_view(key, PRIVATE)
        if key in self._cache.unserved_views:
            return refused_view(key, "the class is looking at too many views at once; fork the run to see this one")
        return self._cache.views.get(key)


@lru_cache(256)
def refused_view(key: str, reason: str) -> bytes:
    return pack("view", key=key, **failure(InputError(reason)))
