"""Marking one hand-in: the rules, the goal, and whether its recipe accounts for its weights."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from nablab.lessons.assignment import Assignment, readings_of
from nablab.lessons.auditing import NOISES, OutOfTime, audit, shake
from nablab.lessons.claims import Claim
from nablab.lessons.hand_in import HandIn
from nablab.lessons.rules import plain_name
from nablab_engine import InputError, Run
from nablab_engine.data.source import Source
from nablab_engine.files import explaining
from nablab_engine.randomness import Stream
from nablab_engine.recipe import SETTINGS, Settings
from nablab_engine.recipe.wording import describe, describe_values
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.state import State

Status = Literal["ok", "unconfirmed", "flagged", "unreadable", "duplicate"]
MOST_LISTED = 10  # breaches, or changes


@dataclass
class Mark:
    """One row of the results."""

    file: str
    student: str = ""
    status: Status = "unreadable"
    passed: bool = False  # the goal is met, and nothing is flagged
    step: int | None = None
    scores: dict[str, float] = field(default_factory=dict)  # by label
    notes: list[str] = field(default_factory=list)
    settings: str = ""  # how the run differs from the assignment's start
    answers: tuple[str, ...] = ()


def mark(assignment: Assignment, path: Path, source: Source | None, seconds: float) -> Mark:
    """`source` is the teacher's own data, if the assignment names any. `seconds` limits the replays."""
    result = Mark(path.name)
    try:
        if not path.is_file():
            raise InputError("this is not an ordinary file")
        with explaining("read", "the file"), path.open("rb") as file:
            hand_in = HandIn(file)
            result.student = hand_in.cover.student
            if plain_name(hand_in.cover.assignment) != plain_name(assignment.title):
                raise InputError(f"this was handed in for another assignment, “{hand_in.cover.assignment}”")
            result.answers = hand_in.cover.answers
            run, trail = hand_in.open(source)
        judge(result, assignment, run, trail, seconds)
    except Exception as error:  # whatever is wrong with one file, the others must be marked
        cause = str(error) if isinstance(error, InputError) else f"the file could not be marked: {error!r:.200}"
        return Mark(path.name, result.student, notes=[cause], answers=result.answers)
    return result


def judge(result: Mark, assignment: Assignment, run: Run, trail: list[State], seconds: float) -> None:
    start = Run(assignment.recipe_for(result.student), run.own_data).settings
    result.step, result.settings = run.step, differences(start, run)
    result.notes = list(assignment.rules_for(result.student, start).breaches(run.recipe, run.step))[:MOST_LISTED]
    result.status = "flagged" if result.notes else "ok"
    if not result.notes:
        result.status, result.notes = accounted_for(run, trail, seconds)
    try:
        result.scores = scores_of(assignment.claims, run)
    except InputError:
        if result.status != "flagged":  # a run that breaks the rules may be on another kind of data
            raise
    result.passed = result.status != "flagged" and meets_goal(assignment.claims, run)


def accounted_for(run: Run, trail: list[State], seconds: float) -> tuple[Status, list[str]]:
    try:
        stretches = audit(run, trail, seconds)
    except OutOfTime:
        return "unconfirmed", [f"the replays took more than {seconds:g} seconds; see --seconds"]
    if (last := stretches[-1]).verdict == "unexplained":
        cause = f"its recipe cannot account for how it got from step {last.start:,} to step {last.end:,}"
        return "flagged", [cause]
    if loose := [stretch for stretch in stretches if stretch.verdict != "confirmed"]:
        steps = sum(stretch.end - stretch.start for stretch in loose)
        return "unconfirmed", [
            f"replays can neither confirm nor rule out {steps:,} steps, from step {loose[0].start:,}"
        ]
    return "ok", []


@steady_arithmetic()
def scores_of(claims: list[Claim], run: Run) -> dict[str, float]:
    scores = {quote.label: quote.take(run) for claim in claims for quote in claim.quotes}
    if len(run.dataset.test):
        test = run.evaluator.score(run.dataset.test)
        scores |= {"Test loss": test.loss} | ({} if test.accuracy is None else {"Test accuracy": test.accuracy})
    return scores


def meets_goal(claims: list[Claim], run: Run) -> bool:
    """A result on the very edge passes, since the student's machine may have rounded it the other way."""
    values = [readings_of(claims, each) for each in (run, *shaken_copies(run))]
    return all(any(map(claim.holds, values)) for claim in claims)


def shaken_copies(run: Run) -> Iterator[Run]:
    for draw, noise in NOISES[:2]:
        state = run.state.copy()
        shake(state.weights, noise, Stream(draw, "noise").at())
        yield run.fork().resume(state)


def differences(start: Settings, run: Run) -> str:
    first = run.settings_log[0]
    altered = {key: first.get(key) for key in SETTINGS if first.get(key) != start.get(key)}
    changes = [f"at step {change.step:,}: {describe(change)}" for change in run.recipe.changes]
    if len(changes) > MOST_LISTED:
        changes[MOST_LISTED:] = [f"{len(changes) - MOST_LISTED} more changes"]
    return "; ".join(filter(None, [describe_values(altered), *changes]))
