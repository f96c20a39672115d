"""Finding and reading lesson files."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from nablab.lessons.lesson import Lesson
from nablab_engine import InputError, Run
from nablab_engine.files import explaining, reading, text_of

LESSON_BYTES = 100_000
PUBLISHED_NAME = re.compile(r"(?:\d+-)?([\w-]{1,60})")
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


def published_lessons(folder: Path | None) -> dict[str, Lesson]:
    """Read a teacher's folder of lessons, in the order of the files' names. The error names every bad file."""
    if folder is None:
        return {}
    with explaining("read", folder):
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".toml" and path.name[0] != ".")
    if not paths:
        raise InputError(f"{folder}: there is no lesson in this folder; a lesson is a file that ends in .toml")
    lessons, files, problems = {}, dict[str, Path](), []
    for path in paths:
        try:
            name = published_name(path)
            if files.setdefault(name, path) != path:
                raise InputError(f"{path}: {files[name].name} has the same address, ?lesson={name}; rename one")
            lessons[name] = playable_lesson(path)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return lessons


def published_name(path: Path) -> str:
    """A leading number is left out, so that putting the lessons in another order changes no address."""
    if not (match := PUBLISHED_NAME.fullmatch(path.stem)):
        raise InputError(f"{path}: a lesson's name becomes its address, so use at most 60 letters, digits, - and _")
    return match[1]


def playable_lesson(path: Path) -> Lesson:
    """Start every scene now, so that the teacher meets any error before the class does."""
    with reading(path) as file:
        lesson = parse_lesson(file.read(LESSON_BYTES + 1))
        for scene in lesson.scenes:
            if lesson.recipe_of(scene).data.digest:
                raise InputError("data.digest: a published lesson cannot use your own data, since visitors lack it")
            lesson.first_runs(scene, Run)
    return lesson


def course(published: Mapping[str, Lesson]) -> dict[str, dict[str, Any]]:
    """List the lessons by name, grouped by topic. A teacher's come first, and replace any of the same name."""
    lessons = {**published, **{name: lesson_named(name) for name in FILES if name not in published}}
    topics = [lesson.topic for lesson in lessons.values()]
    names = sorted(lessons, key=lambda name: topics.index(lessons[name].topic))
    return {name: lessons[name].portable() for name in names}
