"""These commands play lessons. Drills and assignments are opened and left in the same way.

A run's info says which scene it belongs to. The page keeps the learner's place in a lesson, and sends
what each command needs.
"""

from typing import Annotated, Self, TypedDict

from pydantic import Base64Bytes, Field, model_validator

from nablab.lessons.assignment import Assignment
from nablab.lessons.claims import Quote, filled
from nablab.lessons.lesson import Lesson, Scene
from nablab.lessons.library import parse_lesson
from nablab.protocol.values import AssignmentFields, LessonFields
from nablab.workspace.commands import Command
from nablab.workspace.commands.comparing import add_linked
from nablab.workspace.open_run import Exercise, OpenRun
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Recipe, Run

TWIN = "Unfixed twin"


class ReadLesson(Command):
    """Check a teacher's file, and return it in the form that the other commands take."""

    waits = False
    content: Base64Bytes

    def apply(self, workspace: Workspace) -> LessonFields | AssignmentFields:
        lesson = parse_lesson(self.content)
        if isinstance(lesson, Assignment):
            if not lesson.recipe.data.digest:
                lesson.first_run(workspace.new_run)
            return lesson.portable()
        for scene in lesson.scenes:
            lesson.first_runs(scene, workspace.new_run)
        return lesson.portable()


class SceneCommand(Command):
    lesson: Lesson
    position: int = Field(ge=0)

    @model_validator(mode="after")
    def _scene_exists(self) -> Self:
        if self.position >= len(self.lesson.scenes):
            raise ValueError(f"this lesson has {len(self.lesson.scenes)} scenes")
        return self

    @property
    def scene(self) -> Scene:
        return self.lesson.scenes[self.position]

    @property
    def twin_recipe(self) -> Recipe | None:
        return self.scene.twin_from(self.lesson.before(self.scene))


class OpenScene(SceneCommand):
    """Put a scene's run on screen, paused where the scene begins, with its twin beside it."""

    waits = False

    def apply(self, workspace: Workspace) -> None:
        run, twin = self.lesson.first_runs(self.scene, workspace.new_run)
        name = self.scene.button if self.position else self.lesson.title
        open_exercise(workspace, run, name, Exercise(lesson=self.lesson.title, number=self.position))
        workspace.active.target_steps, workspace.pace.playing = [self.scene.at or 0], False
        if twin:
            add_twin(workspace, twin)


class SceneFigure(TypedDict):
    label: str
    value: str


class SceneReading(TypedDict):
    """What a lesson says of the run on screen."""

    link: str
    step: int
    values: dict[str, str]
    figure: SceneFigure
    text: str
    unmet: list[str]  # the claims that do not hold
    altered: bool  # the learner has changed the run
    closing: list[str]


class ReadScene(SceneCommand):
    """Read the run on screen for a lesson. The result is None until the twin has caught up."""

    # The readings of earlier scenes, as text, since JSON has no infinity.
    earlier: dict[str, Annotated[float, Field(allow_inf_nan=True), "string"]] = Field({}, max_length=1000)

    def apply(self, workspace: Workspace) -> SceneReading | None:
        lesson, scene, run = self.lesson, self.scene, workspace.run
        twin = None
        if recipe := self.twin_recipe:
            twin = find_twin(workspace, recipe) or add_twin(workspace, workspace.new_run(recipe))
            if not twin.has_reached(last := max(run.step, scene.steps)):
                twin.info.linked, twin.target_steps = False, [last]
                return None
        values = self.earlier | lesson.read(scene, run, twin.run if twin else None)
        is_last = scene is lesson.scenes[-1]
        if any(quote.key not in values for quote in scene.quotes + lesson.closing_quotes * is_last):
            raise InputError("an earlier scene has not been played; start the lesson again")
        figure = Quote.parse(scene.figure, scene.name)
        return {
            "link": workspace.active.link,
            "step": run.step,
            "values": {key: str(value) for key, value in values.items()},
            "figure": {"label": figure.label, "value": figure.shown(values)},
            "text": filled(scene.text, scene.name, values),
            "unmet": [claim.text for claim in scene.parsed_claims if not claim.holds(values)],
            "altered": run.recipe != workspace.new_run(lesson.recipe_of(scene)).recipe or run.step > scene.steps,
            "closing": [filled(text, scene.name, values) for text in (lesson.answer, lesson.caveat) if is_last],
        }


def add_twin(workspace: Workspace, run: Run) -> OpenRun:
    (twin,) = add_linked(workspace, [(TWIN, run)])
    twin.info.exercise = None  # the lesson's text is not about the twin
    return twin


def find_twin(workspace: Workspace, recipe: Recipe) -> OpenRun | None:
    """Return None if the learner has removed the twin or altered it."""
    resolved = workspace.new_run(recipe).recipe
    return next((open_run for open_run in twins(workspace) if open_run.run.recipe == resolved), None)


def twins(workspace: Workspace) -> list[OpenRun]:
    return [open_run for open_run in workspace.others if open_run.info.name == TWIN]


def open_exercise(workspace: Workspace, run: Run, name: str | None, exercise: Exercise) -> None:
    """Put an exercise's run on screen. Undo does not lead from it to the one before."""
    for twin in twins(workspace):
        workspace.remove(twin)
    workspace.replace(run, name, compare=False, exercise=exercise).info.previous = None
    remove_unanswered(workspace)


def remove_unanswered(workspace: Workspace) -> None:
    """Remove the drills that were left unanswered, because the Compare tab would give their faults away."""
    for open_run in workspace.others:
        if open_run.is_concealed:
            workspace.remove(open_run)


class LeaveExercise(Command):
    """End the lesson, drill or assignment. Its runs stay, and become ordinary runs."""

    waits = False

    def apply(self, workspace: Workspace) -> None:
        for open_run in workspace.open_runs:
            open_run.info.exercise = None
