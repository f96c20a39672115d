"""Small samples of large arrays, and which units are stuck."""

from binascii import b2a_base64
from functools import lru_cache
from math import gcd, prod, sqrt
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nablab.watch.messages import LayerLook

Array = NDArray[Any]
SENT_VALUES, MEASURED_VALUES = 384, 1024
STUCK: dict[str, Literal["dead", "saturated"]] = {"relu": "dead", "tanh": "saturated", "sigmoid": "saturated"}
FLAT = {"tanh": (0, 0.9487), "sigmoid": (0.5, 0.4743)}  # this far from the middle, the slope is a tenth of its peak
SATURATED_SHARE = 0.9
FEWEST_ROWS, ENOUGH_ROWS = 16, 128


@lru_cache(4096)
def stride(size: int, count: int = MEASURED_VALUES) -> int:
    """Return a stride that shares no factor with the size, so that a sample does not keep to a few columns."""
    step = -(-size // count) or 1
    while gcd(step, size) > 1:
        step += 1
    return step


def packed(values: Array) -> str:
    return b2a_base64(values.astype(np.float32, copy=False).tobytes(), newline=False).decode()


def summary(sample: Array) -> str:
    return packed(sample[:: stride(len(sample), SENT_VALUES)])


def norm(values: Array) -> float:
    flat = values.astype(np.float64).ravel()
    return sqrt(np.square(flat).sum())


def update_ratio(before: Array, after: Array) -> float:
    """Weights that are all 0 have no size to compare with."""
    old = before.astype(np.float64)
    change = after - old
    return sqrt(change.dot(change) / (old.dot(old) or change.dot(change) or 1))


def is_stuck(activation: str, outputs: Any, axes: tuple[int, ...]) -> Any:
    """Say for each unit whether it was stuck on this batch. It works on a tensor too, on its own device."""
    if activation == "relu":
        return outputs.sum(axes) == 0
    middle, reach = FLAT[activation]
    flat = (abs(outputs - middle) > reach).sum(axes)
    return flat >= SATURATED_SHARE * prod(outputs.shape[axis] for axis in axes)


class StuckUnits:
    """Half of the ReLUs are off on any one example. So a unit counts as stuck only after enough rows in a row."""

    def __init__(self) -> None:
        self._streaks: dict[str, tuple[int, Array]] = {}

    def mark(self, layer: LayerLook, flags: Array, rows: int) -> None:
        seen, streaks = self._streaks.get(layer.name, (0, flags[:0]))
        if len(streaks) != len(flags):
            seen, streaks = 0, np.zeros(len(flags))
        seen, streaks = self._streaks[layer.name] = seen + rows, (streaks + rows) * flags
        layer.units, layer.stuck = len(flags), STUCK[layer.activation]
        layer.stuck_units = (streaks >= min(max(seen, FEWEST_ROWS), ENOUGH_ROWS)).nonzero()[0].tolist()
