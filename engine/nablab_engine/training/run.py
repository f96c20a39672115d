"""A run: a recipe, advanced to some step."""

import copy
import time
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from math import inf, prod
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from nablab_engine import limits
from nablab_engine.arrays import Floats
from nablab_engine.data.loading import GivenData, resolve, source_for
from nablab_engine.data.source import Source
from nablab_engine.errors import InputError
from nablab_engine.recipe import Recipe, Settings
from nablab_engine.recipe.changes import Action, Change, naming_the_change
from nablab_engine.recipe.defaults import usual_data, with_defaults, with_usual_values
from nablab_engine.recipe.overrides import overridden
from nablab_engine.training.actions import check_change, state_after
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.change_log import check_changes_per_step, settings_log_of, try_changes
from nablab_engine.training.checkpoints import Checkpoints
from nablab_engine.training.cost import ADMISSION, Cost, cost_of, input_shape
from nablab_engine.training.history import History
from nablab_engine.training.inspection import Inspectable
from nablab_engine.training.layer_weights import weights_by_layer
from nablab_engine.training.loop import TrainingLoop
from nablab_engine.training.setup import Setup
from nablab_engine.training.showing import ON_PROGRESS, as_html, as_text, display_called, summary
from nablab_engine.training.state import State
from nablab_engine.training.weights import first_state
from nablab_engine.yielding import yield_point


