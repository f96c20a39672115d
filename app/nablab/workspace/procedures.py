"""Long work is written as a procedure: a generator that yields the function calls that it needs.

The procedure itself computes nothing. A server makes its calls in other processes, several at a time, and a local
workspace makes them one by one between its turns. So the functions, arguments and results must be picklable.
"""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias, TypeVar

Result = TypeVar("Result")


class Place(Enum):
    WORKSPACE = auto()  # the function gets the workspace as its first argument
    BACKGROUND = auto()  # it computes for long
    SANDBOX = auto()  # it reads a file that cannot be trusted
    THREAD = auto()  # it is brief, or it waits for the disk


@dataclass(frozen=True)
class Calls:
    """Independent calls of one function. Each result goes to `on_result` with its position, in any order."""

    place: Place
    function: Callable[..., Any]
    arguments: Iterable[tuple[Any, ...]]
    on_result: Callable[[int, Any], None]


Procedure: TypeAlias = Generator[Calls, None, Result]


def call(place: Place, function: Callable[..., Result], *arguments: Any) -> Procedure[Result]:
    """Make one call: `result = yield from call(place, function, ...)`."""
    results: dict[int, Result] = {}
    yield Calls(place, function, [arguments], results.__setitem__)
    return results[0]
