"""Problems to work by hand, and their marks. They do not depend on the run on screen."""

from typing import Annotated, TypedDict

import numpy as np
from pydantic import Field

from nablab.workspace.views import SettingsView
from nablab.workspace.views.backprop import Microscope, Trace
from nablab_engine import Run
from nablab_engine.probes.microscope.problems import pose
from nablab_engine.probes.microscope.problems.marking import HandMark, mark
from nablab_engine.probes.microscope.problems.problem import HandProblem

Name = Annotated[str, Field(max_length=40)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class PosedProblem(TypedDict):
    problem: HandProblem
    trace: Trace | None  # its equations are the problem's questions, in the same order


class ByHand(SettingsView):
    needs = None
    exercise: Name = "backward"
    seed: Seed = 1

    def look(self, _: object) -> PosedProblem:
        problem = pose(self.exercise, self.seed)
        trace = Microscope().look(Run(problem.recipe, dtype=np.float64)) if problem.recipe else None
        return {"problem": problem, "trace": trace}


class HandMarks(SettingsView):
    needs = None
    exercise: Name = "backward"
    seed: Seed = 1
    answers: list[float | None] = Field(default=[], max_length=100)

    def look(self, _: object) -> list[HandMark]:
        return mark(pose(self.exercise, self.seed), self.answers)
