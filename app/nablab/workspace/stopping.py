"""A run can be told to pause at a step or at the end of an epoch. The stop holds for every run that is played."""

from typing import Literal

from pydantic import Field

from nablab_engine import limits
from nablab_engine.probes.epochs import end_of_epoch
from nablab_engine.probes.observed import Observed, as_run
from nablab_engine.schema import Checked


class Stop(Checked):
    unit: Literal["step", "epoch"]
    count: int = Field(ge=1, le=limits.STEPS)

    def is_reached(self, source: Observed) -> bool:
        return (source.step if self.unit == "step" else as_run(source).state.epoch) >= self.count

    def is_at(self, source: Observed) -> bool:
        if self.unit == "step":
            return source.step == self.count
        state = as_run(source).state
        return (state.epoch, state.cursor) == (self.count, 0)

    def next_target(self, source: Observed) -> int:
        """Return a step that is not past the stop. It is the stop's own step once that is certain."""
        if self.unit == "step":
            return self.count
        run = as_run(source)
        next_change = run.recipe.changes[run.state.applied :][:1]  # it may alter the length of an epoch
        return min(end_of_epoch(run, self.count), limits.STEPS, *(change.step for change in next_change))
