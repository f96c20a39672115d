"""A viewer is one page in one output. These are the interfaces between it and what it shows."""

import time
from collections.abc import Mapping
from typing import Any, Protocol

REFRESH_SECONDS = 0.2
SLOWING_FRAMES = 50


class Send(Protocol):
    def __call__(self, kind: str, content: bytes = b"", **fields: Any) -> None:
        """Send a message to one page. Any thread may call this."""


class Viewer(Protocol):
    """The kernel calls these as a page's messages arrive, perhaps while a cell runs. None of them may wait."""

    def receive(self, text: str) -> None: ...

    def receive_file(self, number: int, name: str, fields: Mapping[str, Any], content: bytes) -> None: ...

    def close(self) -> None: ...


class Shown(Protocol):
    def open(self, send: Send) -> Viewer:
        """Begin to send frames to a new page. This raises `InputError` if there is no longer anything to show."""

    def download(self, name: str) -> bytes:
        """Return a file that the page links to."""


class Silence:
    """An older kernel hears nothing from a page while a cell runs, so frames are then sent without its asking.

    But the page may be gone, and Jupyter's server would keep every frame for it. So they come ever more rarely.
    """

    def __init__(self) -> None:
        self.end()

    def end(self) -> None:
        self.since, self._frames = time.monotonic(), 0

    def next_wait(self) -> float:
        self._frames += 1
        return REFRESH_SECONDS * (1 + self._frames / SLOWING_FRAMES)
