"""Data sets on the plane or along a line, made from a seed.

Row i depends on the seed and on i alone. So more samples add rows, and more noise moves them, but
no row changes its split.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.features import indexed
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import TRAIN, Source, task_for
from nablab_engine.data.splitting import interleave
from nablab_engine.errors import InputError
from nablab_engine.randomness import Stream
from nablab_engine.yielding import yield_point


@dataclass(frozen=True)
class Draws:
    """What a shape is made from, with one entry per row."""

    seed: int
    noise: float
    classes: int
    label: Integers
    u: Floats  # uniform from 0 to 1
    v: Floats  # likewise
    normal: Floats  # (rows, 2), standard normal

    @property
    def sign(self) -> Floats:
        return 2.0 * self.label - 1


# A shape gives the points and their targets.
Shape = Callable[[Draws], tuple[Floats, Floats | Integers]]


def polar(radius: Floats | float, turns: Floats) -> Floats:
    return np.column_stack([radius * np.cos(2 * np.pi * turns), radius * np.sin(2 * np.pi * turns)])


def xor(d: Draws) -> tuple[Floats, Integers]:
    x1 = 3.4 * d.u - 1.7
    x1 += 0.2 * np.sign(x1)
    x2 = -d.sign * np.sign(x1) * (0.2 + 1.7 * d.v)
    return np.column_stack([x1, x2]) + d.noise * d.normal, d.label


def circles(d: Draws) -> tuple[Floats, Integers]:
    radius = np.where(d.label == 1, 0.9 * np.sqrt(d.u), 1.5 + 0.5 * d.u)
    return polar(radius, d.v) + d.noise * d.normal, d.label


def moons(d: Draws) -> tuple[Floats, Integers]:
    arc = polar(1.0, d.u / 2) - np.array([0.5, 0.25])
    return 1.3 * (d.sign[:, None] * arc + d.noise * d.normal), d.label


def spiral(d: Draws) -> tuple[Floats, Integers]:
    # More arms turn less, which keeps the gap between them.
    turns = 3 / d.classes * d.u + d.label / d.classes
    return polar(0.2 + 2.2 * d.u, turns) + 0.7 * d.noise * d.normal, d.label


def blobs(d: Draws) -> tuple[Floats, Integers]:
    return polar(1.5, d.label / d.classes + 5 / 8) + (0.2 + d.noise) * d.normal, d.label


def gauss(d: Draws) -> tuple[Floats, Integers]:
    return 0.7 * d.sign[:, None] + (0.9 + d.noise) * d.normal, d.label


def fraud(d: Draws) -> tuple[Floats, Integers]:
    return 1.3 * d.label[:, None] + (0.9 + d.noise) * d.normal, d.label


def sine(d: Draws) -> tuple[Floats, Floats]:
    x = 3.6 * np.column_stack([d.u, d.v]) - 1.8
    return x, true_sine(x) + d.noise * d.normal[:, 0]


def true_sine(x: Floats) -> Floats:
    return np.sin(1.5 * x[:, 0]) + x[:, 1] / 2


def wave(d: Draws) -> tuple[Floats, Floats]:
    x = 4 * d.u[:, None] - 2
    return x, true_wave(x) + d.noise * d.normal[:, 0]


def true_wave(x: Floats) -> Floats:
    return np.sin(2.5 * x[:, 0])


def users(d: Draws) -> tuple[Floats, Integers]:
    """Where a user lies says nothing of its class, so all that can be learnt is who is who."""
    return 3.6 * np.column_stack([d.u, d.v]) - 1.8 + 0.2 * d.noise * d.normal, d.label


@dataclass(frozen=True)
class Generated:
    """Turns a shape into a data set."""

    shape: Shape
    classes: int | None = 2  # 0 for regression; None to follow the setting
    rare_every: int = 0  # one row in this many is of class 1, instead of every other
    copies: int = 1  # this many rows form a group, and differ only by their noise
    truth: Callable[[Floats], Floats] | None = None  # the target before noise is added to it, if that is known

    def __call__(self, data: DataSettings, seed: int) -> Source:
        classes = data.classes if self.classes is None else self.classes
        group = np.arange(data.samples) // self.copies
        number = np.arange(group[-1] + 1)
        of_group = (number % self.rare_every == 1).astype(int) if self.rare_every else number % max(classes, 1)
        label = of_group[group]
        u, v, chance = Stream(seed, "points").at().random((len(number), 3))[group].T
        normal = Stream(seed, "noise").at().standard_normal((data.samples, 2))
        points, targets = self.shape(Draws(seed, data.noise, classes, label, u, v, normal))

        kept = (label != classes - 1) | (chance >= data.imbalance)
        splits = interleave(label, data.split) if data.group is None else interleave(of_group, data.split)[group]
        return on_the_plane(data, points[kept], targets[kept], splits[kept], classes)


def xor4(data: DataSettings, seed: int) -> Source:
    corners = np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]])
    return on_the_plane(data, corners, np.array([0, 1, 1, 0]), np.full(4, TRAIN), classes=2)


def given_points(data: DataSettings, seed: int) -> Source:
    """Only the recipe's own points, which may have any number of inputs."""
    if len({len(point) for point in data.points}) != 1:
        raise InputError("data.points: the data set named points needs at least one point, all of one length")
    inputs = len(data.points[0]) - 1
    classes = {"binary": 2, "multiclass": max(data.classes, 3)}.get(data.task or "", 0)
    return on_the_plane(data, np.empty((0, inputs)), np.empty(0), np.empty(0, int), classes)


def is_drawable(source: Source) -> bool:
    """Whether a place in the picture makes a whole point: two inputs, or one input and a value."""
    return bool(source.generated) and (
        len(source.columns) == 2 or (len(source.columns) == 1 and not source.classes)
    )


def on_the_plane(
    data: DataSettings, points: Floats, targets: Floats | Integers, splits: Integers, classes: int
) -> Source:
    """Generated points as a source, less the erased ones and with the drawn ones."""
    inputs = points.shape[1]
    kept = np.ones(len(points), bool)
    across, up = np.column_stack([points, targets]).T[:2]  # with one input, the picture's height is the target
    for x1, x2, radius in data.erased:
        yield_point()
        kept &= np.hypot(across - x1, up - x2) > radius
    for point in data.points:
        if len(point) != inputs + 1:
            needed = "1 input" if inputs == 1 else f"{inputs} inputs"
            raise InputError(f"data.points: each needs {needed} and a target; got {list(point)}")
        if classes and point[-1] not in range(classes):
            raise InputError(f"data.points: a class is a whole number from 0 to {classes - 1}; got {point[-1]:g}")
    drawn = np.reshape(data.points, (-1, inputs + 1))
    return Source(
        inputs=np.concatenate([points[kept], drawn[:, :-1]]),
        targets=np.concatenate([targets[kept], drawn[:, -1]]),
        task=task_for(classes),
        columns=[indexed("x", number + 1) for number in range(inputs)],
        classes=[str(number) for number in range(classes)],
        splits=np.concatenate([splits[kept], np.full(len(drawn), TRAIN)]),
        generated=True,
    )
