"""One of a workspace's runs, and what the page knows it by."""

import time
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BaseModel, Field

from nablab_engine import InputError, Recipe, Run
from nablab_engine.links import fragment_of

Name = Annotated[str, Field(min_length=1, max_length=60)]
RunId = Annotated[int, Field(ge=1, le=10**9)]


class Exercise(BaseModel, frozen=True):
    """The scene or drill that a run was opened for. Runs that are made from that one belong to it too."""

    lesson: str | None = Field(default=None, max_length=160)  # the lesson's title, or none in a drill
    number: int  # the scene's position, or the drill's number
    fault: str | None = Field(default=None, max_length=40)  # what is wrong in a drill, once it is answered


class Label(BaseModel):
    """How a run stands among the others."""

    id: RunId
    name: Name
    shown: bool = True  # on the charts
    wanted: bool = False  # named or asked for, so never dropped to make room
    steered: bool = False  # changed by hand, so put on the shelf when it must make room
    linked: bool = False  # linked runs keep to the same step
    seed_of: RunId | None = None  # the run whose band of seeds it belongs to
    previous: RunId | None = None  # the run that it replaced
    exercise: Exercise | None = None


@dataclass(eq=False)
class Entry:
    label: Label
    run: Run
    goals: list[int] = field(default_factory=list)  # steps that it is on its way to, in turn
    unsaved_seconds: float = 0.0  # the work that a crash would have to replay
    stored: bool = False
    _link: tuple[Recipe, str] | None = None

    def travel(self, step: int, seconds: float) -> bool:
        """Move towards a step for a while. True on arrival, or if the run halts short of it."""
        if not self.has_reached(step):
            started = time.perf_counter()
            self.run.seek(step, seconds)
            self.unsaved_seconds += time.perf_counter() - started
        return self.has_reached(step)

    def has_reached(self, step: int) -> bool:
        return self.run.step == step or (self.run.step < step and self.run.status != "running")

    @property
    def link(self) -> str:
        """Empty for a recipe that is too large for one."""
        if not self._link or self._link[0] is not self.run.recipe:
            try:
                self._link = self.run.recipe, fragment_of(self.run.recipe)
            except InputError:
                self._link = self.run.recipe, ""
        return self._link[1]

    @property
    def is_worked_on(self) -> bool:
        """Whether it was steered, took long to train, or came from a file."""
        return self.label.steered or self.stored or not self.run.is_replayable

    def identity(self) -> dict[str, Any]:
        return vars(self.label) | {"link": self.link, "replayable": self.run.is_replayable}

    def place(self) -> dict[str, int]:
        """Where it is, or will be once it arrives. A step that overflowed counts, so that a replay meets it too."""
        run = self.run
        latest = [state for state in (run.state, *run.kept_states[-1:]) if state.moment == run.recorded]
        furthest = run.furthest + any(state.divergence for state in latest)
        step = self.goals[-1] if self.goals else run.step + (run.status == "diverged")
        return {"step": step, "furthest": max([furthest, *self.goals])}
