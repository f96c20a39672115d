"""Output heads: how the last layer's sums z become predictions p.

As everywhere in the network, arrays have a row for each output and a column for each example.
Each task has a head that suits it. The others can be chosen too, because choosing one is a common mistake.
"""

from math import inf

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.errors import InputError
from nablab_engine.nn.activations import sigmoid

ONE = np.ones((), np.float32)
LEAST_CHANCE = 1e-7  # Keras clips at the same value


class Head:
    """p = z, for regression."""

    label = "linear"
    bounds = (-inf, inf)  # the lowest and highest p

    def forward(self, z: Floats, out: Floats) -> Floats:
        out[...] = z
        return out

    def backward(self, z: Floats, p: Floats, p_grad: Floats) -> Floats:
        """Compute the gradient at z from the gradient at p."""
        return p_grad

    def inverse(self, p: Floats) -> Floats:
        """Find a z that gives p, or comes near it."""
        return p

    def targets(self, y: Floats, outputs: int) -> Floats:
        """Say what p should be for these labels or values. With several outputs, the targets are one-hot."""
        return y[None] if outputs == 1 else (np.arange(outputs)[:, None] == y).astype(y.dtype)

    def takes_logits(self, outputs: int) -> bool:
        """Whether z holds the logits of the classes, so that p holds their chances."""
        return False

    def probabilities(self, p: Floats) -> Floats:
        """Return p as the chance of class 1, or of each class. Other values are clipped and scaled to fit."""
        if self.takes_logits(len(p)):
            return p
        chances = clipped(p)
        return chances if len(p) == 1 else chances / np.add.reduce(chances)

    def logits(self, z: Floats) -> Floats:
        """Return the log odds of class 1, or each class's log chance plus any constant."""
        if self.takes_logits(len(z)):
            return z
        chances = self.probabilities(self.forward(z, np.empty_like(z)))
        return np.log(chances / (1 - chances) if len(z) == 1 else chances)


class ReLUHead(Head):
    """p = max(z, 0), which suits only values that are never negative."""

    label = "ReLU"
    bounds = (0, inf)

    def forward(self, z: Floats, out: Floats) -> Floats:
        return np.maximum(z, 0, out=out)

    def backward(self, z: Floats, p: Floats, p_grad: Floats) -> Floats:
        return p_grad * (z > 0)


class SigmoidHead(Head):
    """p = σ(z), the chance of class 1."""

    label = "sigmoid"
    bounds = (0, 1)

    def forward(self, z: Floats, out: Floats) -> Floats:
        return sigmoid(z, ONE, out=out)

    def backward(self, z: Floats, p: Floats, p_grad: Floats) -> Floats:
        return p_grad * p * (ONE - p)

    def inverse(self, p: Floats) -> Floats:
        return log_chance(p) - log_chance(1 - p)

    def takes_logits(self, outputs: int) -> bool:
        return outputs == 1


class SoftmaxHead(Head):
    """p = eᶻ / Σeᶻ, the chance of each class. On a single output it is always 1."""

    label = "softmax"
    bounds = (0, 1)

    def forward(self, z: Floats, out: Floats) -> Floats:
        return softmax(z, out)

    def backward(self, z: Floats, p: Floats, p_grad: Floats) -> Floats:
        return softmax_backward(p, p_grad)

    def inverse(self, p: Floats) -> Floats:
        return log_chance(p)

    def takes_logits(self, outputs: int) -> bool:
        return outputs > 1


class SoftmaxTwiceHead(SoftmaxHead):
    """p = softmax(softmax(z)). This happens when a model ends in softmax, and its loss applies softmax too."""

    label = "softmax twice"

    def forward(self, z: Floats, out: Floats) -> Floats:
        return softmax(softmax(z, out), out)

    def backward(self, z: Floats, p: Floats, p_grad: Floats) -> Floats:
        return softmax_backward(softmax(z, np.empty_like(z)), softmax_backward(p, p_grad))

    def takes_logits(self, outputs: int) -> bool:
        return False


class TanhHead(Head):
    """p = tanh z, with the two classes as −1 and +1."""

    label = "tanh"
    bounds = (-1, 1)

    def forward(self, z: Floats, out: Floats) -> Floats:
        return np.tanh(z, out=out)

    def backward(self, z: Floats, p: Floats, p_grad: Floats) -> Floats:
        return p_grad * (ONE - p * p)

    def inverse(self, p: Floats) -> Floats:
        return (log_chance(1 + p) - log_chance(1 - p)) / 2

    def targets(self, y: Floats, outputs: int) -> Floats:
        return 2 * y[None] - 1

    def probabilities(self, p: Floats) -> Floats:
        return (p + 1) / 2

    def logits(self, z: Floats) -> Floats:
        return 2 * z


def softmax(z: Floats, out: Floats) -> Floats:
    # Subtracting the largest changes nothing, and keeps eᶻ from overflowing.
    np.exp(np.subtract(z, np.maximum.reduce(z), out=out), out=out)
    return np.divide(out, np.add.reduce(out), out=out)


def softmax_backward(p: Floats, p_grad: Floats) -> Floats:
    return p * (p_grad - np.add.reduce(p_grad * p))


def clipped(p: Floats) -> Floats:
    return p.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)


def log_chance(p: Floats) -> Floats:
    return np.log(np.maximum(p, 1e-12))


def head_for(output: str, task: str) -> Head:
    if output == "tanh" and task != "binary":
        raise InputError(f"model.output: tanh needs two classes; this task is {task}")
    return HEADS[task] if output == "auto" else OUTPUTS[output]


OUTPUTS: dict[str, Head] = {
    "linear": Head(),
    "sigmoid": SigmoidHead(),
    "softmax": SoftmaxHead(),
    "softmax_twice": SoftmaxTwiceHead(),
    "relu": ReLUHead(),
    "tanh": TanhHead(),
}
HEADS = {"regression": OUTPUTS["linear"], "binary": OUTPUTS["sigmoid"], "multiclass": OUTPUTS["softmax"]}
