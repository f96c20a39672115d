"""These tables stand under the graph. A calculator can get each row from the printed rows above it."""

import math
from collections.abc import Callable
from decimal import Decimal
from typing import TypedDict

import numpy as np

from nablab_engine.nn.losses import CrossEntropy
from nablab_engine.probes.microscope.calculator import FLOAT_DIGITS, as_operand, rounded, written
from nablab_engine.probes.microscope.example import Example, Nudge, Weight
from nablab_engine.probes.microscope.graph import Graph

CELL_DIGITS, SLOPE_DIGITS = 3, 5


class SoftmaxTable(TypedDict):
    logits: list[str]
    chances: list[str]
    gradients: list[str]
    rule: str  # the formula of the gradients; empty if they have no simple one
    c: str  # the example's weight in the loss


def fewest_digits(are_enough: Callable[[int], bool], least: int) -> int:
    return next((digits for digits in range(least, FLOAT_DIGITS) if are_enough(digits)), FLOAT_DIGITS)


def softmax_table(example: Example) -> SoftmaxTable | None:
    """Return the logits, the probabilities and the logits' gradients. Only softmax has such a table."""
    output, objective = example.network.output, example.setup.objective
    if len(output.value) < 2 or objective.head.label != "softmax":
        return None

    def softmax(logits: list[float]) -> list[float]:
        z = np.array(logits)[:, None]
        return objective.head.forward(z, np.empty_like(z))[:, 0].tolist()

    logits, gradients, y = (column[:, 0].tolist() for column in (output.value, output.grad, example.targets))
    chances, cancels = softmax(logits), isinstance(objective.loss, CrossEntropy)

    def cells(values: list[float], digits: int = CELL_DIGITS) -> list[float]:
        return [rounded(value, digits) for value in values]

    def chance_cells(values: list[float], digits: int) -> list[float]:
        """For a probability near 1, such as 0.99973, count only the digits that follow the nines."""
        nines = [int(-math.log10(1 - p)) if p < 1 else 0 for p in chances]
        return [rounded(p, digits + extra) for p, extra in zip(values, nines, strict=True)]

    def gradient_cells(digits: int) -> list[float]:
        c, printed = as_operand(example.importance, digits), chance_cells(chances, digits)
        return cells([c * difference(p, hot) for p, hot in zip(printed, y, strict=True)] if cancels else gradients)

    digits = fewest_digits(lambda count: gradient_cells(count) == cells(gradients), CELL_DIGITS)
    printed = chance_cells(chances, digits)
    logit_digits = fewest_digits(
        lambda count: chance_cells(softmax(cells(logits, count)), digits) == printed, digits
    )
    return {
        "logits": [written(logit, logit_digits) for logit in logits],
        "chances": [written(p) for p in printed],
        "gradients": [written(gradient) for gradient in gradient_cells(digits)],
        "rule": "" if not cancels else "p − y" if example.importance == 1 else "c × (p − y)",
        "c": written(as_operand(example.importance, digits)),
    }


def nudge_table(graph: Graph, weight: Weight, nudge: Nudge) -> list[tuple[str, str]]:
    """Return each row's heading and text. The last row is the gradient, and the two before it estimate it."""
    wires = graph.wires
    own, loss = next(wire for wire in wires.values() if wire.weight == weight), wires["L"].value
    total, output = wires[own.paths[0].via], wires.get("ŷ") or wires.get("o")
    decimals = CELL_DIGITS + max(round(-math.log10(nudge.size)), 0)

    def change(before: float, after: float, digits: int = decimals) -> str:
        return f"{written(before, digits)} → {written(after, digits)}"

    def slopes(digits: int) -> list[str]:
        above, now, below = (rounded(value, digits) for value in (nudge.loss, loss, nudge.loss_below))
        found = difference(above, now) / nudge.size, difference(above, below) / (2 * nudge.size)
        return [written(slope, SLOPE_DIGITS) for slope in found]

    exact = [written(slope, SLOPE_DIGITS) for slope in (nudge.one_sided, nudge.central)]
    digits = fewest_digits(lambda count: slopes(count) == exact, decimals)
    start = round(own.value, decimals)
    rows = [(own.name, change(start, difference(start, -nudge.size), FLOAT_DIGITS))]
    if nudge.sum is not None:
        rows.append((total.name, change(total.value, nudge.sum)))
    if output and output is not total and nudge.output is not None:
        rows.append((output.name, change(output.value, nudge.output)))
    return [
        *rows,
        ("L", change(loss, nudge.loss, digits)),
        ("L, other way", change(loss, nudge.loss_below, digits)),
        *zip(("ΔL / nudge", "Both ways"), slopes(digits), strict=True),
        (f"∂L/∂{own.name}", written(own.gradient or 0.0, SLOPE_DIGITS)),
    ]


def difference(a: float, b: float) -> float:
    """Subtract two printed numbers in decimal. In binary, rounding would spoil a small difference."""
    return float(Decimal(repr(a)) - Decimal(repr(b))) if math.isfinite(a - b) else math.nan
