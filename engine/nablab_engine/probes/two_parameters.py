"""Models with two parameters, whose whole loss surface can be drawn, and the paths of optimisers across it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.nn.optimisers import OPTIMISERS, Adam, Momentum, Optimiser
from nablab_engine.recipe.settings import Train

RACERS = ("sgd", "momentum", "nesterov", "adagrad", "rmsprop", "adam")
STEPS = 200
BOTTOM = 0.01  # a path has arrived once its loss stays below this
SIDE = 241
RATES = np.array([float(f"{rate:.2g}") for rate in np.geomspace(0.001, 10, 120)])
BETA = 0.8  # at the usual 0.9, momentum swings for so long that it hides what else the optimisers do
RING = 0.7 * np.array([[np.cos(angle), np.sin(angle)] for angle in np.arange(5) * 2 * np.pi / 5 + 0.4])
X = np.array([-1.4, -1.0, -0.2, 0.2, 1.0, 1.4])  # the mean is 0, and the spread is 1
SHARES = np.full(len(X), 1 / len(X))  # a product with these is a quick mean

# A model takes its two parameters and the inputs. It gives its predictions, and their slope along each parameter.
Model = Callable[[Floats, Floats, Floats], tuple[Floats, Floats | float, Floats | float]]


def line(w: Floats, b: Floats, x: Floats) -> tuple[Floats, Floats, float]:
    return w * x + b, x, 1.0


def chain(w1: Floats, w2: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
    return w2 * w1 * x, w2 * x, w1 * x


def neuron(w: Floats, b: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
    a = np.tanh(w * x + b)
    return a, (1 - a * a) * x, 1 - a * a


class Surface:
    """The mean squared error of a model on six points, which it fits exactly at `best`.

    Any array of parameters may be given, with the two along its last axis.
    """

    def __init__(
        self, model: Model, x: Floats, best: tuple[float, float], start: tuple[float, float], reach: float
    ) -> None:
        self.model, self.x, self.best, self.start, self.reach = model, x, best, start, reach
        self.y = model(np.array(best[0]), np.array(best[1]), x)[0]

    def loss(self, at: Floats) -> Floats:
        return np.square(self.model(at[..., :1], at[..., 1:], self.x)[0] - self.y) @ SHARES

    def gradient(self, at: Floats) -> Floats:
        predictions, *slopes = self.model(at[..., :1], at[..., 1:], self.x)
        pull, gradient = 2 * (predictions - self.y), np.empty_like(at)
        for index, slope in enumerate(slopes):
            gradient[..., index] = (pull * slope) @ SHARES
        return gradient

    def grid(self) -> Floats:
        """The loss from −reach to reach along both parameters, row by row from the top left."""
        ticks = np.linspace(-self.reach, self.reach, SIDE)
        return self.loss(np.stack(np.meshgrid(ticks, ticks[::-1]), axis=-1))


# The first three fit the same line, and differ only in the units of x.
SURFACES = {
    "bowl": Surface(line, X, best=(1, 0.5), start=(-1.5, -2), reach=2.5),
    "valley": Surface(line, 10 * X, best=(0.1, 0.5), start=(-0.8, -2), reach=2.5),
    "slanted": Surface(line, X + 3, best=(1, -2.5), start=(-1.5, 1.5), reach=4),
    "saddle": Surface(chain, X, best=(1, 1), start=(-1.5, 1.50001), reach=2.5),
    "plateau": Surface(neuron, X, best=(1, 0), start=(-2, 5), reach=6),
}


@dataclass(frozen=True)
class Descent:
    """One optimiser's way across a surface. Each array has a row for each step, from step 0."""

    optimiser: str
    rate: float
    path: Floats
    losses: Floats
    gradients: Floats
    carried: Floats  # the part of the next move that momentum makes; the present gradient makes the rest
    arrival: int | None  # the step from which it stays at the bottom


def optimiser_for(name: str, moments: Floats, beta: float) -> Optimiser:
    kind, train = OPTIMISERS[name], Train(momentum=beta, beta1=beta)
    return kind(moments, **{setting: getattr(train, setting) for setting in kind.uses})


def descend(surface: Surface, start: tuple[float, float], name: str, rate: float, beta: float) -> Descent:
    path, gradients, carried = np.zeros((3, STEPS + 2, 2))
    path[0] = start
    moments, copied = np.zeros((2, len(OPTIMISERS[name].moment_names), 2))
    optimiser, forgetful = optimiser_for(name, moments, beta), optimiser_for(name, copied, beta)
    for step in range(STEPS + 1):
        gradients[step] = gradient = surface.gradient(path[step])
        copied[1:], copied[:1] = moments[1:], 0  # it forgets the direction, and remembers the gradient's size
        move = -optimiser.step(gradient, rate, step + 1)
        if isinstance(optimiser, Momentum | Adam):
            carried[step] = move + forgetful.step(gradient, rate, step + 1)
        path[step + 1] = path[step] + move
    losses = surface.loss(path[:-1])
    arrival = int(arrivals(losses))
    return Descent(
        name, rate, path[:-1], losses, gradients[:-1], carried[:-1], None if arrival > STEPS else arrival
    )


def arrivals(losses: Floats) -> Integers:
    """Count the steps before the loss stays at the bottom. The losses have a row for each step."""
    return len(losses) - np.logical_and.accumulate(losses[::-1] < BOTTOM).sum(axis=0)


@lru_cache(maxsize=256)
def best_rate(surface: Surface, name: str, beta: float) -> float:
    """Find the rate that arrives soonest on average, or else ends lowest, and that stays near the picture.

    It is tried from the surface's own start and from five more, since one start rewards a lucky leap.
    """
    at = np.tile(np.vstack([surface.start, surface.reach * RING]), (len(RATES), 1, 1))
    # Each weight's step is in proportion to the rate, so one optimiser can try every rate at once.
    optimiser = optimiser_for(name, np.zeros((len(OPTIMISERS[name].moment_names), at.size)), beta)
    losses, has_left = [surface.loss(at)], np.zeros(len(RATES), bool)
    for step in range(STEPS):
        at -= RATES[:, None, None] * optimiser.step(surface.gradient(at).ravel(), 1.0, step + 1).reshape(at.shape)
        losses.append(surface.loss(at))
        has_left |= ~(np.abs(at).max(axis=(1, 2)) < 1.5 * surface.reach)
    return float(RATES[np.lexsort((losses[-1].mean(axis=1), arrivals(np.array(losses)).mean(axis=1), has_left))[0]])
