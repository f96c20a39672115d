"""Finding and reading lesson files."""

import tomllib
from functools import cache
from pathlib import Path

from nablab.lessons.lesson import Lesson
from nablab_engine import InputError
from nablab_engine.files import reading, text_of

LESSON_BYTES = 100_000
# A file is named NN-name.toml: the number only puts the course in order.
FILES = {path.stem.partition("-")[2]: path for path in sorted(Path(__file__).with_name("course").glob("*.toml"))}


def parse_lesson(content: bytes) -> Lesson:
    if len(content) > LESSON_BYTES:
        raise InputError(f"a lesson is limited to {LESSON_BYTES:,} bytes")
    try:
        return Lesson.check(tomllib.loads(text_of(content)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"this is not valid TOML: {error}") from None


def read_lesson(path: Path) -> Lesson:
    with reading(path) as file:
        return parse_lesson(file.read(LESSON_BYTES + 1))


@cache
def lesson_named(name: str) -> Lesson:
    """One of the lessons that ship with nablab."""
    if name not in FILES:
        raise InputError(f"there is no lesson named {name!r:.60}; `nablab lessons` lists them")
    return read_lesson(FILES[name])
