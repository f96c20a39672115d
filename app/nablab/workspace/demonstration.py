"""A demonstration is what a link holds besides its recipe: compared runs, panels, a caption and a lesson."""

from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from nablab.lessons.lesson import Lesson
from nablab.lessons.library import FILES, lesson_named
from nablab.workspace.open_run import Name
from nablab.workspace.pace import NORMAL_SPEED, Speed
from nablab.workspace.recovery import Step
from nablab.workspace.stopping import Stop
from nablab.workspace.workspace import MOST_RUNS
from nablab_engine import InputError, Recipe
from nablab_engine.links import Link, read_portable
from nablab_engine.schema import Checked

Caption = Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)]
Word = Annotated[str, Field(max_length=200)]
Panels = Annotated[list[Word], Field(max_length=60)]


class ComparedRun(Checked):
    """The run on screen has no recipe and no steps here, since the link holds those."""

    name: Name | None = None
    recipe: dict[str, Any] | None = None
    step: Step = 0
    furthest: Step = 0
    wanted: bool = False
    linked: bool = False
    is_seed: bool = False  # it repeats the run on screen with another seed


class LessonPlace(Checked):
    name: Word
    position: int = Field(0, ge=0)  # of the scene
    has_run: bool = False  # the prediction has been made
    # A scene's text may quote the readings of earlier scenes, which the link's reader has not played.
    earlier: dict[Word, Word] = Field({}, max_length=1000)


class Demonstration(Checked):
    runs: list[ComparedRun] = Field([ComparedRun()], max_length=MOST_RUNS)
    playing: bool = False
    speed: Speed = NORMAL_SPEED
    stop: Stop | None = None
    panels: Panels = Field([])
    caption: Caption = ""
    place: LessonPlace | None = None
    lesson: dict[str, Any] | None = None  # the lesson itself, unless it ships with nablab

    @model_validator(mode="after")
    def _one_is_on_screen(self) -> Self:
        if sum(run.recipe is None for run in self.runs) != 1:
            raise ValueError("runs: exactly one should have no recipe, and be the run on screen")
        return self

    @classmethod
    def of(cls, link: Link) -> Self:
        try:
            return cls.check(link.show)
        except InputError as error:
            raise InputError(f"the link's demonstration cannot be read: {error}") from None

    def recipes(self, link: Link) -> list[Recipe]:
        """Return the recipe of each run."""
        return [link.recipe if run.recipe is None else read_portable(run.recipe, link.version) for run in self.runs]

    def find_lesson(self) -> Lesson | None:
        """Return None if there is no lesson, or if it is one that this nablab does not have."""
        if not self.place or not (self.lesson or self.place.name in FILES):
            return None
        lesson = Lesson.check(self.lesson) if self.lesson else lesson_named(self.place.name)
        return lesson if self.place.position < len(lesson.scenes) else None


def recipes_in(text: str) -> list[Recipe]:
    """Return the recipe of every run in a link."""
    link = Link.read(text)
    return [link.recipe] if link.show is None else Demonstration.of(link).recipes(link)
