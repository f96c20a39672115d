"""This module puts a graph's numbers in the order in which they are found, and prints the working for each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from nablab_engine.probes.microscope.calculator import DIGITS, WHOLE_DIGITS, Working, work, written
from nablab_engine.probes.microscope.graph import Graph, Wire
from nablab_engine.probes.microscope.update import Update

PLAIN_DESCENT = ["rate × g", "w − step"]


@dataclass(frozen=True)
class Equation:
    """It gives one number, which is a wire's value, its gradient, or its value after the update."""

    phase: Literal["Forward", "Loss", "Backward", "Update"]
    wire: str
    symbol: str
    value: float
    uses: list[str]  # the wires that it is worked out from
    working: Working
    step: Literal["frozen", "descent", "batch"] | None = None  # the kind of update, if this is one


def equations(graph: Graph, updates: Mapping[str, Update]) -> list[Equation]:
    """List the forward pass, the loss, the backward pass, and the update of each weight that is drawn."""
    wires = graph.wires
    values = graph.given | {name: wire.value for name, wire in wires.items()}
    return [
        *(forward(wire, values) for wire in wires.values() if wire.node),
        *(backward(wire, wires) for column in reversed(graph.columns) for wire in column if wire.paths),
        *(updated(wires[name], update) for name, update in updates.items()),
    ]


def forward(wire: Wire, values: dict[str, float]) -> Equation:
    """A wire with no rule comes from layers that are not drawn."""
    given = Working("", "", written(wire.value, DIGITS))
    working = work(wire.rule, values | wire.given, wire.value) if wire.rule else given
    name = wire.name
    return Equation("Loss" if name == "L" else "Forward", name, name, wire.value, wire.sources, working)


def backward(wire: Wire, wires: Mapping[str, Wire]) -> Equation:
    """Each path adds its arriving gradient times its local slope."""
    rest = gradient = wire.gradient or 0.0
    values, products, rules = dict[str, float](), [], []
    for number, path in enumerate(wire.paths):
        arriving = wires[path.via].gradient or 0.0
        values |= {f"arriving{number}": arriving, f"slope{number}": path.slope}
        products.append(f"arriving{number} × slope{number}")
        rules.append(f"∂L/∂{path.via} × {path.rule}")
        rest -= arriving * path.slope
    if wire.elsewhere:
        products.append("rest")
        rules.append(f"what comes through {wire.elsewhere}")
    working = replace(work(" + ".join(products), values | {"rest": rest}, gradient), rule=" + ".join(rules))
    return Equation("Backward", wire.name, f"∂L/∂{wire.name}", gradient, [path.via for path in wire.paths], working)


def updated(wire: Wire, update: Update) -> Equation:
    name, gradient = wire.name, wire.gradient or 0.0
    equation = partial(Equation, "Update", name, f"new {name}")
    if not update.lines:
        return equation(wire.value, [], work(name, {name: wire.value}, wire.value), "frozen")
    *before, last = update.lines
    is_alone = update.examples == 1 and math.isclose(update.given["g"], gradient, rel_tol=1e-4)
    is_descent = is_alone and [line.rule for line in update.lines] == PLAIN_DESCENT
    rule = f"w − rate × ∂L/∂{name}" if is_descent else last.rule
    values = update.given | {line.name: line.value for line in before} | {f"∂L/∂{name}": gradient}
    working = work(rule, values, last.value, digits_to_see(wire.value, last.value))
    working = replace(working, rule=working.rule.replace("w ", f"{name} "))
    return equation(last.value, [], working, "descent" if is_descent else "batch")


def update_lines(update: Update) -> list[tuple[str, Working]]:
    """Return the working for each line of the update, beside the symbol that the line sets."""
    values, lines = dict(update.given), []
    for line in update.lines:
        digits = digits_to_see(values["w"], line.value) if line.name == "w" else DIGITS
        lines.append((line.name, work(line.rule, values, line.value, digits)))
        values[line.name] = line.value
    return lines


def digits_to_see(before: float, after: float) -> int:
    """Return enough digits to show a change. The usual four would hide a small step of a large weight."""
    share = abs(after - before) / abs(before) if before else 0
    return min(max(2 - math.floor(math.log10(share)), DIGITS), WHOLE_DIGITS) if 0 < share < 1 else DIGITS
