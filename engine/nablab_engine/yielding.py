"""Points in long work where the caller may do something else for a while, such as answer a command.

A yield point changes no result. Unless a caller listens, it does nothing.
"""

from collections.abc import Callable
from contextvars import ContextVar

ON_YIELD: ContextVar[Callable[[], None]] = ContextVar("on_yield", default=lambda: None)


def yield_point() -> None:
    """Other runs may be worked on during this call, so nothing that runs share may be half used."""
    ON_YIELD.get()()
