"""The latest frame of a workspace, packed once for any number of viewers."""

from functools import lru_cache
from typing import Any

from nablab.hosting.host import Reply, Request
from nablab.protocol.wire import failure, pack
from nablab_engine import InputError

CURVE_LOG_BYTES = 100_000


class Board:
    def __init__(self) -> None:
        # The latest of each part. Curves are a log instead: all of them once, and then the news.
        self.basics: dict[str, bytes] = {}
        self.views: dict[str, bytes] = {}
        self.drawings = 0  # how many turns have drawn the views
        self.curves: list[bytes] = []
        self.sketch: dict[str, Any] | None = None
        # These tell which of the owner's uploads the run on screen is on, and each view.
        self.upload: str | None = None
        self.viewed_uploads: dict[str, str] = {}
        self.holds_private = False  # any run is on an upload
        self.unserved_views: set[str] = set()  # of followers, who wanted too many
        self._news_bytes = 0

    @property
    def wants_whole_curves(self) -> bool:
        return not self.curves or self._news_bytes > len(self.curves[0]) + CURVE_LOG_BYTES

    def post(self, request: Request, reply: Reply) -> None:
        if reply.outline:
            self.basics["outline"] = reply.outline
            self.upload, self.holds_private = reply.upload, reply.holds_private
        if reply.clock != self.basics.get("clock"):
            self.basics["clock"] = reply.clock
        if reply.views is not None:
            self.views = {key: kept for key, part in reply.views.items() if (kept := part or self.views.get(key))}
            self.viewed_uploads, self.drawings = reply.viewed_uploads, self.drawings + 1
        if reply.curves and request.whole_curves:
            self.curves, self._news_bytes = [reply.curves], 0
        elif reply.curves:
            self.curves.append(reply.curves)
            self._news_bytes += len(reply.curves)
        self.sketch = reply.sketch or self.sketch


@lru_cache(256)
def refused_view(key: str, reason: str) -> bytes:
    return pack("view", key=key, **failure(InputError(reason)))
