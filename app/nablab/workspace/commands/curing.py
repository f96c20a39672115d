"""These commands put on screen a run that the doctor or a sweep has tried."""

from typing import Any

from nablab.protocol.values import SomeSettings
from nablab.workspace.commands import Command
from nablab.workspace.recovery import Step
from nablab.workspace.workspace import Workspace
from nablab_engine import Recipe
from nablab_engine.recipe import SETTINGS
from nablab_engine.recipe.overrides import overridden, with_shape
from nablab_engine.recipe.wording import describe_values


class ApplyFix(Command):
    """Play a fix's recipe from the step where its trial began. The failing run stays, for comparison."""

    recipe: dict[str, Any]
    step: Step
    name: str

    def apply(self, workspace: Workspace) -> None:
        recipe = Recipe.check(self.recipe)
        shares_past = self.step > 0 and recipe.start == workspace.run.recipe.start
        run = workspace.run.with_changes(recipe.changes) if shares_past else workspace.new_run(recipe)
        workspace.replace(run, self.name).target_steps = [self.step]
        workspace.pace.playing = recipe.steps > self.step


class OpenPoint(Command):
    """Open one run of a sweep, at the step where it was scored."""

    waits = False
    recipe: dict[str, Any]
    values: SomeSettings
    seed: int

    def apply(self, workspace: Workspace) -> None:
        recipe = overridden(Recipe.check(self.recipe), self.values | {"seed": self.seed})
        name = describe_values(
            {key: value for key, value in with_shape(recipe, self.values).items() if key in SETTINGS}
        )
        exercise = workspace.active.info.exercise  # a sweep may find a drill's repair
        open_run = workspace.replace(workspace.new_run(recipe), name, compare=False)
        open_run.target_steps, open_run.info.exercise = [recipe.steps], exercise
        workspace.pace.playing = False
