"""The step that is about to be taken, tried on a copy of the state."""

from dataclasses import dataclass

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State
from nablab_engine.training.trainer import Trainer


@dataclass(frozen=True)
class NextStep:
    """The norms and ratios have an entry for each weight layer, input first."""

    grad_norms: Floats  # of the data loss's gradient for the layer's weights, before clipping
    update_ratios: Floats  # ‖change of the weights‖ / ‖weights‖
    weight_norms: Floats  # before the step
    rate: float
    gradient: Floats  # of the data loss, laid out as the state's weights are


class LookAhead:
    """It keeps a second trainer, so that trying a step need not build a network each time."""

    def __init__(self, setup: Setup, state: State) -> None:
        self._state = state
        self._trainer = Trainer(setup, state.copy())
        slots = [slot for node in setup.architecture.nodes for slot in node.parameters.values()]
        numbers = {slot: n for n, block in enumerate(setup.architecture.layers, 1) for slot in block.first.matrices}
        self._starts = np.array([slot.start for slot in slots])
        self._numbers = np.array([numbers.get(slot, 0) for slot in slots])  # 0 means that it is not a weight matrix

    def take_step(self) -> Trainer:
        self._trainer.state.become(self._state)
        self._trainer.steps(1)
        return self._trainer

    def try_step(self) -> NextStep:
        state, trainer = self._state, self.take_step()
        moved, sizes = self._norms(trainer.state.weights - state.weights), self._norms(state.weights)
        ratios = np.where(moved == 0, 0, moved / sizes)
        rate = trainer.setup.settings.train.rate_at(state.steps_trained)
        return NextStep(self._norms(trainer.gradient), ratios, sizes, rate, trainer.gradient.copy())

    def _norms(self, flat: Floats) -> Floats:
        """The L2 norm over each layer's weights. In float32, squares of 1e-25 and 1e20 would be 0 and ∞."""
        squares = np.add.reduceat(np.square(flat, dtype=np.float64), self._starts)
        return np.sqrt(np.bincount(self._numbers, squares)[1:])
