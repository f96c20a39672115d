"""The six data sets of TensorFlow Playground, at its scale of ±6. Its noise of 50 is a noise of 0.5 here."""

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.generators import Draws, polar
from nablab_engine.randomness import Stream

CONES = np.array([(x1, x2) for x2 in (2.5, -2.5) for x1 in (-4, 0, 4)])
CONE_HEIGHTS = np.array([1, -1, 1, -1, 1, -1])


def moved(points: Floats, reach: float, d: Draws) -> Floats:
    """The points, each moved evenly by up to reach × noise along both axes."""
    return points + reach * d.noise * Stream(d.seed, "moves").at().uniform(-1, 1, points.shape)


def square(d: Draws) -> Floats:
    return 12 * np.column_stack([d.u, d.v]) - 6


def circle(d: Draws) -> tuple[Floats, Integers]:
    points = polar(np.where(d.label == 1, 2.5 * d.u, 3.5 + 1.5 * d.u), d.v)
    return points, (np.hypot(*moved(points, 5, d).T) < 2.5).astype(int)


def xor(d: Draws) -> tuple[Floats, Integers]:
    x1 = 10 * d.u - 5
    x1 += np.copysign(0.3, x1)
    points = np.column_stack([x1, d.sign * np.sign(x1) * (0.3 + 5 * d.v)])
    return points, (moved(points, 5, d).prod(axis=1) >= 0).astype(int)


def gauss(d: Draws) -> tuple[Floats, Integers]:
    return 2 * d.sign[:, None] + np.sqrt(0.5 + 7 * d.noise) * d.normal, d.label


def spiral(d: Draws) -> tuple[Floats, Integers]:
    # Class 1 sets off upwards, and both arms turn clockwise.
    return moved(polar(5 * d.u, d.sign / 4 - 1.75 * d.u), 1, d), d.label


def plane(d: Draws) -> tuple[Floats, Floats]:
    points = square(d)
    return points, moved(points, 6, d).sum(axis=1) / 10


def cones(d: Draws) -> tuple[Floats, Floats]:
    points = square(d)
    distances = np.linalg.norm(moved(points, 6, d)[:, None] - CONES, axis=2)
    return points, np.maximum(1 - distances / 2, 0) @ CONE_HEIGHTS
