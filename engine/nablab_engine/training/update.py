"""From a batch's gradient to new weights: penalties, clipping, the optimiser, decay."""

from math import sqrt

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State


class Updater:
    def __init__(self, setup: Setup, state: State) -> None:
        self.train = train = setup.settings.train
        self.state = state
        kind = OPTIMISERS[train.optimizer]
        self.optimiser = kind(state.moments, **{name: getattr(train, name) for name in kind.uses})
        # `trainable` and `penalised` each hold a 1 or a 0 for each parameter.
        self.trainable = np.ones_like(state.weights)
        for number in train.frozen:
            for slot in setup.architecture.layers[number - 1].slots:
                slot.of(self.trainable).fill(0)
        self.penalised = self.trainable * setup.architecture.weight_mask()
        self.l2, self.l1, self.weight_decay = train.l2, train.l1, train.weight_decay
        self.frozen, self.clip_norm = train.frozen, train.clip_norm
        self.steady_rate = None if train.warmup or train.schedule != "constant" else train.lr

    def update(self, gradient: Floats) -> None:
        """Take one step. The gradient is left as it came, so that it can be measured."""
        state, w = self.state, self.state.weights
        rate = self.steady_rate or self.train.rate_at(state.steps_trained)
        if self.l2 or self.frozen:
            gradient = self.whole_gradient(gradient, w)
        if self.clip_norm:
            gradient = clipped(gradient, self.clip_norm)
        state.updates += 1
        step = self.optimiser.step(gradient, rate, state.updates)
        if self.frozen:
            step *= self.trainable  # old momentum would still move a frozen layer
        if self.weight_decay:
            w -= rate * self.weight_decay * self.penalised * w
        w -= step
        if self.l1:
            pull = rate * self.l1 * self.penalised
            w -= np.minimum(np.maximum(w, -pull), pull)
        state.step += 1

    def whole_gradient(self, gradient: Floats, w: Floats) -> Floats:
        """Add the L2 penalty's gradient to the data loss's, and zero that of any frozen layer."""
        if self.l2:
            gradient = gradient + 2 * self.l2 * self.penalised * w
        return gradient * self.trainable if self.frozen else gradient


def clipped(gradient: Floats, limit: float) -> Floats:
    """Shrink the gradient if its norm is past the limit."""
    norm = norm_of(gradient)
    return gradient if norm <= limit else (gradient * np.float64(limit / norm)).astype(gradient.dtype)


def norm_of(values: Floats) -> float:
    """In float32 a norm of 1e20 would overflow."""
    wide = values.astype(np.float64)
    return sqrt(wide.dot(wide))
