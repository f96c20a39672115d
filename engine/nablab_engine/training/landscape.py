"""The training loss as a function of the weights, and how sharply it curves."""

from math import inf, isfinite, nan

import numpy as np
from numpy.typing import DTypeLike

from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.dataset import Split
from nablab_engine.data.source import PADDING
from nablab_engine.nn.buffers import Networks
from nablab_engine.nn.network import Network, Vectors
from nablab_engine.randomness import Stream
from nablab_engine.recipe.settings import Train
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State
from nablab_engine.training.update import Updater, norm_of
from nablab_engine.yielding import yield_point

PASS_VALUES = 1_000_000  # one pass holds about this many of the network's values, or else one batch
NUDGE = 1e-9  # the length of the step over which the gradient's change is measured
OFF_THE_KINK = 100 * NUDGE
TOLERANCE, MOST_ITERATIONS = 1e-4, 200


class Landscape:
    """The loss that the optimiser sees, over some training rows, at any weights. It never alters the state.

    It has the class weights and the L2 penalty, and its targets are scaled as in training. Batch norm measures
    the rows themselves. Dropout and augmentation are off, so the same weights always give the same loss.
    """

    def __init__(self, setup: Setup, state: State, rows: Split, dtype: DTypeLike) -> None:
        self.setup, self._rows = setup, rows
        self._updater = Updater(setup, state)
        self.trainable = self._updater.trainable > 0
        weights = state.weights.astype(dtype)
        self._vectors = Vectors(weights, np.zeros_like(weights), state.statistics.astype(dtype))
        self._networks = Networks(setup.architecture, self._vectors, training=True)
        # The rows are shuffled, so that batch norm never measures one class alone.
        order = Stream(setup.settings.seed, "landscape").at().permutation(len(rows))
        size = max(PASS_VALUES // setup.architecture.values, setup.batch_size)
        self._parts = np.array_split(order, -(-len(rows) // size))
        self._only_batch = self._batch(order) if len(self._parts) == 1 else None

    def loss(self, weights: Floats) -> float:
        total = self._updater.l2 * norm_of(self._updater.penalised * weights) ** 2 if self._updater.l2 else 0.0
        for part in self._parts:
            network, targets, shares = self._forward(weights, part)
            total += float(self.setup.objective.loss.value(network.output.value, targets) @ shares)
        return total

    def gradient(self, weights: Floats) -> Floats:
        total = np.zeros_like(self._vectors.gradient)
        for part in self._parts:
            network, targets, shares = self._forward(weights, part)
            z, z_grad = network.output.value, network.output.grad
            np.multiply(self.setup.objective.loss.gradient(z, targets, out=z_grad), shares, out=z_grad)
            network.backward()
            total += self._vectors.gradient
        return self._updater.whole_gradient(total, weights)

    def _forward(self, weights: Floats, part: Integers) -> tuple[Network, Floats, Floats]:
        yield_point()
        x, targets, shares = self._only_batch or self._batch(part)
        self._vectors.weights[...] = weights
        network = self._networks[len(part)]
        network.forward(x)
        return network, targets, shares

    def _batch(self, part: Integers) -> tuple[Floats, Floats, Floats]:
        """Return the inputs, the targets, and how much each column of the output counts."""
        objective, rows, dtype = self.setup.objective, self._rows.take(part), self._vectors.weights.dtype
        y = rows.targets.ravel()
        is_real = y != PADDING if self.setup.architecture.positions > 1 else True
        shares = objective.importance(y) * is_real / len(self._rows.y)
        return rows.x, objective.targets(y).astype(dtype), shares.astype(dtype)


class Hessian:
    """The matrix H of the loss's second derivatives. It is too large to build, so it can only multiply a vector."""

    def __init__(self, setup: Setup, state: State, rows: Split) -> None:
        self._landscape = Landscape(setup, state, rows, np.float64)
        self.trainable = self._landscape.trainable
        # A ReLU whose sum is exactly 0 counts as off. Slightly lower biases keep it off during a nudge.
        self._weights = state.weights.astype(np.float64) - OFF_THE_KINK * ~setup.architecture.weight_mask()
        self._gradient = self._landscape.gradient(self._weights)
        self._largest = 0.0
        # Beside huge weights or targets, the usual nudge would be lost in rounding.
        targets = np.abs(rows.y - setup.dataset.target_centre).max() / setup.dataset.target_spread
        self._nudge = NUDGE * max(1, np.abs(self._weights).max(), targets / 1000)

    def times(self, v: Floats) -> Floats:
        """Hv ≈ (∇L(w + εv) − ∇L(w)) / ε, for a v of length 1."""
        product = self._change(v, self._nudge)
        # A nudge may cross a kink, where the gradient jumps. The opposite nudge then does not.
        if norm_of(product) > 2 * self._largest:
            product = min(product, self._change(v, -self._nudge), key=norm_of)
        self._largest = max(self._largest, norm_of(product))
        return product

    def _change(self, v: Floats, nudge: float) -> Floats:
        return (self._landscape.gradient(self._weights + nudge * v) - self._gradient) / nudge


def sharpness(setup: Setup, state: State, rows: Split) -> float:
    """Find the Hessian's top eigenvalue by Lanczos's method. It is NaN if the gradient overflows.

    Each round adds a direction, made from H times the last one. In those directions H is a small tridiagonal
    matrix, whose top eigenvalue soon reaches that of H.
    """
    hessian = Hessian(setup, state, rows)
    v = Stream(setup.settings.seed, "sharpness").at().standard_normal(len(state.weights)) * hessian.trainable
    previous, length = np.zeros_like(v), norm_of(v)
    diagonal, beside, top = list[float](), list[float](), 0.0
    while length and len(diagonal) < MOST_ITERATIONS:
        direction = v / length
        v = hessian.times(direction) - length * previous
        diagonal.append(float(v @ direction))
        v -= diagonal[-1] * direction
        previous, length = direction, norm_of(v)
        if not isfinite(length):
            return nan
        values, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside, -1))
        top = float(values[-1])
        if length * abs(vectors[-1, -1]) <= TOLERANCE * abs(top):  # an eigenvalue of H is at least this close
            break
        beside.append(length)
    return top


def stability_limit(train: Train, rate: float) -> float | None:
    """Above this sharpness, each step lands higher on the far side of the valley than it began.

    There is no such limit if the step is clipped, or if the optimiser divides by the gradient's size.
    """
    beta = train.momentum
    reach = {"sgd": 2, "momentum": 2 * (1 + beta), "nesterov": 2 * (1 + beta) / (1 + 2 * beta)}
    if train.clip_norm or train.optimizer not in reach:
        return None
    return reach[train.optimizer] / rate if rate else inf