class Run(Inspectable):
    """The same recipe gives the same bits, however it is advanced, rewound or watched."""

    abilities = frozenset({"steer", "seek", "try_steps", "recipe"})  # see probes/observed.py
    settings_log: list[Settings]  # the settings before any change, and then after each
    cost: Cost
    _reserved = 0  # the bytes of `cost` that a probe keeps beside the run
    is_replayable = True  # states that came from elsewhere, such as a file, may differ from a replay's here

    @steady_arithmetic()
    def __init__(
        self,
        recipe: Recipe | Mapping[str, Any] | None = None,
        data: GivenData | None = None,
        dtype: DTypeLike = np.float32,
    ) -> None:
        """Start at step 0. `data` stands in for the data that the recipe names."""
        recipe = Recipe.check({} if recipe is None else recipe)
        recipe = with_defaults(recipe, usual_data(recipe))
        source = source_for(recipe.data, recipe.seed, data)
        recipe = with_usual_values(recipe, source, prod(input_shape(source, recipe.data)))
        self.recipe = recipe.model_copy(update={"data": resolve(recipe.data, source)})
        settings_log = settings_log_of(self.recipe.start, self.recipe.changes)
        self.cost = self._admit(settings_log, source, dtype)
        self.first_setup = Setup.build(settings_log[0], source, dtype)
        try_changes(self.first_setup, self.recipe.changes, settings_log[1:])
        self._set_log(self.recipe.changes, settings_log, self.cost)
        self.history = History()
        self.checkpoints = Checkpoints()
        self.recorded = (-1, 0)  # the latest moment in the history
        self._furthest_state: State | None = None  # it is kept while the run looks at its past
        self._restore(None)

    @property
    def furthest(self) -> int:
        """The furthest step that this run has reached."""
        return self.recorded[0]

    @property
    def changes_made(self) -> tuple[Change, ...]:
        """The recipe's changes up to the present moment. The others are still to come."""
        return self.recipe.changes[: self.state.applied]

    @property
    def own_data(self) -> Source | None:
        """The user's own rows, if the run has any. A recipe cannot make those again."""
        return self.dataset.source if self.recipe.data.digest else None

    @property
    def kept_states(self) -> list[State]:
        """The states, other than the present one, that `seek` can start from."""
        return [*self.checkpoints, *([self._furthest_state] if self._furthest_state else [])]

    @property
    def weights(self) -> dict[str, dict[str, Floats]]:
        """Copies of each layer's arrays, by the layer's name and then by the array's: `weights["1"]["bias"]`."""
        return weights_by_layer(self.setup, self.state)

    def __repr__(self) -> str:
        return as_text(summary(self, self.changes_made))

    def _repr_html_(self) -> str:
        return as_html(summary(self, self.changes_made))

    def advance(self, steps: int = 1) -> Self:
        """Train for some steps, or until the run halts."""
        return self.seek(self.step + steps)

    def finish(self) -> Self:
        """Go to the recipe's last step."""
        return self.seek(self.recipe.steps)

    @steady_arithmetic()
    def seek(self, step: int, seconds: float = inf) -> Self:
        """Go to any step, earlier or later. Given `seconds`, get as far as that time allows."""
        if not (isinstance(step, int | np.integer) and 0 <= step <= limits.STEPS):
            raise InputError(f"a step is a whole number from 0 to {limits.STEPS:,}; got {step!r}")
        step, deadline = int(step), time.perf_counter() + seconds
        if step < self.step or self.step < self.furthest:
            self._jump_towards(step)
        self._make_due_changes()
        while self.step < step and self.status == "running":
            left = max(deadline - time.perf_counter(), 0)
            self._train(min(step - self.step, step if left == inf else 1 + int(left / self._step_seconds)))
            if self in ON_PROGRESS:
                ON_PROGRESS[self]()
            if time.perf_counter() >= deadline:
                break
        return self

    def change(self, settings: Mapping[str, Any]) -> Self:
        """Change settings at this step, such as {"train.lr": 0.001}."""
        return self.apply(Change.check({"step": self.step, "set": settings}))

    def act(self, action: Action, **details: Any) -> Self:
        """Take an action at this step, such as "redraw"."""
        return self.apply(Change.check({"step": self.step, "action": action, **details}))

    @steady_arithmetic()
    def apply(self, change: Change) -> Self:
        """Log a change at this step and make it. In the past, it replaces the old future."""
        done, in_past = self.state.applied, self.step < self.furthest
        if change.step != self.step:
            raise InputError(f"the run is at step {self.step}; the change is for step {change.step}")
        if len(self.recipe.changes) >= limits.CHANGES:
            raise InputError(f"a run is limited to {limits.CHANGES:,} changes; reset it to go on")
        check_change(self.setup, change)
        to_come = () if in_past else self.recipe.changes[done:]
        settings_log = self.settings_log[: done + 1] + settings_log_of(self.settings.after(change), to_come)
        cost = self._admit(settings_log, self.first_setup.dataset.source, self.setup.dtype)
        setup = self.setup.changed(settings_log[done + 1])
        try_changes(setup, to_come, settings_log[done + 2 :])
        before = dict(vars(self))
        self._set_log((*self.recipe.changes[:done], change, *to_come), settings_log, cost)
        if in_past:
            self._forget_after(self.state.moment)
        try:
            self._make_due_changes()
        except InputError:  # as when a user's own code fails
            vars(self).update(before)
            raise
        return self

    def fork(self) -> Self:
        """Make an independent copy, at the same step and with the same past and future."""
        fork = copy.copy(self)
        fork.cost, fork._reserved = self.cost.keeping(-self._reserved), 0
        fork.loop = TrainingLoop(self.setup, self.state.copy())
        fork.history = self.history.until(self.furthest)
        fork.checkpoints = self.checkpoints.until(self.furthest)
        return fork

    def with_changes(self, changes: Sequence[Change]) -> Self:
        """Fork the run with another change log. The fork stands at or before the step where the logs differ."""
        return self.fork().replace_changes(changes)

    @steady_arithmetic()
    def replace_changes(self, changes: Sequence[Change]) -> Self:
        """Do what `with_changes` does, but to this run itself."""
        old, new = self.recipe.changes, Recipe.check({**dict(self.recipe), "changes": changes}).changes
        settings_log = settings_log_of(self.settings_log[0], new)
        cost = self._admit(settings_log, self.first_setup.dataset.source, self.setup.dtype)
        try_changes(self.first_setup, new, settings_log[1:])
        self._set_log(new, settings_log, cost)
        differing = [
            change.step for pair in zip_longest(old, new) if pair[0] != pair[1] for change in pair if change
        ]
        if differing and (first_step := min(differing)) <= self.furthest:
            self._forget_after((first_step - 1, bisect_left(new, first_step, key=lambda change: change.step)))
            if first_step <= self.step:
                self._restore(max(self.checkpoints, key=lambda state: state.step, default=None))
        return self

    def restarted(self, settings: Mapping[str, Any] | None = None) -> Self:
        """Make a new run at step 0 with an empty log, from the present settings and any given."""
        now = Recipe.check({**dict(self.settings), "steps": self.recipe.steps})
        new = overridden(now, settings or {})
        same = new.data.digest == now.data.digest and new.data.file in (None, now.data.file)
        return type(self)(new, self.own_data if same else None, self.setup.dtype)

    @steady_arithmetic()
    def resume(
        self,
        state: State,
        history: History | None = None,
        checkpoints: Iterable[State] = (),
        recorded: tuple[int, int] | None = None,
    ) -> Self:
        """Go on from a state that this recipe reached elsewhere, such as in a file or another process.

        A run that was rewound there keeps its future, given its `kept_states` and its `recorded`.
        """
        kept, self.is_replayable = list(checkpoints), False
        self.history, self.checkpoints = history or History(), Checkpoints(kept)
        self.recorded = recorded or state.moment
        self._furthest_state = next((known for known in reversed(kept) if known.moment == self.recorded), None)
        self._restore(state)
        return self

    def plot(self, name: str = "loss", **options: Any) -> Any:
        """Return one of the run's charts as a Plotly figure. A wrong name lists the right ones."""
        return display_called("plot")(self, name, **options)

    def show(self, **options: Any) -> None:
        """Put the live page in a notebook's cell, to steer this run. `height` is in pixels."""
        display_called("show")(self, **options)

    def reserve(self, nbytes: int) -> None:
        """Count what a probe is about to keep beside the run, in place of what it kept. The host may refuse."""
        cost = self.cost.keeping(nbytes - self._reserved)
        ADMISSION.get()(self, cost)
        self.cost, self._reserved = cost, nbytes

    def _admit(self, settings_log: list[Settings], source: Source, dtype: DTypeLike) -> Cost:
        """Count the cost, and let whoever hosts the run refuse it before anything is built."""
        cost = cost_of(settings_log, source, dtype).keeping(self._reserved)
        ADMISSION.get()(self, cost)
        return cost

    def _set_log(self, changes: tuple[Change, ...], settings_log: list[Settings], cost: Cost) -> None:
        check_changes_per_step(self.first_setup, changes, settings_log)
        self.recipe = self.recipe.model_copy(update={"changes": changes})
        self.settings_log, self.cost = settings_log, cost

    def _train(self, most: int) -> None:
        state, changes = self.state, self.recipe.changes
        if state.applied < len(changes):
            most = min(most, changes[state.applied].step - state.step)
        started = time.perf_counter()
        losses = self.loop.train(most)
        if not len(losses):
            return
        self._step_seconds = (time.perf_counter() - started) / len(losses) or inf
        if (unrecorded := state.step - self.furthest) > 0:
            self.history.add_batch_losses(state.step, losses[-unrecorded:])
        self._record()
        self._make_due_changes()
        self.checkpoints.offer(self.state)

    def _record(self) -> None:
        is_new = self.state.moment > self.recorded
        if is_new:
            self.recorded, self._furthest_state = self.state.moment, None
        self.loop.record(self.history if is_new else None)

    def _make_due_changes(self) -> None:
        changes = self.recipe.changes
        while self.state.applied < len(changes) and (change := changes[self.state.applied]).step == self.step:
            yield_point()
            with naming_the_change(change):
                setup = self.setup.changed(self.settings_log[self.state.applied + 1])
                self._adopt(setup, state_after(self.state, change, self.setup, setup))
            self._record()

    def _jump_towards(self, step: int) -> None:
        """Move to the latest known state that is not past a step."""
        if self.state.moment == self.recorded:
            self._furthest_state = self.state.copy()
        known = [state for state in reversed(self.kept_states) if state.step <= step]
        nearest = max(known, key=lambda state: state.moment, default=None)
        if step < self.step or (nearest and nearest.step > self.step):
            self._restore(nearest)

    def _restore(self, state: State | None) -> None:
        """Adopt a copy of a kept state. Given none, go back to step 0."""
        if state:
            self._adopt(self.first_setup.changed(self.settings_log[state.applied]), state.copy())
        else:
            self._adopt(self.first_setup, first_state(self.first_setup))
            self._record()
        self._make_due_changes()

    def _adopt(self, setup: Setup, state: State) -> None:
        if state.cursor >= len(setup.dataset.train):
            raise InputError(f"the state kept at step {state.step} does not fit the run's data")
        self.loop, self._step_seconds = TrainingLoop(setup, state), inf

    def _forget_after(self, moment: tuple[int, int]) -> None:
        self.history, self.checkpoints = self.history.until(moment[0]), self.checkpoints.until(moment[0])
        self.recorded, self._furthest_state = moment, None
