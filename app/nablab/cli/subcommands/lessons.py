"""List the lessons and assignments, or check what they claim."""

import argparse
import re
from pathlib import Path

from tqdm import tqdm

from nablab.lessons.assignment import Assignment
from nablab.lessons.checking import Verdict, check, check_goal
from nablab.lessons.claims import Quote
from nablab.lessons.lesson import Lesson
from nablab.lessons.library import ASSIGNMENTS, FILES, answers_to, checked_source, read_lesson
from nablab.lessons.readings import in_words
from nablab_engine import InputError

MOST_SEEDS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("lessons", metavar="LESSON", nargs="*", help="a name or a lesson file; all unless given")
    parser.add_argument("--check", action="store_true", help="train every scene and test its claims")
    parser.add_argument("--seeds", metavar="A-B", help="check on these seeds; a claim must hold on 9 in 10")
    parser.add_argument("--data", metavar="FILE", help="your own data, for an assignment that names it")


def run(arguments: argparse.Namespace) -> int:
    if arguments.seeds and not arguments.check:
        raise InputError("--seeds needs --check")
    lessons = {name: read_lesson(file_of(name)) for name in arguments.lessons or (*FILES, *ASSIGNMENTS)}
    if arguments.check:
        return check_all(lessons, seeds_in(arguments.seeds) if arguments.seeds else range(0), arguments.data)
    for name, lesson in lessons.items():
        print(f"{name:30} {lesson.title:30} {lesson.about}")
    return 0


def file_of(name: str) -> Path:
    if name not in FILES | ASSIGNMENTS and not Path(name).suffix:
        raise InputError(f"there is no lesson named {name!r:.60}; `nablab lessons` lists them")
    return (FILES | ASSIGNMENTS).get(name, Path(name))


def seeds_in(text: str) -> range:
    match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text.strip())
    seeds = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not 0 < len(seeds) <= MOST_SEEDS:
        raise InputError(f"--seeds should be a range such as 1-10, of at most {MOST_SEEDS:,} seeds; got {text!r}")
    return seeds


def check_all(lessons: dict[str, Lesson | Assignment], seeds: range, data: str | None) -> int:
    passed = []
    for name, lesson in lessons.items():
        progress = tqdm(seeds, name, unit=" seeds", leave=False, disable=None if seeds else True)
        if isinstance(lesson, Assignment):
            solution = answers_to(file_of(name), lesson).solution
            verdicts = check_goal(lesson, solution, checked_source(lesson, data), progress)
        else:
            verdicts = check(lesson, progress)
        print(name, *map(report, verdicts), sep="\n", flush=True)
        passed += [verdict.passed for verdict in verdicts]
    print(f"{passed.count(True)} passed, {passed.count(False)} failed")
    return int(not all(passed))


def report(verdict: Verdict) -> str:
    """Returns a line with the claim and what was measured."""
    measured = " against ".join(spread(quote, verdict) for quote in verdict.claim.quotes)
    misses = f"; not on seed {', '.join(map(str, verdict.misses))}" if verdict.misses else ""
    return f"  {'pass' if verdict.passed else 'FAIL'}  {verdict.scene}: {verdict.claim.text}  ({measured}{misses})"


def spread(quote: Quote, verdict: Verdict) -> str:
    values = [values[quote.key] for values in verdict.values.values()]
    return " to ".join(dict.fromkeys(in_words(end(values), quote.reading.unit) for end in (min, max)))
