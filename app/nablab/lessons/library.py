"""Finding and reading lesson files."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, cast

from nablab.lessons.assignment import AnswerKey, Assignment
from nablab.lessons.lesson import Lesson
from nablab_engine import InputError, Run
from nablab_engine.data.source import Source
from nablab_engine.files import explaining, reading, text_of

LESSON_BYTES = 100_000
ANSWERS = ".answers.toml"  # such a file is never published
PUBLISHED_NAME = re.compile(r"(?:\d+-)?([\w-]{1,60})")
# A file is named NN-name.toml: the number only puts the course in order.
FILES, ASSIGNMENTS = (
    {
        path.stem.partition("-")[2]: path
        for path in sorted(Path(__file__).with_name(folder).glob("*.toml"))
        if not path.name.endswith(ANSWERS)
    }
    for folder in ("course", "assignments")
)


def parse_toml(content: bytes) -> dict[str, Any]:
    if len(content) > LESSON_BYTES:
        raise InputError(f"a lesson is limited to {LESSON_BYTES:,} bytes")
    try:
        return tomllib.loads(text_of(content))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"this is not valid TOML: {error}") from None


def parse_lesson(content: bytes) -> Lesson | Assignment:
    """A file that sets a goal, locks or a budget is an assignment."""
    values = parse_toml(content)
    is_assignment = "scenes" not in values and values.keys() & {"goal", "locked", "steps", "questions"}
    return Assignment.check(values) if is_assignment else Lesson.check(values)


def read_lesson(path: Path) -> Lesson | Assignment:
    with reading(path) as file:
        return parse_lesson(file.read(LESSON_BYTES + 1))


def assignment_file(name: str) -> Path:
    return ASSIGNMENTS.get(name, Path(name))


def read_assignment(path: Path) -> Assignment:
    if isinstance(found := read_lesson(path), Lesson):
        raise InputError(f"{path}: this is a lesson with scenes, and not an assignment with a goal")
    return found


def answers_to(path: Path, assignment: Assignment) -> AnswerKey:
    """Read the file of answers beside an assignment's, if there is one."""
    if not (path := path.with_name(path.stem + ANSWERS)).exists():
        return AnswerKey()
    with reading(path) as file:
        key = AnswerKey.check(parse_toml(file.read(LESSON_BYTES + 1)))
        if len(key.answers) not in (0, len(assignment.questions)):
            raise InputError(f"answers: there are {len(assignment.questions)} questions; got {len(key.answers)}")
    return key


def checked_source(assignment: Assignment, file: str | None) -> Source | None:
    """Read the teacher's own data, if any. A fault in the assignment shows here, and is not blamed on a student."""
    if assignment.recipe.data.digest and not file:
        raise InputError("this assignment is on your own data: give the file with --data")
    if file and not assignment.recipe.data.digest:
        raise InputError("--data is only for an assignment that names your own data by data.digest")
    run = assignment.first_run(lambda recipe: Run(recipe.updated({"data.file": file})))
    return run.dataset.source if file else None


@cache
def lesson_named(name: str) -> Lesson:
    """One of the lessons that ship with nablab."""
    if name not in FILES:
        raise InputError(f"there is no lesson named {name!r:.60}; `nablab lessons` lists them")
    return cast(Lesson, read_lesson(FILES[name]))


def published_lessons(folder: Path | None) -> dict[str, Lesson | Assignment]:
    """Read a teacher's folder of lessons, in the order of the files' names. The error names every bad file."""
    if folder is None:
        return {}
    with explaining("read", folder):
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".toml" and path.name[0] != ".")
    paths = [path for path in paths if not path.name.lower().endswith(ANSWERS)]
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


def playable_lesson(path: Path) -> Lesson | Assignment:
    """Start every scene now, so that the teacher meets any error before the class does."""
    with reading(path) as file:
        lesson = parse_lesson(file.read(LESSON_BYTES + 1))
        if isinstance(lesson, Assignment):
            if not lesson.recipe.data.digest:  # each student is asked for that file
                lesson.first_run(Run)
            return lesson
        for scene in lesson.scenes:
            if lesson.recipe_of(scene).data.digest:
                raise InputError("data.digest: a published lesson cannot use your own data, since visitors lack it")
            lesson.first_runs(scene, Run)
    return lesson


def course(published: Mapping[str, Lesson | Assignment]) -> dict[str, dict[str, Any]]:
    """List the lessons by name, grouped by topic. A teacher's come first, and replace any of the same name."""
    lessons = {name: lesson for name, lesson in published.items() if isinstance(lesson, Lesson)}
    lessons |= {name: lesson_named(name) for name in FILES if name not in published}
    topics = [lesson.topic for lesson in lessons.values()]
    names = sorted(lessons, key=lambda name: topics.index(lessons[name].topic))
    return {name: lessons[name].portable() for name in names}


def assignments(published: Mapping[str, Lesson | Assignment]) -> dict[str, dict[str, Any]]:
    """List the assignments by name, in the same way."""
    every = {
        **published,
        **{name: read_lesson(path) for name, path in ASSIGNMENTS.items() if name not in published},
    }
    return {name: each.portable() for name, each in every.items() if isinstance(each, Assignment)}
