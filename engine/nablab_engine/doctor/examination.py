"""The evidence about a run at its present step, each piece gathered only if it is asked for.

It also settles whether anything is wrong at all. That is judged by results, not by thresholds on
gradients or dead units, since plenty of networks with odd insides learn perfectly well.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.changes import Change
from nablab_engine.doctor.baseline import Baseline, baseline_of
from nablab_engine.doctor.burst import affordable_steps, loss_after
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.vitals import Vitals
from nablab_engine.nn.network import activation_of
from nablab_engine.nn.schedules import rate_at
from nablab_engine.training.actions import NEW_YARDSTICK
from nablab_engine.training.machine import Machine
from nablab_engine.training.run import Run
from nablab_engine.training.weights import draw_weights, first_state

GRACE = 50  # steps after a start or a change in which only an overflow is reported
SHORTEST_WAIT, LONGEST_WAIT = 500, 4000  # a slow run gets the recipe's steps, within these
RECENT_ROWS = 24


class Examination:
    def __init__(self, run: Run) -> None:
        self.run, self.settings, self.state = run, run.settings, run.state
        self.measure = Measure.of(run.dataset)
        self.sample = run.machine.evaluator.sample
        self.age = run.step - run.state.changed_at
        self.diverged = run.status == "diverged"
        self.rate = rate_at(self.settings.train, run.step - run.state.drawn_at)
        self.wait = min(max(run.recipe.steps, SHORTEST_WAIT), LONGEST_WAIT)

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
        return Vitals.of(
            Machine(setup, replace(first_state(setup), weights=draw_weights(setup, "weights", self.state.draws)))
        )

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

    # The verdict

    @cached_property
    def is_failing(self) -> bool:
        """Whether training goes badly, and more time is no excuse."""
        if self.diverged or self.is_inert:
            return True
        if self.age < GRACE and self.run.status == "running":
            return False
        return self.is_bouncing or ((self.had_time or self.has_relapsed or self.is_hopeless) and self.is_behind)

    @property
    def is_under_way(self) -> bool:
        """Whether it is old enough for a flagrant fault to be named."""
        return self.age >= min(4 * GRACE, max(self.run.recipe.steps, GRACE))

    @property
    def is_struggling(self) -> bool:
        """Short of failing: behind, and not catching up quickly enough."""
        return self.is_under_way and (self.progress < 0.3 or self.age >= self.run.recipe.steps) and self.is_behind

    @cached_property
    def is_behind(self) -> bool:
        """Whether it fits its own training rows worse than the baseline predicts them unseen."""
        if self.loss > 1.5 * self.chance > 0:
            return True
        now = self.run.machine.evaluation().train.loss
        if self.measure.name != "RMSE":
            is_spike = now > 1.5 * self.loss and self.loss < self.chance / 2
            if self.error < 0.045 or is_spike:
                return False
            return (
                self.error > self.baseline.train + 0.045 + self.measure.luck(self.baseline.train, self.sample.y) / 2
            )
        typical = self.error * (self.loss / now) ** (1 / self.run.setup.objective.loss.power) if now else 0.0
        base, guess = self.baseline.train, self.measure.chance(self.sample.y)
        is_far = self.measure.shortfall(typical, base) > 0.7 or typical > (base + guess) / 2
        return is_far and typical > base + 0.025 * guess

    @property
    def had_time(self) -> bool:
        is_old = self.run.step - self.state.drawn_at >= self.wait and self.age >= self.wait / 2
        return is_old or self.run.status == "stopped_early"

    @property
    def had_learned(self) -> bool:
        """Whether these weights once did well and then lost it, which clears their start of blame."""
        step, lowest = self.lowest
        is_past = self.diverged or step <= self.run.step - self.age / 4
        return is_past and lowest < 0.6 * self.chance and self.loss > lowest + 0.15 * self.chance

    @property
    def has_relapsed(self) -> bool:
        """Whether it once did far better, and is not on its way back."""
        return (
            self.had_learned
            and self.recent("train_loss").min() > self.lowest[1] + 0.2 * self.chance
            and self.progress < 0.1
        )

    @property
    def is_bouncing(self) -> bool:
        if not self.is_under_way or self.bounce <= max(0.3 * self.loss, 0.35 * self.chance):
            return False
        return self.progress < 0.3 or self.bounce > self.chance

    @property
    def is_inert(self) -> bool:
        """Whether no gradient at all reaches the first layer, though there is everything to learn."""
        norms = self.curve("grad_norm", self.run.step - min(self.age, GRACE))[1]
        return not norms[:, 0].any() and self.loss > 0.9 * self.chance > 0 and self.is_behind

    @property
    def is_hopeless(self) -> bool:
        """Whether it is plain, before its time is up, that the run is going nowhere."""
        if self.loss > 100 * self.chance:
            return True
        if self.age < 2 * GRACE:
            return False
        travel = np.median(self.recent("update_ratio"), axis=0) * self.wait
        if travel.max() < 0.05 or (travel[0] < 0.002 and not self.settings.train.frozen):
            return True
        if self.age < 4 * GRACE or self.progress > 0.02:
            return False
        if self.is_linear or self.loss > 1.5 * self.chance:
            return True
        learned_nothing = self.loss > 0.97 * self.chance
        if self.age >= self.run.recipe.steps:
            return learned_nothing or self.is_narrow
        return learned_nothing and (self.now.dead + self.now.saturated).max(initial=0) > 0.7


def renews(change: Change) -> bool:
    return any(key.startswith(NEW_YARDSTICK) for key in change.set)
