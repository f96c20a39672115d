"""The examination decides whether anything is wrong at all.

It judges by results, and not by thresholds on gradients or dead units, because many networks with odd
gradients learn perfectly well. It compares each loss with the chance loss, which has the same units.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nablab_engine.doctor.trends import Trends
from nablab_engine.probes.observed import Observed

# These count the steps since the start or the last change.
FEWEST_STEPS = 50  # before this, only an overflow or a gradient of exactly 0 is reported
SETTLING_STEPS = 200  # from here a flat or bouncing loss means something
USUAL_ALLOWANCE, LONGEST_ALLOWANCE = 500, 4000  # a slow run is given its planned steps before it is judged


class Examination(Trends):
    """It reads only an `Observed`, which may also give its `planned_steps` and its `chance` loss."""

    drawn_at, target_size = 0, 1.0
    input_names: Sequence[str] = ()
    is_linear = is_narrow = has_frozen_layers = False

    def __init__(self, source: Observed, comparable_from: int = 0) -> None:
        super().__init__(source, comparable_from)
        self.planned_steps: int = getattr(source, "planned_steps", USUAL_ALLOWANCE)

    @cached_property
    def chance(self) -> float:
        """The loss of a guess that ignores the inputs. An untrained network is about as good."""
        return float(getattr(self._source, "chance", None) or self.first("train_loss"))

    @property
    def is_improving(self) -> bool:
        return self.progress > 0.1

    @property
    def has_fitted(self) -> bool:
        return not self.diverged and self.age >= 2 * FEWEST_STEPS and self.loss <= 0.7 * self.chance

    @cached_property
    def is_failing(self) -> bool:
        """Whether training goes badly, in a way that more time would not put right."""
        if self.diverged or self.has_no_gradient:
            return True
        if self.age < FEWEST_STEPS and self.status == "running":
            return False
        return self.is_bouncing or ((self.had_time or self.has_relapsed or self.is_stalled) and self.is_behind)

    @cached_property
    def is_struggling(self) -> bool:
        """Whether it is behind and is not catching up quickly. This is milder than failing."""
        return self.is_under_way and (self.progress < 0.3 or self.age >= self.planned_steps) and self.is_behind

    @cached_property
    def is_behind(self) -> bool:
        return self.loss > 0.75 * self.chance > 0

    @property
    def steps_allowed(self) -> int:
        return min(max(self.planned_steps, FEWEST_STEPS), LONGEST_ALLOWANCE)

    @property
    def is_under_way(self) -> bool:
        """Whether it is old enough for an obvious fault to be reported."""
        return self.age >= min(SETTLING_STEPS, max(self.planned_steps, FEWEST_STEPS))

    @property
    def had_time(self) -> bool:
        is_old = self.step - self.drawn_at >= self.steps_allowed and self.age >= self.steps_allowed / 4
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
        if reach.max() < 0.05 or (reach[0] < 0.002 and not self.has_frozen_layers):
            return True
        if self.age < SETTLING_STEPS or self.progress > 0.02:
            return False
        if self.is_linear or self.loss > 1.5 * self.chance:
            return True
        learned_nothing = self.loss > 0.97 * self.chance
        if self.age >= self.planned_steps:
            return learned_nothing or self.is_narrow
        return learned_nothing and bool((self.stuck("dead")[1] + self.stuck("saturated")[1] > 0.7).any())
