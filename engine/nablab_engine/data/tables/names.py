"""Finding a column by its name, and naming columns and rows in messages."""

import re
from collections.abc import Iterable, Sequence

from nablab_engine.data.tables.cells import tidy
from nablab_engine.errors import InputError

LISTED_NAMES, LISTED_NUMBERS = 20, 5


def words_in(name: str) -> list[str]:
    """PassengerId and passenger_id are both passenger, id."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(name)).casefold())


def matches(names: Iterable[str], wanted: Iterable[str]) -> dict[str, str]:
    """For each wanted name that is there, in any letter case and spacing, its spelling among `names`."""
    names, wanted = set(names), list(wanted)
    near: dict[str, list[str]] = {}
    # A name that is wanted as it stands cannot also stand in for another.
    for name in names.difference(wanted):
        near.setdefault("".join(words_in(name)), []).append(name)
    found = {each: [each] if each in names else near.get("".join(words_in(each)), []) for each in wanted}
    return {each: spelled[0] for each, spelled in found.items() if len(spelled) == 1}


def find_column(names: list[str], wanted: int | str, setting: str) -> str:
    """The column that a setting names, by its name or by its position from 0."""
    if isinstance(wanted, int) and 0 <= wanted < len(names):
        return names[wanted]
    if wanted in names:
        return str(wanted)
    if found := matches(names, [str(wanted)]):
        return found[str(wanted)]
    if str(wanted).isdecimal() and len(str(wanted)) < 5 and int(wanted) < len(names):
        return names[int(wanted)]
    raise InputError(f"{setting}: there is no column {wanted!r:.60}; there are {listed(names)}")


def listed(names: Sequence[str], most: int = LISTED_NAMES) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def numbered(what: str, numbers: Iterable[int]) -> str:
    """Such as "line 4", or "lines 4, 7, 9"."""
    texts = list(map(str, numbers))
    return f"{what}{'s' * (len(texts) > 1)} {listed(texts, LISTED_NUMBERS)}"
