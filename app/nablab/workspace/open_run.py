"""One of a workspace's runs, with its number, its name and its relation to the other runs."""

import time
from dataclasses import dataclass, field
from math import inf
from typing import Annotated, Any, TypedDict, cast

from pydantic import BaseModel, Field

from nablab.lessons.rules import Rules
from nablab_engine import InputError, Recipe, Run
from nablab_engine.links import fragment_of
from nablab_engine.probes.observed import Observed, Steerable, as_run
from nablab_engine.training.state import Status

Name = Annotated[str, Field(min_length=1, max_length=60)]
RunId = Annotated[int, Field(ge=1, le=10**9)]


class Exercise(BaseModel, frozen=True):
    """The scene, drill or assignment that a run was opened for. Runs made from that one belong to it too."""

    lesson: str | None = Field(default=None, max_length=160)  # the lesson's title, or none in a drill
    number: int  # the scene's position, or the drill's number
    fault: str | None = Field(default=None, max_length=40)  # what is wrong in a drill, once it is answered
    rules: Rules | None = None  # in an assignment, whose title is then `lesson`


class RunInfo(BaseModel):
    """What the page knows about a run, apart from its training."""

    id: RunId
    name: Name
    shown: bool = True  # it is ticked, so it appears on the charts
    wanted: bool = False  # the user named it or asked for it, so it is never dropped to make room
    steered: bool = False  # the user changed it, so it is archived if it must make room
    linked: bool = False  # linked runs keep to the same step
    seed_of: RunId | None = None  # the run that this one repeats with another seed
    previous: RunId | None = None  # the run that it replaced
    exercise: Exercise | None = None


class RunPlace(TypedDict):
    step: int
    furthest: int
    status: Status


@dataclass(eq=False)
class OpenRun:
    info: RunInfo
    observed: Observed
    target_steps: list[int] = field(default_factory=list)  # the steps that it must reach, in this order
    unsaved_seconds: float = 0.0  # how long it would take to replay after a crash
    stored: bool = False  # the visitor's storage has a file of it
    _link: tuple[Recipe, str] | None = None

    @property
    def id(self) -> int:
        return self.info.id

    @property
    def run(self) -> Run:
        """The source, for code that needs a recipe. This raises `InputError` if there is none."""
        return as_run(self.observed)

    @property
    def recipe(self) -> Recipe | None:
        return self.observed.recipe if isinstance(self.observed, Run) else None

    @property
    def rules(self) -> Rules | None:
        return self.info.exercise.rules if self.info.exercise else None

    @property
    def is_concealed(self) -> bool:
        """Whether this is a drill that has no answer yet. Its settings would give its fault away."""
        exercise = self.info.exercise
        return bool(exercise and not exercise.lesson and not exercise.fault)

    def within_budget(self, step: int) -> int:
        return min(step, self.rules.steps) if self.rules else step

    def move_towards(self, step: int, seconds: float) -> bool:
        """Train or rewind for about this long. Return True once it arrives, or halts before the step."""
        if not self.has_reached(step):
            started = time.perf_counter()
            cast(Steerable, self.observed).seek(self.within_budget(step), seconds)
            self.unsaved_seconds += time.perf_counter() - started
        return self.has_reached(step)

    def has_reached(self, step: int) -> bool:
        step = self.within_budget(step)
        return self.observed.step == step or (self.observed.step < step and self.observed.status != "running")

    @property
    def link(self) -> str:
        """The link is empty if there is no recipe, or if the recipe is too large for a link."""
        if not (recipe := self.recipe):
            return ""
        if not self._link or self._link[0] is not recipe:
            try:
                self._link = recipe, fragment_of(recipe)
            except InputError:
                self._link = recipe, ""
        return self._link[1]

    @property
    def is_replayable(self) -> bool:
        return isinstance(self.observed, Run) and self.observed.is_replayable

    @property
    def replay_seconds(self) -> float:
        """How long a copy would take to replay. That is not known for a run that has been stored."""
        return inf if self.stored else self.unsaved_seconds

    @property
    def is_worked_on(self) -> bool:
        """Whether it was changed by hand, took long to train, or came from a file."""
        return self.info.steered or self.stored or not self.is_replayable

    def identity(self) -> dict[str, Any]:
        return vars(self.info) | {"link": self.link, "replayable": self.is_replayable}

    def restorable(self) -> dict[str, Any]:
        """Return the fields of a `RestorableRun`."""
        place = self.place()
        return self.identity() | {"step": place["step"], "furthest": place["furthest"]}

    def place(self) -> RunPlace:
        """Return its step, or the step that it is on its way to, and the furthest step.

        A step that overflowed is counted, so that a replay overflows too.
        """
        source, furthest = self.observed, self.observed.furthest
        if isinstance(source, Run):
            latest = [
                state for state in (source.state, *source.kept_states[-1:]) if state.moment == source.recorded
            ]
            furthest += any(state.divergence for state in latest)
        step = self.target_steps[-1] if self.target_steps else source.step + (source.status == "diverged")
        return {"step": step, "furthest": max([furthest, *self.target_steps]), "status": source.status}
