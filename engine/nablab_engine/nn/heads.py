"""Output heads: how the last layer's sums z become predictions p.

As everywhere in the network, arrays have a row for each output and a column for each example.
"""

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.activations import sigmoid

ONE = np.ones((), np.float32)


class Head:
    """p = z, for regression."""

    label = "linear"

    def forward(self, z: Floats, out: Floats) -> Floats:
        out[...] = z
        return out

    def backward(self, p: Floats, p_grad: Floats) -> Floats:
        """Compute the gradient at z from the gradient at p."""
        return p_grad

    def inverse(self, p: Floats) -> Floats:
        """Find a z that gives p."""
        return p

    def targets(self, y: Floats, outputs: int) -> Floats:
        """Say what p should be for these labels or values."""
        return y[None]

    def probabilities(self, p: Floats) -> Floats:
        """Return p as the chance of class 1, or of each class."""
        return p


class SigmoidHead(Head):
    """p = σ(z), the chance of class 1."""

    label = "sigmoid"

    def forward(self, z: Floats, out: Floats) -> Floats:
        return sigmoid(z, ONE, out=out)

    def backward(self, p: Floats, p_grad: Floats) -> Floats:
        return p_grad * p * (ONE - p)

    def inverse(self, p: Floats) -> Floats:
        return log_chance(p) - log_chance(1 - p)


class SoftmaxHead(Head):
    """p = eᶻ / Σeᶻ, the chance of each class."""

    label = "softmax"

    def forward(self, z: Floats, out: Floats) -> Floats:
        # Subtracting the largest changes nothing, and keeps eᶻ from overflowing.
        np.exp(np.subtract(z, np.maximum.reduce(z), out=out), out=out)
        return np.divide(out, np.add.reduce(out), out=out)

    def backward(self, p: Floats, p_grad: Floats) -> Floats:
        return p * (p_grad - np.add.reduce(p_grad * p))

    def inverse(self, p: Floats) -> Floats:
        return log_chance(p)

    def targets(self, y: Floats, outputs: int) -> Floats:
        """The targets are one-hot."""
        return (np.arange(outputs)[:, None] == y).astype(y.dtype)


class TanhHead(Head):
    """p = tanh z, with the two classes as −1 and +1."""

    label = "tanh"

    def forward(self, z: Floats, out: Floats) -> Floats:
        return np.tanh(z, out=out)

    def backward(self, p: Floats, p_grad: Floats) -> Floats:
        return p_grad * (ONE - p * p)

    def inverse(self, p: Floats) -> Floats:
        return (log_chance(1 + p) - log_chance(1 - p)) / 2

    def targets(self, y: Floats, outputs: int) -> Floats:
        return 2 * y[None] - 1

    def probabilities(self, p: Floats) -> Floats:
        return (p + 1) / 2


def log_chance(p: Floats) -> Floats:
    return np.log(np.maximum(p, 1e-12))


HEADS = {"regression": Head(), "binary": SigmoidHead(), "multiclass": SoftmaxHead(), "tanh": TanhHead()}
