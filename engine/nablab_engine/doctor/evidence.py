"""The evidence that needs a recipe: the settings, the data, the weights, and steps tried on a copy."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from nablab_engine.arrays import Floats
from nablab_engine.doctor.baseline import Baseline, baseline_of
from nablab_engine.doctor.layer_statistics import LayerStatistics
from nablab_engine.doctor.lookahead import affordable_steps
from nablab_engine.doctor.measure import Measure, Outcome
from nablab_engine.doctor.trends import Trends
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.recipe.changes import Change
from nablab_engine.training.actions import CHANGES_THE_LOSS
from nablab_engine.training.run import Run


class Evidence(Trends):
    def __init__(self, run: Run) -> None:
        self._run, self.settings, self.dataset = run, run.settings, run.dataset
        self.changes = run.recipe.changes[: run.state.applied]  # the changes made so far
        loss_changed = [change.step for change in self.changes if alters_the_loss(change)]
        super().__init__(run, run.state.changed_at, max([run.state.drawn_at, *loss_changed]))
        self.measure, self.objective = Measure.of(run.dataset), run.setup.objective
        self.sample, self.predict = run.evaluator.sample, run.evaluator.predict
        self.planned_steps, self.steps_trained = run.recipe.steps, run.step - run.state.drawn_at
        self.optimiser = OPTIMISERS[self.settings.train.optimizer]
        self.rate = self.settings.train.rate_at(self.steps_trained)
        self.lookahead_steps = affordable_steps(run, 3e8, least=8, most=150)

    @cached_property
    def chance(self) -> float:
        """The loss of the best guess that ignores the inputs."""
        return self.objective.chance()

    @property
    def loss_now(self) -> float:
        return self._run.evaluation().train.loss

    @cached_property
    def predictions(self) -> Floats:
        return self.predict(self.sample.x)

    @cached_property
    def error(self) -> float:
        """The error on the training sample."""
        return self.measure.error(self.predictions, self.sample.y)

    @cached_property
    def held_out(self) -> Outcome:
        return Outcome.of(self._run)

    @cached_property
    def baseline(self) -> Baseline:
        return baseline_of(self.dataset, self.sample)

    @cached_property
    def now(self) -> LayerStatistics:
        return LayerStatistics.of(self._run)

    @cached_property
    def start(self) -> LayerStatistics:
        """The statistics of the initial weights. They tell a bad start from damage that was done later."""
        return LayerStatistics.of(self._run.at_initialisation())

    def loss_with(self, settings: Mapping[str, Any]) -> float:
        """Return the training loss after a lookahead under other settings."""
        return self._run.loss_after(settings, self.lookahead_steps)

    @cached_property
    def loss_unchanged(self) -> float:
        return self.loss_with({})

    @property
    def is_linear(self) -> bool:
        is_straight = all(layer.activation == "Linear" for layer in self.layers[:-1])
        return is_straight and not self.settings.model.conv and self.settings.model.norm != "layer"

    @property
    def is_narrow(self) -> bool:
        return any(units <= 4 for units in self.settings.model.hidden)


def alters_the_loss(change: Change) -> bool:
    """Whether losses from before this change cannot be compared with those after it."""
    return change.action in ("draw", "erase") or any(key.startswith(CHANGES_THE_LOSS) for key in change.set)
