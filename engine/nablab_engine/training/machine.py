"""One state under one set of settings, with the tools that train and measure it."""

from functools import cached_property
from math import isfinite

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.training.evaluation import Evaluation, Evaluator
from nablab_engine.training.history import History, cadences
from nablab_engine.training.next_step import NextStep, Rehearsal
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import Best, State
from nablab_engine.training.trainer import Trainer

ROUND = 256  # no stretch of steps crosses a multiple of this
STRETCH_VALUES = 500_000


class Machine:
    """A run has a new one after every change and every jump in time."""

    def __init__(self, setup: Setup, state: State) -> None:
        self.setup, self.state = setup, state
        self.evaluator = Evaluator(setup, state)
        self._gradient_cadence, self._evaluation_cadence = cadences(setup)
        self._evaluation: tuple[int, Evaluation] | None = None

    @cached_property
    def trainer(self) -> Trainer:
        return Trainer(self.setup, self.state)

    @cached_property
    def rehearsal(self) -> Rehearsal:
        return Rehearsal(self.setup, self.state)

    def evaluation(self) -> Evaluation:
        if not self._evaluation or self._evaluation[0] != self.state.step:
            self._evaluation = self.state.step, self.evaluator.evaluate()
        return self._evaluation[1]

    def next_step(self) -> NextStep:
        return self.rehearsal.try_step()

    def train(self, most: int) -> Floats:
        """Take up to `most` steps, stopping where anything is due. Returns their batch losses."""
        state, age = self.state, self.state.step - self.state.changed_at
        count = min(
            most,
            ROUND - state.step % ROUND,
            self._gradient_cadence.steps_until_due(age),
            self._evaluation_cadence.steps_until_due(age),
            self.trainer.batches.left_in_epoch(state) if self.setup.settings.train.patience else most,
            1 + STRETCH_VALUES // (self.setup.batch_size * self.setup.dataset.outputs),
        )
        losses = self.trainer.finite_steps(count)
        if state.step % ROUND == 0 and not state.divergence:
            # A dead unit's moments decay to subnormal numbers and stick there, and those are slow.
            state.moments[np.abs(state.moments) < np.finfo(state.moments.dtype).tiny] = 0
        return losses

    def take_stock(self, history: History | None) -> None:
        """Do what is due at this step. A replay of what is already recorded passes no history."""
        state, age = self.state, self.state.step - self.state.changed_at
        patience = self.setup.settings.train.patience
        judging = patience > 0 and state.cursor == 0
        if history is not None and self._gradient_cadence.is_due(age):
            history.add_gradients(state.step, self.next_step())
        if not (judging or self._evaluation_cadence.is_due(age)):
            return
        if history is not None:
            history.add_evaluation(state.step, self.evaluation())
            loss = self.evaluation().validation.loss
        else:
            loss = self.evaluator.score(self.setup.dataset.validation).loss
        if isfinite(loss) and (not state.best or loss < state.best.loss):
            state.best = Best(state.step, loss, state.weights.copy(), state.statistics.copy())
            state.waiting_since = state.epoch + (state.cursor > 0)
        state.stopped_early = judging and state.epoch - state.waiting_since >= patience
