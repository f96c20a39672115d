"""Mark a folder of hand-ins for an assignment, and write the results as CSV."""

import argparse
import hashlib
import re
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from math import isfinite
from pathlib import Path

from nablab.cli.parallel import in_parallel
from nablab.cli.terminal import print_json, printable, tell
from nablab.lessons.assignment import Assignment
from nablab.lessons.hand_in import HAND_IN_BYTES
from nablab.lessons.library import answers_to, assignment_file, checked_source, read_assignment
from nablab.lessons.marking import Mark, mark
from nablab.lessons.rules import plain_name
from nablab_engine import InputError
from nablab_engine.data.source import Source
from nablab_engine.data.tables.writing import as_text, csv_text
from nablab_engine.files import check_destination, explaining, writing
from nablab_engine.zips import is_visible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("task", metavar="TASK.toml", help="the assignment's file, or the name of one that ships with nablab")
    option("folder", metavar="FOLDER", type=Path, help="the hand-ins, which may be in folders of their own")
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON instead")
    formats.add_argument("--out", metavar="FILE.csv", help="write the CSV here, instead of printing it")
    option("--data", metavar="FILE", help="your own data, if the assignment names it by data.digest")
    option("--seconds", type=float, default=120, help="the most processor time for one hand-in's replays [120]")


def run(arguments: argparse.Namespace) -> int:
    path = assignment_file(arguments.task)
    assignment = read_assignment(path)
    model_answers = answers_to(path, assignment).answers
    if not arguments.seconds > 0:
        raise InputError(f"--seconds should be above 0; got {arguments.seconds:g}")
    if arguments.out:
        check_destination(arguments.out, ".csv")
    marks = mark_folder(assignment, arguments.folder, checked_source(assignment, arguments.data), arguments.seconds)
    if arguments.json:
        about = {"assignment": assignment.title, "questions": assignment.questions, "model_answers": model_answers}
        print_json(about | {"hand_ins": marks})
    else:
        # The byte-order mark tells Excel that it is UTF-8.
        with writing(arguments.out or sys.stdout.buffer) as file:
            file.write(table(assignment, model_answers, marks).encode("utf-8-sig"))
    counts = ", ".join(f"{count} {status}" for status, count in Counter(each.status for each in marks).items())
    tell(f"{sum(each.passed for each in marks)} of {len(marks)} passed: {counts}")
    return 0


def mark_folder(assignment: Assignment, folder: Path, source: Source | None, seconds: float) -> list[Mark]:
    with explaining("read", folder):
        next(folder.iterdir(), None)  # rglob says nothing of a folder that cannot be read
        names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())
    if not (names := list(filter(is_visible, names))):
        raise InputError(f"{folder}: there is no file in this folder")
    first_copies: dict[object, str] = {}
    originals = {name: first_copies.setdefault(fingerprint(folder / name), name) for name in names}
    with in_parallel(partial(mark, assignment, seconds=seconds), source) as mark_all:
        paths = [folder / name for name in first_copies.values()]
        marks: dict[str, Mark] = dict(zip(first_copies.values(), mark_all(paths), strict=True))
    for name, each in marks.items():
        each.file = name
    note_namesakes(list(marks.values()))
    return [
        marks.get(name) or Mark(name, marks[original].student, "duplicate", notes=[f"a copy of {original}"])
        for name, original in originals.items()
    ]


def fingerprint(path: Path) -> object:
    """Copies have the same one. A file that cannot be a hand-in has one of its own."""
    with suppress(OSError):
        if path.is_file() and 0 < path.stat().st_size <= HAND_IN_BYTES:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").digest()
    return path


def note_namesakes(marks: list[Mark]) -> None:
    """Which of a student's files counts is for the teacher to say, and two students can have one name."""
    by_name = defaultdict(list)
    for each in marks:
        if each.status != "unreadable":
            by_name[plain_name(each.student)].append(each)
    for namesakes in by_name.values():
        for each, other in zip(namesakes, namesakes[1:] + namesakes[:1], strict=True):
            if other is not each:
                each.notes.append(f"{other.file} has the same name on it")


def table(assignment: Assignment, model_answers: tuple[str, ...], marks: list[Mark]) -> str:
    labels = dict.fromkeys(label for each in marks for label in each.scores)
    models = [f" [Model answer: {answer}]" for answer in model_answers] or [""] * len(assignment.questions)
    columns = [
        ["File", *(each.file for each in marks)],
        ["Student", *(each.student for each in marks)],
        ["Status", *(each.status for each in marks)],
        ["Passed", *("yes" if each.passed else "no" for each in marks)],
        ["Step", *(number(each.step) for each in marks)],
        *([label, *(number(each.scores.get(label)) for each in marks)] for label in labels),
        ["Notes", *("; ".join(each.notes) for each in marks)],
        ["Settings changed", *(each.settings for each in marks)],
        *(
            [question + model, *("".join(each.answers[at : at + 1]) for each in marks)]
            for at, (question, model) in enumerate(zip(assignment.questions, models, strict=True))
        ),
    ]
    return csv_text([list(map(one_line, cells)) for cells in columns])


def number(value: float | None) -> str:
    return f"{value:.7g}" if value is not None and isfinite(value) else ""


def one_line(cell: str) -> str:
    """Where the comma is the decimal mark, a spreadsheet starts a new cell at each semicolon, even in quotes."""
    return re.sub(r"(?<=;)[^;]+", lambda part: as_text(part[0]), printable(" ".join(cell.split())))
