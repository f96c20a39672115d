"""Starting weights: a pattern of unit variance, times a spread that may depend on the layer's size."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

import numpy as np

from nablab_engine.arrays import Floats

Shape = tuple[int, int]


def normal(rng: np.random.Generator, shape: Shape) -> Floats:
    return rng.standard_normal(shape)


def uniform(rng: np.random.Generator, shape: Shape) -> Floats:
    return rng.uniform(-sqrt(3), sqrt(3), shape)


def orthogonal(rng: np.random.Generator, shape: Shape) -> Floats:
    """Rows or columns, whichever are fewer, at right angles to each other."""
    draw, wide = rng.standard_normal(shape), shape[0] < shape[1]
    q, r = np.linalg.qr(draw.T if wide else draw)
    q *= np.sign(np.diag(r)) * sqrt(max(shape))
    return q.T if wide else q


def ones(rng: np.random.Generator, shape: Shape) -> Floats:
    return np.ones(shape)


@dataclass(frozen=True)
class Initialiser:
    label: str
    pattern: Callable[[np.random.Generator, Shape], Floats]
    # The mean square of a weight, from fan-in, fan-out and units. The last two differ in a convolution.
    variance: Callable[[int, int, int], float]
    is_pytorch: bool = False  # PyTorch draws the biases too, and has its own rule for some kinds of layer
    is_predictable: bool = True  # the variance alone says how the signal will spread from layer to layer

    def draw(self, rng: np.random.Generator, shape: Shape, fan_out: int) -> Floats:
        """Weights of shape (fan-in, units)."""
        return self.pattern(rng, shape) * sqrt(self.variance(shape[0], fan_out, shape[1]))

    def draw_biases(self, rng: np.random.Generator, fan_in: int, units: int) -> Floats:
        return rng.uniform(-1, 1, units) / sqrt(fan_in)


INITIALISERS = {
    "he": Initialiser("He", normal, lambda fan_in, fan_out, units: 2 / fan_in),
    "xavier": Initialiser("Xavier", normal, lambda fan_in, fan_out, units: 2 / (fan_in + fan_out)),
    "lecun": Initialiser("LeCun", normal, lambda fan_in, fan_out, units: 1 / fan_in),
    "he_uniform": Initialiser("He uniform", uniform, lambda fan_in, fan_out, units: 2 / fan_in),
    "xavier_uniform": Initialiser("Xavier uniform", uniform, lambda fan_in, fan_out, units: 2 / (fan_in + fan_out)),
    "pytorch": Initialiser("As in PyTorch", uniform, lambda fan_in, fan_out, units: 1 / (3 * fan_in), True),
    "orthogonal": Initialiser("Orthogonal", orthogonal, lambda fan_in, fan_out, units: 1 / max(fan_in, units)),
    "normal": Initialiser("Normal (0, 1)", normal, lambda fan_in, fan_out, units: 1),
    "uniform": Initialiser("Uniform ±1", uniform, lambda fan_in, fan_out, units: 1 / 3),
    "constant": Initialiser("Constant 1", ones, lambda fan_in, fan_out, units: 1, is_predictable=False),
    "zeros": Initialiser("Zeros", ones, lambda fan_in, fan_out, units: 0),
}
