"""How the learning rate falls as training goes on."""

from collections.abc import Callable
from math import cos, pi

# Each gives the share of the rate that is left after some steps.
SCHEDULES: dict[str, Callable[[int, int, float], float]] = {
    "constant": lambda steps, period, factor: 1.0,
    "step": lambda steps, period, factor: factor ** (steps // period),
    "cosine": lambda steps, period, factor: (1 + cos(pi * min(steps / period, 1))) / 2,
}
