"""Putting on screen what the doctor or a sweep has tried."""

from typing import Any

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab.bench.flags import describe_values
from nablab.bench.recovery import Step
from nablab_engine import Recipe
from nablab_engine.overrides import overridden
from nablab_engine.recipe import SETTINGS


class ApplyFix(Command):
    """Play a fix's recipe from the step where its trial set out. The ailing run stays, for comparison."""

    recipe: dict[str, Any]
    step: Step
    name: str

    def apply(self, bench: Bench) -> None:
        recipe = Recipe.check(self.recipe)
        shares_past = self.step > 0 and recipe.start == bench.run.recipe.start
        run = bench.run.with_changes(recipe.changes) if shares_past else bench.new_run(recipe)
        bench.replace(run, self.name).goals = [self.step]
        bench.pace.playing = recipe.steps > self.step


class OpenPoint(Command):
    """Open one run of a sweep, at the step where it was scored."""

    waits = False
    recipe: dict[str, Any]
    values: dict[str, Any]
    seed: int

    def apply(self, bench: Bench) -> None:
        recipe = overridden(Recipe.check(self.recipe), self.values | {"seed": self.seed})
        name = describe_values({key: value for key, value in self.values.items() if key in SETTINGS})
        exercise = bench.active.label.exercise  # a sweep may find a drill's repair
        entry = bench.replace(bench.new_run(recipe), name, compare=False)
        entry.goals, entry.label.exercise = [recipe.steps], exercise
        bench.pace.playing = False
