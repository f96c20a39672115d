"""A recipe lets the examination use the settings, a baseline on the same data, and steps tried on a copy."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from nablab_engine.doctor.baseline import Baseline, baseline_of
from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.lookahead import affordable_steps
from nablab_engine.doctor.measure import ACCURACY_MARGIN, Measure, Outcome
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.recipe.changes import Change
from nablab_engine.training.actions import CHANGES_THE_LOSS
from nablab_engine.training.run import Run


class RunExamination(Examination):
    def __init__(self, run: Run) -> None:
        self.run, self.settings, self.dataset = run, run.settings, run.dataset
        self.changes = run.recipe.changes[: run.state.applied]  # the changes made so far
        loss_changed = [change.step for change in self.changes if alters_the_loss(change)]
        super().__init__(run, run.state.changed_at, max([run.state.drawn_at, *loss_changed]))
        self.measure, self.objective = Measure.of(run.dataset), run.setup.objective
        self.sample, self.predict = run.evaluator.sample, run.evaluator.predict
        self.planned_steps, self.drawn_at = run.recipe.steps, run.state.drawn_at
        self.optimiser = OPTIMISERS[self.settings.train.optimizer]
        self.rate = self.settings.train.rate_at(run.step - self.drawn_at)
        self.lookahead_steps = affordable_steps(run, 3e8, least=8, most=150)
        model, self.has_frozen_layers = run.settings.model, bool(run.settings.train.frozen)
        is_straight = all(layer.activation == "Linear" and not layer.conv for layer in self.layers[:-1])
        self.is_linear = is_straight and model.norm != "layer"
        self.is_narrow = any(units <= 4 for units in model.hidden)

    @cached_property
    def chance(self) -> float:
        return self.objective.chance()

    @cached_property
    def error(self) -> float:
        """The error on the training sample."""
        return self.measure.error(self.predict(self.sample.x), self.sample.y)

    @cached_property
    def held_out(self) -> Outcome:
        return Outcome.of(self.run)

    @cached_property
    def baseline(self) -> Baseline:
        return baseline_of(self.dataset, self.sample)

    @cached_property
    def is_behind(self) -> bool:
        """Whether it does worse on its own training rows than the baseline does without having seen them."""
        if self.loss > 1.5 * self.chance > 0:
            return True
        return self._regresses_badly() if self.measure.name == "RMSE" else self._classifies_badly()

    def _classifies_badly(self) -> bool:
        is_spike = self.run.evaluation().train.loss > 1.5 * self.loss and self.loss < self.chance / 2
        if self.error < ACCURACY_MARGIN or is_spike:
            return False
        base = self.baseline.train
        return self.error > base + ACCURACY_MARGIN + self.measure.standard_error(base, self.sample.y) / 2

    def _regresses_badly(self) -> bool:
        power, loss_now = self.objective.loss.power, self.run.evaluation().train.loss
        typical = self.error * (self.loss / loss_now) ** (1 / power) if loss_now else 0.0
        base, guess = self.baseline.train, self.measure.chance(self.sample.y)
        # On noisy data a guess is nearly as good as the baseline, and on clean data any error looks large
        # beside the baseline's. So the error is compared with both.
        is_far = self.measure.shortfall(typical, base) > 0.85 or typical > (base + guess) / 2
        return is_far and typical > base + 0.025 * guess

    def loss_with(self, settings: Mapping[str, Any]) -> float:
        """Return the training loss after a lookahead under other settings."""
        return self.run.loss_after(settings, self.lookahead_steps)

    @cached_property
    def loss_unchanged(self) -> float:
        return self.loss_with({})


def alters_the_loss(change: Change) -> bool:
    """Whether losses from before this change cannot be compared with those after it."""
    return change.action in ("draw", "erase") or any(key.startswith(CHANGES_THE_LOSS) for key in change.set)
