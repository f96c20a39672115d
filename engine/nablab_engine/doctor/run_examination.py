"""With a recipe, the examination can use the data: it compares the run with a baseline on the same rows."""

from functools import cached_property

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.doctor.baseline import Baseline, baseline_of
from nablab_engine.doctor.examination import Examination
from nablab_engine.doctor.measure import ACCURACY_MARGIN, Measure, Outcome
from nablab_engine.recipe.changes import Change
from nablab_engine.training.actions import CHANGES_THE_LOSS
from nablab_engine.training.run import Run

SURVEYED_VALUES = 1_000_000


class RunExamination(Examination):
    def __init__(self, run: Run) -> None:
        made = run.changes_made
        loss_changed = [change.step for change in made if alters_the_loss(change)]
        super().__init__(run, max([run.state.drawn_at, *loss_changed]))
        self.run, self.dataset, self.sample = run, run.dataset, run.evaluator.sample
        self.measure, self.objective, model = Measure.of(run.dataset), run.setup.objective, run.settings.model
        self.age, self.planned_steps = run.step - run.state.changed_at, run.recipe.steps
        self.drawn_at, self.input_names = run.state.drawn_at, run.dataset.encoder.names
        is_straight = all(layer.activation == "Linear" and not layer.conv for layer in self.layers[:-1])
        self.is_linear = is_straight and model.norm != "layer"
        self.is_narrow = any(units <= 4 for units in model.hidden)
        self.has_frozen_layers = bool(run.settings.train.frozen)
        if not run.dataset.classes:
            self.target_size = float(np.sqrt(np.square(self.objective.targets(self.sample.y), dtype=float).mean()))

    @cached_property
    def is_failing(self) -> bool:
        return super().is_failing or self.only_guesses

    @cached_property
    def only_guesses(self) -> bool:
        """The baseline may be unable to learn this data too, so the run is also compared with a guess."""
        if self.dataset.source.sequences == "next" and self.dataset.source.generated:
            return False  # these symbols are random, so a guess is the best there is
        if not (self.had_time and self.validation_loss > 0.9 * self.chance > 0):
            return False
        return self.held_out.error > 0.7 * self.measure.chance(self.dataset.validation.y) > 0

    @cached_property
    def inputs(self) -> Floats:
        """With no hidden layer there are no signals to take them from. A symbol is a one-hot input."""
        if self.dataset.source.is_sequences:
            return (np.arange(self.dataset.outputs)[:, None] == self.sample.x.ravel()).astype(np.float32)
        return super().inputs if self.signals else self.sample.x[:: 1 + self.sample.x.size // SURVEYED_VALUES].T

    @cached_property
    def chance(self) -> float:
        return self.objective.chance()

    @cached_property
    def predictions(self) -> Floats:
        return self.run.evaluator.predict(self.sample.x)

    @cached_property
    def error(self) -> float:
        """The error on the training sample."""
        return self.measure.error(self.predictions, self.sample.y)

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
        return (
            self.error
            > base + ACCURACY_MARGIN + self.measure.standard_error(base, self.measure.examples(self.sample.y)) / 2
        )

    def _regresses_badly(self) -> bool:
        # A user's own loss may have no power, but most are like a square near their minimum.
        power, loss_now = self.objective.loss.power or 2, self.run.evaluation().train.loss
        typical = self.error * (self.loss / loss_now) ** (1 / power) if loss_now else 0.0
        base, guess = self.baseline.train, self.measure.chance(self.sample.y)
        # On noisy data a guess is nearly as good as the baseline, and on clean data any error looks large
        # beside the baseline's. So the error is compared with both.
        is_far = self.measure.shortfall(typical, base) > 0.85 or typical > (base + guess) / 2
        return is_far and typical > base + 0.025 * guess

    @property
    def validation_error_at_least(self) -> float:
        """The validation error, less what may be due to the choice of rows."""
        return self.held_out.error - 1.5 * self.held_out.uncertainty(self.held_out)

    @property
    def predicts_badly(self) -> bool:
        """Whether it is behind the baseline on the validation rows."""
        if self.measure.name != "RMSE" and self.held_out.error < ACCURACY_MARGIN:
            return False
        return self.measure.shortfall(self.validation_error_at_least, self.baseline.validation) > 0.8


def alters_the_loss(change: Change) -> bool:
    """Whether losses from before this change cannot be compared with those after it."""
    return change.action in ("draw", "erase") or any(key.startswith(CHANGES_THE_LOSS) for key in change.set)
