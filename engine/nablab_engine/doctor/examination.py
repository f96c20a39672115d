"""Whether anything is wrong at all.

That is judged by results, not by thresholds on gradients or dead units, since plenty of networks with
odd insides learn perfectly well. Losses are judged against the chance loss, which has their units.
"""

from functools import cached_property

import numpy as np

from nablab_engine.doctor.evidence import Evidence
from nablab_engine.doctor.measure import POINTS

# Steps since the start or the last change.
GRACE = 50  # before this, only an overflow or a gradient of exactly 0 is reported
SETTLED = 200  # from here a flat or bouncing loss means something
SHORTEST_WAIT, LONGEST_WAIT = 500, 4000  # a slow run gets the recipe's steps, within these


class Examination(Evidence):
    @cached_property
    def is_failing(self) -> bool:
        """Whether training goes badly, and more time is no excuse."""
        if self.diverged or self.is_inert:
            return True
        if self.age < GRACE and self.run.status == "running":
            return False
        return self.is_bouncing or ((self.had_time or self.has_relapsed or self.is_hopeless) and self.is_behind)

    @property
    def is_struggling(self) -> bool:
        """Short of failing: behind, and not catching up quickly."""
        return self.is_under_way and (self.progress < 0.3 or self.age >= self.run.recipe.steps) and self.is_behind

    @cached_property
    def is_behind(self) -> bool:
        """Whether it fits its own training rows worse than the baseline predicts them unseen."""
        if self.loss > 1.5 * self.chance > 0:
            return True
        now = self.run.machine.evaluation().train.loss
        return self._regresses_badly(now) if self.measure.name == "RMSE" else self._classifies_badly(now)

    def _classifies_badly(self, loss_now: float) -> bool:
        is_spike = loss_now > 1.5 * self.loss and self.loss < self.chance / 2
        if self.error < POINTS or is_spike:
            return False
        base = self.baseline.train
        return self.error > base + POINTS + self.measure.luck(base, self.sample.y) / 2

    def _regresses_badly(self, loss_now: float) -> bool:
        power = self.run.setup.objective.loss.power
        typical = self.error * (self.loss / loss_now) ** (1 / power) if loss_now else 0.0
        base, guess = self.baseline.train, self.measure.chance(self.sample.y)
        # Noisy data leaves little room between a guess and the best, and clean data makes any error look large.
        is_far = self.measure.shortfall(typical, base) > 0.85 or typical > (base + guess) / 2
        return is_far and typical > base + 0.025 * guess

    @property
    def wait(self) -> int:
        return min(max(self.run.recipe.steps, SHORTEST_WAIT), LONGEST_WAIT)

    @property
    def is_under_way(self) -> bool:
        """Whether it is old enough for a flagrant fault to be named."""
        return self.age >= min(SETTLED, max(self.run.recipe.steps, GRACE))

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
        lost = self.recent("train_loss").min() - self.lowest[1]
        return self.had_learned and lost > 0.2 * self.chance and self.progress < 0.1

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
        # How far each layer's weights could get in all that time, as a share of their size.
        travel = np.median(self.recent("update_ratio"), axis=0) * self.wait
        if travel.max() < 0.05 or (travel[0] < 0.002 and not self.settings.train.frozen):
            return True
        if self.age < SETTLED or self.progress > 0.02:
            return False
        if self.is_linear or self.loss > 1.5 * self.chance:
            return True
        learned_nothing = self.loss > 0.97 * self.chance
        if self.age >= self.run.recipe.steps:
            return learned_nothing or self.is_narrow
        return learned_nothing and (self.now.dead + self.now.saturated).max(initial=0) > 0.7
