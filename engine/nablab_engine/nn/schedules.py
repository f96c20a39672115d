"""The learning rate that a step really uses."""

from collections.abc import Callable
from math import cos, pi
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nablab_engine.recipe import Train

# The share of the rate that is left, by the number of steps since the warm-up.
SCHEDULES: dict[str, Callable[["Train", int], float]] = {
    "constant": lambda train, steps: 1.0,
    "step": lambda train, steps: train.decay_factor ** (steps // train.decay_steps),
    "cosine": lambda train, steps: (1 + cos(pi * min(steps / train.decay_steps, 1))) / 2,
}


def rate_at(train: "Train", age: int) -> float:
    """The rate of the update that follows `age` updates of the present weights."""
    if age < train.warmup:
        return train.lr * (age + 1) / train.warmup
    return train.lr * SCHEDULES[train.schedule](train, age - train.warmup)
