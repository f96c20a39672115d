"""The training loop: take steps, measure when it is due, keep the best weights, and stop early."""

from functools import cached_property
from math import isfinite

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.training.evaluation import Evaluation, Evaluator
from nablab_engine.training.history import History, schedules
from nablab_engine.training.next_step import LookAhead, NextStep
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import Best, State
from nablab_engine.training.trainer import Trainer

ROUND = 256  # `train` always stops at a multiple of this step, where checkpoints are taken
MOST_OUTPUTS = 500_000  # one call of `train` holds the outputs of all its batches


class TrainingLoop:
    """It moves one state under fixed settings. A run makes a new one after every change and every jump in time."""

    def __init__(self, setup: Setup, state: State) -> None:
        self.setup, self.state = setup, state
        self.evaluator = Evaluator(setup, state)
        self._gradient_schedule, self._evaluation_schedule = schedules(setup)
        self._evaluation: tuple[int, Evaluation] | None = None

    @cached_property
    def trainer(self) -> Trainer:
        return Trainer(self.setup, self.state)

    @cached_property
    def look_ahead(self) -> LookAhead:
        return LookAhead(self.setup, self.state)

    def evaluation(self) -> Evaluation:
        if not self._evaluation or self._evaluation[0] != self.state.step:
            self._evaluation = self.state.step, self.evaluator.evaluate()
        return self._evaluation[1]

    def next_step(self) -> NextStep:
        return self.look_ahead.try_step()

    def train(self, most: int) -> Floats:
        """Take up to `most` steps, but stop where a measurement is due. Return their batch losses."""
        state, age = self.state, self.state.step - self.state.changed_at
        count = min(
            most,
            ROUND - state.step % ROUND,
            self._gradient_schedule.steps_until_due(age),
            self._evaluation_schedule.steps_until_due(age),
            self.trainer.batches.left_in_epoch(state) if self.setup.settings.train.patience else most,
            1
            + MOST_OUTPUTS
            // (self.setup.batch_size * self.setup.architecture.positions * self.setup.dataset.outputs),
        )
        losses = self.trainer.finite_steps(count)
        if state.step % ROUND == 0 and not state.divergence:
            # A dead unit's moments decay to subnormal numbers and stick there, and arithmetic on those is slow.
            state.moments[np.abs(state.moments) < np.finfo(state.moments.dtype).tiny] = 0
        return losses

    def record(self, history: History | None) -> None:
        """Take the measurements that are due, and keep the best weights. A replay passes no history."""
        state, age = self.state, self.state.step - self.state.changed_at
        patience = self.setup.settings.train.patience
        checks_patience = patience > 0 and state.cursor == 0
        evaluates = checks_patience or self._evaluation_schedule.is_due(age)
        if history is not None and evaluates:
            self.evaluation()  # a user's own code may fail, so nothing is written until all is measured
        if history is not None and self._gradient_schedule.is_due(age):
            history.add_gradients(state.step, self.next_step())
        if not evaluates:
            return
        if history is not None:
            history.add_evaluation(state.step, self.evaluation())
            loss = self.evaluation().validation.loss
        else:
            loss = self.evaluator.score(self.setup.dataset.validation).loss
        if isfinite(loss) and (not state.best or loss < state.best.loss):
            state.best = Best(state.step, loss, state.weights.copy(), state.statistics.copy())
            state.waiting_since = state.epoch + (state.cursor > 0)
        state.stopped_early = checks_patience and state.epoch - state.waiting_since >= patience
