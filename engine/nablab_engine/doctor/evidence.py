"""The evidence about a run at its present step, each piece gathered only if it is asked for."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.doctor.baseline import Baseline, baseline_of
from nablab_engine.doctor.burst import affordable_steps, loss_after
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.vitals import Vitals
from nablab_engine.nn.network import activation_of
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.nn.schedules import rate_at
from nablab_engine.recipe.changes import Change
from nablab_engine.training.actions import NEW_YARDSTICK
from nablab_engine.training.machine import Machine
from nablab_engine.training.run import Run
from nablab_engine.training.weights import draw_weights, first_state

RECENT_ROWS = 24


class Evidence:
    def __init__(self, run: Run) -> None:
        self.run, self.settings, self.state = run, run.settings, run.state
        self.measure = Measure.of(run.dataset)
        self.sample = run.machine.evaluator.sample
        self.age = run.step - run.state.changed_at
        self.diverged = run.status == "diverged"
        self.optimiser = OPTIMISERS[self.settings.train.optimizer]
        self.rate = rate_at(self.settings.train, run.step - run.state.drawn_at)

    # The record

    @property
    def changes(self) -> tuple[Change, ...]:
        """Those made so far."""
        return self.run.recipe.changes[: self.state.applied]

    @cached_property
    def since(self) -> int:
        """The step from which losses compare with the present one."""
        altering = (change for change in self.changes if change.action in ("draw", "erase") or renews(change))
        return max([self.state.drawn_at, *(change.step for change in altering)])

    def curve(self, name: str, first: float) -> tuple[Integers, Floats]:
        """The rows from a step up to now. A rewound run's history goes further, and that is left out."""
        curve = self.run.history[name]
        # Of several rows at one step, only the last follows all of that step's changes.
        end = int(np.searchsorted(curve.steps, self.run.step, "right"))
        start = max(int(np.searchsorted(curve.steps[:end], max(first, self.since), "right")) - 1, 0)
        return curve.steps[start:end], np.nan_to_num(curve.values[start:end], nan=np.inf, posinf=np.inf)

    def recent(self, name: str) -> Floats:
        """Enough of the latest rows that one lucky or unlucky step decides nothing."""
        return self.curve(name, self.run.step - self.age / 4)[1][-RECENT_ROWS:]

    @cached_property
    def loss(self) -> float:
        """The typical training loss of late."""
        return float(np.median(self.recent("train_loss")))

    @cached_property
    def lowest(self) -> tuple[int, float]:
        """The step and value of the lowest training loss."""
        steps, losses = self.curve("train_loss", 0)
        return int(steps[losses.argmin()]), float(losses.min())

    @cached_property
    def progress(self) -> float:
        """The share of the training loss that went in the latter half of the time since the last change."""
        losses = self.curve("train_loss", self.run.step - self.age / 2)[1]
        third = max(len(losses) // 3, 1)
        return float(1 - np.median(losses[-third:]) / np.median(losses[:third]))

    @cached_property
    def bounce(self) -> float:
        """How far the training loss often stands above its recent low. A steady fall or one spike gives 0."""
        losses = self.recent("train_loss")
        return float(np.quantile(losses - np.minimum.accumulate(losses), 0.7, method="nearest"))

    @cached_property
    def chance(self) -> float:
        return self.run.setup.objective.chance()

    # Probes

    @cached_property
    def predictions(self) -> Floats:
        return self.run.machine.evaluator.predict(self.sample.x)

    @cached_property
    def error(self) -> float:
        return self.measure.error(self.predictions, self.sample.y)

    @cached_property
    def baseline(self) -> Baseline:
        return baseline_of(self.run.dataset, self.sample)

    @cached_property
    def now(self) -> Vitals:
        return Vitals.of(self.run.machine)

    @cached_property
    def start(self) -> Vitals:
        """Of the weights as they were drawn, which tells a bad start from damage done since."""
        setup = self.run.setup
        drawn = replace(first_state(setup), weights=draw_weights(setup, "weights", self.state.draws))
        return Vitals.of(Machine(setup, drawn))

    @cached_property
    def burst_steps(self) -> int:
        return affordable_steps(self.run.setup, 3e8, least=8, most=150)

    @cached_property
    def unchanged(self) -> float:
        """The training loss after a burst of steps as things are."""
        return loss_after(self.run, {}, self.burst_steps)

    @cached_property
    def is_linear(self) -> bool:
        hidden = range(1, len(self.run.setup.blueprint.layers))
        straight = all(activation_of(self.settings.model, layer).label == "Linear" for layer in hidden)
        return straight and not self.settings.model.conv and self.settings.model.norm != "layer"

    @property
    def is_narrow(self) -> bool:
        return any(units <= 4 for units in self.settings.model.hidden)

    @cached_property
    def held_out(self) -> Outcome:
        return Outcome.of(self.run)


def renews(change: Change) -> bool:
    return any(key.startswith(NEW_YARDSTICK) for key in change.set)
