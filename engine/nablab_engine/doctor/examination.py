"""The examination decides whether anything is wrong at all.

It judges by results, and not by thresholds on gradients or dead units, because many networks with odd
gradients learn perfectly well. It compares each loss with the chance loss, which has the same units.
"""

from functools import cached_property

import numpy as np

from nablab_engine.doctor.evidence import Evidence
from nablab_engine.doctor.measure import ACCURACY_MARGIN

# These count the steps since the start or the last change.
FEWEST_STEPS = 50  # before this, only an overflow or a gradient of exactly 0 is reported
SETTLING_STEPS = 200  # from here a flat or bouncing loss means something
SHORTEST_ALLOWANCE, LONGEST_ALLOWANCE = 500, 4000  # a slow run is given its planned steps, within these limits


class Examination(Evidence):
    @cached_property
    def is_failing(self) -> bool:
        """Whether training goes badly, in a way that more time would not put right."""
        if self.diverged or self.has_no_gradient:
            return True
        if self.age < FEWEST_STEPS and self.status == "running":
            return False
        return self.is_bouncing or ((self.had_time or self.has_relapsed or self.is_stalled) and self.is_behind)

    @property
    def is_struggling(self) -> bool:
        """Whether it is behind and is not catching up quickly. This is milder than failing."""
        return self.is_under_way and (self.progress < 0.3 or self.age >= self.planned_steps) and self.is_behind

    @cached_property
    def is_behind(self) -> bool:
        """Whether it does worse on its own training rows than the baseline does without having seen them."""
        if self.loss > 1.5 * self.chance > 0:
            return True
        return self._regresses_badly() if self.measure.name == "RMSE" else self._classifies_badly()

    def _classifies_badly(self) -> bool:
        is_spike = self.loss_now > 1.5 * self.loss and self.loss < self.chance / 2
        if self.error < ACCURACY_MARGIN or is_spike:
            return False
        base = self.baseline.train
        return self.error > base + ACCURACY_MARGIN + self.measure.standard_error(base, self.sample.y) / 2

    def _regresses_badly(self) -> bool:
        power = self.objective.loss.power
        typical = self.error * (self.loss / self.loss_now) ** (1 / power) if self.loss_now else 0.0
        base, guess = self.baseline.train, self.measure.chance(self.sample.y)
        # On noisy data a guess is nearly as good as the baseline, and on clean data any error looks large
        # beside the baseline's. So the error is compared with both.
        is_far = self.measure.shortfall(typical, base) > 0.85 or typical > (base + guess) / 2
        return is_far and typical > base + 0.025 * guess

    @property
    def steps_allowed(self) -> int:
        return min(max(self.planned_steps, SHORTEST_ALLOWANCE), LONGEST_ALLOWANCE)

    @property
    def is_under_way(self) -> bool:
        """Whether it is old enough for an obvious fault to be reported."""
        return self.age >= min(SETTLING_STEPS, max(self.planned_steps, FEWEST_STEPS))

    @property
    def had_time(self) -> bool:
        is_old = self.steps_trained >= self.steps_allowed and self.age >= self.steps_allowed / 2
        return is_old or self.status == "stopped_early"

    @property
    def had_learned(self) -> bool:
        """Whether these weights once did well and then got worse. If so, the initialisation is not at fault."""
        step, lowest = self.lowest
        is_past = self.diverged or step <= self.step - self.age / 4
        return is_past and lowest < 0.6 * self.chance and self.loss > lowest + 0.15 * self.chance

    @property
    def has_relapsed(self) -> bool:
        """Whether it once did far better, and is not recovering."""
        lost = self.recent("train_loss").min() - self.lowest[1]
        return self.had_learned and lost > 0.2 * self.chance and self.progress < 0.1

    @property
    def is_bouncing(self) -> bool:
        if not self.is_under_way or self.bounce <= max(0.3 * self.loss, 0.35 * self.chance):
            return False
        return self.progress < 0.3 or self.bounce > self.chance

    @property
    def has_no_gradient(self) -> bool:
        """Whether no gradient at all reaches the first layer, although the network has learned nothing yet."""
        norms = self.curve("grad_norm", self.step - min(self.age, FEWEST_STEPS))[1]
        return not norms[:, 0].any() and self.loss > 0.9 * self.chance > 0 and self.is_behind

    @property
    def is_stalled(self) -> bool:
        """Whether it is already clear, before its allowed steps are used, that the run will not learn."""
        if self.loss > 100 * self.chance:
            return True
        if self.age < 2 * FEWEST_STEPS:
            return False
        # This is how far each layer's weights could move in the allowed steps, as a share of their size.
        reach = np.median(self.recent("update_ratio"), axis=0) * self.steps_allowed
        if reach.max() < 0.05 or (reach[0] < 0.002 and not self.settings.train.frozen):
            return True
        if self.age < SETTLING_STEPS or self.progress > 0.02:
            return False
        if self.is_linear or self.loss > 1.5 * self.chance:
            return True
        learned_nothing = self.loss > 0.97 * self.chance
        if self.age >= self.planned_steps:
            return learned_nothing or self.is_narrow
        return learned_nothing and (self.now.dead + self.now.saturated).max(initial=0) > 0.7
