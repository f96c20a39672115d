"""This module plays a lesson without a page, to check that what it says is true."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from nablab.lessons.assignment import Assignment, readings_of
from nablab.lessons.claims import Claim, Values
from nablab.lessons.lesson import Lesson
from nablab_engine import InputError, Recipe, Run
from nablab_engine.data.source import Source
from nablab_engine.recipe.overrides import overridden

MISSES_ALLOWED = 0.1  # the share of seeds on which a claim may fail


@dataclass(frozen=True)
class Verdict:
    scene: str
    claim: Claim
    values: dict[int, Values]  # by seed
    is_denied: bool = False  # the claim should be false

    @property
    def misses(self) -> list[int]:
        return [seed for seed, values in self.values.items() if self.claim.holds(values) == self.is_denied]

    @property
    def passed(self) -> bool:
        return len(self.misses) <= MISSES_ALLOWED * len(self.values)


def play(lesson: Lesson) -> Values:
    """Train every scene, and return each reading that the lesson quotes or makes a claim about."""
    runs: list[Run] = []

    def finished(recipe: Recipe) -> Run:
        # Scenes mostly share their past with an earlier run, so there is no need to train it again.
        related = [run for run in runs if run.recipe.start == recipe.start]
        closest = max(related, key=lambda run: run.recipe.changes == recipe.changes, default=None)
        runs.append((closest.with_changes(recipe.changes) if closest else Run(recipe)).seek(recipe.steps))
        return runs[-1]

    values: dict[str, float] = {}
    for scene in lesson.scenes:
        twin = scene.twin_from(lesson.before(scene))
        needed = twin and any(quote.of == "twin" for quote in lesson.quotes_of(scene))
        values |= lesson.read(scene, finished(lesson.recipe_of(scene)), finished(twin) if twin and needed else None)
    return values


def check(lesson: Lesson, seeds: Iterable[int] = ()) -> list[Verdict]:
    """Judge each claim on the given seeds, or else on the lesson's own seed."""
    values = {seed: play(lesson.seeded(seed)) for seed in seeds or [lesson.recipe.seed]}
    return [Verdict(scene.name, claim, values) for scene in lesson.scenes for claim in scene.parsed_claims]


def check_goal(
    assignment: Assignment, solution: dict[str, Any], source: Source | None, seeds: Iterable[int] = ()
) -> list[Verdict]:
    """The teacher's solution must keep the rules and meet the goal, and the starting set-up must miss it."""
    if not solution:
        raise InputError(
            f"to check “{assignment.title}”, give a solution in its file of answers, NAME.answers.toml"
        )
    claims, start, solved = assignment.claims, dict[int, Values](), dict[int, Values]()
    for seed in seeds or [0]:
        student = f"Student {seed}"
        given = Run(assignment.recipe_for(student), source)
        run = Run(overridden(assignment.recipe_for(student), solution), source)
        assignment.rules_for(student, given.settings).require(run.recipe)
        start[seed], solved[seed] = (readings_of(claims, each.finish()) for each in (given, run))
    missed = [Verdict("the start misses", claim, start, is_denied=True) for claim in claims]
    return [
        min(missed, key=lambda verdict: len(verdict.misses)),
        *(Verdict("solved", each, solved) for each in claims),
    ]
