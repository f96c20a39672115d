"""How close the run is to an assignment's goal."""

from pydantic import Field

from nablab.lessons.assignment import GoalPart, goal_claims, progress_on, readings_of
from nablab.lessons.lesson import Line
from nablab.workspace.views import View
from nablab_engine import Run


class Goal(View):
    goal: tuple[Line, ...] = Field((), max_length=5)

    def look(self, run: Run) -> list[GoalPart]:
        values = readings_of(claims := goal_claims(self.goal), run)
        return [progress_on(claim, values) for claim in claims]

    def rest(self, seconds: float) -> float:
        return max(20 * seconds, 0.2)
