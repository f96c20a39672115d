"""A trial trains a run with some cures. It is plain data, so that any process can take it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any, Literal

from nablab_engine.data.source import Source
from nablab_engine.doctor.diagnosis import symptoms_in
from nablab_engine.doctor.findings import Finding
from nablab_engine.doctor.measure import Outcome
from nablab_engine.doctor.run_examination import RunExamination
from nablab_engine.doctor.suspects import Cure
from nablab_engine.errors import InputError
from nablab_engine.recipe import Recipe, Settings
from nablab_engine.recipe.changes import Change
from nablab_engine.recipe.overrides import overridden
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.history import History
from nablab_engine.training.run import Run
from nablab_engine.training.state import State

Way = Literal["live", "rewind", "restart"]


@dataclass(frozen=True)
class Past:
    """All that a run needs, beside its recipe, to go on from some step."""

    state: State
    history: History

    @classmethod
    def of(cls, run: Run) -> "Past":
        return cls(run.state.copy(), run.history.until(run.step))


@dataclass(frozen=True)
class Trial:
    way: Way
    step: int  # the step from which it sets out
    cures: tuple[Cure, ...]
    recipe: Recipe  # training this from step 0 gives the same bits as the trial
    past: Past | None = None

    @property
    def set(self) -> dict[str, Any]:
        """The settings that it alters."""
        return {key: value for cure in self.cures for key, value in cure.set.items()}

    @property
    def blames(self) -> dict[str, Any]:
        return {key: value for cure in self.cures for key, value in cure.was.items()}

    @property
    def identity(self) -> str:
        """This is equal for trials that do the same, with their cures in any order."""
        return self.recipe.model_dump_json() + (self.way if self.cures else "")


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    symptoms: list[Finding]
    is_sound: bool  # it trained long enough to be judged, and it has no symptom


class Planner:
    """It makes the trials of one run. Any whose settings are not allowed is None.

    Each trial takes `steps` steps from where it sets out, or ends at `last_step` if that comes first.
    """

    def __init__(self, run: Run, undoings: Sequence[Cure], steps: int, last_step: int) -> None:
        self._steps, self._last_step = steps, last_step
        self._recipe = run.recipe.updated({"changes": run.changes_made})
        self._settings, self._now = run.settings, Past.of(run)
        self._changes = changes = self._recipe.changes
        # These are the run's states just before the changes that may be undone.
        firsts = {cure.undoes[0][0] for cure in undoings}
        self._before = {at: Past.of(run.with_changes(changes[:at]).seek(changes[at].step)) for at in firsts}

    def live(self, *cures: Cure) -> Trial | None:
        step = self._now.state.step
        values = {key: value for cure in cures for key, value in cure.set.items()}
        end = step if any(cure.action == "restore_best" for cure in cures) else values.pop("steps", self._end(step))
        made = [Change(step=step, set=values)] if values else []
        made += [Change(step=step, action=cure.action) for cure in cures if cure.action]
        if values and end == step:
            return None
        return self._trial(
            "live", cures, self._recipe, {"changes": (*self._changes, *made), "steps": end}, self._now
        )

    def restart(self, *cures: Cure) -> Trial | None:
        values = {key: value for cure in cures for key, value in cure.set.items()}
        return self._trial("restart", cures, fresh_recipe(self._settings, self._end(0)), values)

    def rewind(self, cure: Cure) -> Trial | None:
        first = cure.undoes[0][0]
        step, kept = self._changes[first].step, list(self._changes[:first])
        # A later change that would fall after the trial's end is brought forward, so that the trial has it too.
        end = self._end(step)
        latest = end if end >= self._changes[-1].step else (step + end) // 2
        for at, change in list(enumerate(self._changes))[first:]:
            values = {key: value for key, value in change.set.items() if (at, key) not in cure.undoes}
            if values or (change.action and (at, change.action) not in cure.undoes):
                kept.append(change.model_copy(update={"set": values, "step": min(change.step, latest)}))
        return self._trial("rewind", (cure,), self._recipe, {"changes": kept, "steps": end}, self._before[first])

    def _end(self, start: int) -> int:
        return min(start + self._steps, self._last_step)

    @staticmethod
    def _trial(
        way: Way, cures: tuple[Cure, ...], recipe: Recipe, values: dict[str, Any], past: Past | None = None
    ) -> Trial | None:
        try:
            return Trial(way, past.state.step if past else 0, cures, overridden(recipe, values), past)
        except InputError:
            return None


def run_trial(trial: Trial, data: Source | None = None) -> Ending | None:
    """Train a trial to its end. Return None if its settings do not fit together or exceed a limit."""
    result = advance_trial(trial, data, inf)
    assert not isinstance(result, Trial)
    return result


@steady_arithmetic()
def advance_trial(trial: Trial, data: Source | None, seconds: float) -> Trial | Ending | None:
    """Like `run_trial`, but if the time runs out, return a trial that goes on from there."""
    try:
        run = Run(trial.recipe, data)
        if past := trial.past:
            run.resume(past.state, past.history.until(past.state.step))
        run.seek(run.recipe.steps, seconds)
    except InputError:
        return None
    if run.step < run.recipe.steps and run.status == "running":
        return replace(trial, past=Past.of(run))
    examination = RunExamination(run)
    seen = symptoms_in(examination)
    is_judged = examination.had_time and not examination.diverged
    return Ending(examination.held_out, seen, is_judged and not seen and not examination.is_behind)


def fresh_recipe(settings: Settings, steps: int) -> Recipe:
    return Recipe.check({**dict(settings), "steps": steps})
