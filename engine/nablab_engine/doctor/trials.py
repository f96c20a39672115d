"""A trial trains a run with some cures. It is plain data, so that any process can take it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from nablab_engine.data.source import Source
from nablab_engine.doctor.cures import Cure
from nablab_engine.doctor.evidence import RunExamination
from nablab_engine.doctor.measure import Outcome
from nablab_engine.errors import InputError
from nablab_engine.recipe import RESTARTS, Recipe, Settings, effect_of
from nablab_engine.recipe.changes import Change
from nablab_engine.training.run import Run
from nablab_engine.training.state import State

Way = Literal["live", "rewind", "restart"]
SCALING = ("data.standardize", "data.scaling", "data.pixels")


@dataclass(frozen=True)
class Branch:
    """A point from which trials start. Its recipe has the step at which they end."""

    way: Way
    recipe: Recipe
    state: State | None = None  # None if the trials start again from step 0
    label: str = ""

    @property
    def step(self) -> int:
        return self.state.step if self.state else 0

    def allows(self, cure: Cure) -> bool:
        if not self.state:
            return not cure.action
        has_room = self.recipe.steps > self.step or cure.action == "restore_best"
        return has_room and all(effect_of(key) is not RESTARTS for key in cure.set)

    def trial(self, *cures: Cure) -> "Trial":
        values: dict[str, Any] = {key: value for cure in cures for key, value in cure.set.items()}
        if not self.state:
            return Trial(self, cures, self.recipe.updated(values))
        made = [Change(step=self.step, set=values)] if values else []
        made += [Change(step=self.step, action=cure.action) for cure in cures if cure.action]
        stops = any(cure.action == "restore_best" for cure in cures)
        done, to_come = self.recipe.changes[: self.state.applied], self.recipe.changes[self.state.applied :]
        ending = {"changes": (*done, *made, *to_come), "steps": self.step if stops else self.recipe.steps}
        return Trial(self, cures, self.recipe.updated(ending))


@dataclass(frozen=True)
class Trial:
    branch: Branch
    cures: tuple[Cure, ...]
    recipe: Recipe  # training this from step 0 gives the same bits as the trial

    @property
    def identity(self) -> object:
        """This is equal for trials that have the same cures in any order."""
        return self.branch.way, self.branch.step, frozenset(cure.label for cure in self.cures)

    @property
    def touches(self) -> object:
        """This is equal for trials that have the same cures at any strength."""
        return self.branch.way, [(list(cure.set), cure.action) for cure in self.cures]

    @property
    def label(self) -> str:
        *rest, last = [*filter(None, [self.branch.label]), *(cure.label for cure in self.cures)] or ["no change"]
        text = f"{', '.join(rest)} and {last}" if rest else last
        return text[0].upper() + text[1:]


def rewinds(run: Run, end: Callable[[int], int]) -> list[Branch]:
    """Make a branch that undoes the last change, and one that undoes every change since about the best step."""
    evidence = RunExamination(run)
    suspects = [change.step for change in evidence.changes if not alters_rows(change)]
    near_the_trouble = [step for step in suspects if step >= 0.75 * evidence.lowest[0]]
    branches = []
    for step in sorted({*near_the_trouble[:1], *suspects[-1:]}):
        kept = [change for change in evidence.changes if change.step < step or alters_rows(change)]
        past = run.with_changes(kept).seek(step)
        undone = f"changes from step {step:,} on" if step < suspects[-1] else f"change at step {step:,}"
        recipe = past.recipe.updated({"steps": max([end(step), *(change.step for change in kept)])})
        branches.append(Branch("rewind", recipe, past.state.copy(), f"undo the {undone}"))
    return branches


def alters_rows(change: Change) -> bool:
    """Such a change is never undone, since trials must be judged on the rows that the run has now."""
    keys = (key for key in change.set if key not in SCALING)
    return change.action in ("draw", "erase") or any(key.startswith("data.") for key in keys)


def run_trial(trial: Trial, data: Source | None = None) -> Outcome | None:
    """Train a trial to its end. Return None if its settings do not fit together or exceed a limit."""
    try:
        run = Run(trial.recipe, data)
    except InputError:
        return None
    return Outcome.of((run.resume(trial.branch.state) if trial.branch.state else run).finish())


def fresh_recipe(settings: Settings, steps: int) -> Recipe:
    return Recipe.check({**dict(settings), "steps": steps})


def own_data(run: Run) -> Source | None:
    """Return the user's own rows, if the run has any. A recipe cannot make those again."""
    return run.dataset.source if run.recipe.data.digest else None
