"""The checks that a part must pass before it is registered. Each shows the first value that is wrong."""

from collections.abc import Mapping

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.errors import PartError
from nablab_engine.nn.parts.calling import Guarded

Points = Mapping[str, Floats]  # a function's arguments by name; the slope is with respect to the first
NUDGES = (1e-6, 1e-4, 1e-2)  # the smallest suits a sharp bend, and the largest a function that rounds coarsely
RELATIVE, ABSOLUTE = 1e-4, 1e-5


def outwards(reach: float, step: float) -> Floats:
    """Return 0, step, −step, 2 × step and so on. Every third lies off the grid, where no kink is likely."""
    sizes = np.arange(1, round(reach / step) + 1) * step
    sizes[2::3] -= 0.26 * step
    return np.append(0, np.column_stack([sizes, -sizes])).round(6)[None]


def pairs(predictions: Floats, targets: list[float]) -> dict[str, Floats]:
    p, y = np.meshgrid(predictions, targets)
    return {"p": p.reshape(1, -1), "y": y.reshape(1, -1)}


SUMS = {"z": outwards(12, 0.05)}
CHANCES = pairs(0.5 + outwards(0.48, 0.02), [1.0, 0.0])
VALUES = pairs(outwards(6, 0.1), [0.0, 1.0, -1.0, 0.3, -2.7, 4.5])


def place(points: Points, at: int) -> str:
    return ", ".join(f"{name} = {values.item(at):g}" for name, values in points.items())


def check_finite(function: Guarded, points: Points) -> None:
    values = function(*points.values())
    for at in np.flatnonzero(~np.isfinite(values))[:1]:
        raise PartError(f"{function.title} gives {values.item(at)} at {place(points, at)}")


def check_value_by_value(function: Guarded, points: Points) -> None:
    """A result that depends on other values, or on luck, has no single slope and cannot be replayed."""
    together = function(*points.values())[:, 1:7].reshape(2, 3)
    apart = function(*(values[:, 1:7].reshape(2, 3) for values in points.values()))
    if not np.allclose(together, apart, rtol=1e-5, equal_nan=True):
        raise PartError(
            f"{function.title} should treat each value alone, and give the same result each time; it gave "
            f"{together.ravel().round(4).tolist()} and then {apart.ravel().round(4).tolist()} for the same values"
        )


def check_slope(f: Guarded, slope: Guarded, points: Points) -> None:
    """Compare the slope with (f(x + h) − f(x − h)) / 2h, wherever f is finite."""
    x, *others = points.values()
    value, claimed = f(x, *others), slope(x, *others)
    sides = [((value - f(x - h, *others)) / h, (f(x + h, *others) - value) / h) for h in NUDGES]
    noise = ABSOLUTE * np.maximum(np.abs(value), 1)
    agrees = [np.abs(claimed - (left + right) / 2) <= noise + RELATIVE * np.abs(right) for left, right in sides]
    # At a kink the two sides disagree. There is no one slope there, so any number will do.
    left, right = sides[0]
    is_kink = ~np.isclose(left, right, RELATIVE, ABSOLUTE)
    is_wrong = ~np.any(agrees, axis=0) & ~(is_kink & np.isfinite(claimed)) & np.isfinite(left + right)
    for at in np.flatnonzero(is_wrong)[:1]:
        measured = (left + right).item(at) / 2
        raise PartError(
            f"{slope.title} is wrong at {place(points, at)}: it gives {claimed.item(at) + 0:.6g}, "
            f"but the function's measured slope there is {round(measured, 9) + 0:.6g}"
        )


def check_function(f: Guarded, slope: Guarded, points: Points) -> None:
    check_value_by_value(f, points)
    check_value_by_value(slope, points)
    check_slope(f, slope, points)
