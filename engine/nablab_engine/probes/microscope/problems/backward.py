"""Problems on the backward pass: number by number through a graph, and for a whole layer in matrices."""

from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator

from nablab_engine.data.features import indexed
from nablab_engine.probes.microscope.calculator import DIGITS, written
from nablab_engine.probes.microscope.example import Example, Weight
from nablab_engine.probes.microscope.graph import Graph, Wire
from nablab_engine.probes.microscope.problems.problem import (
    TWO_DECIMALS,
    WHOLE,
    HandProblem,
    HandQuestion,
    entry,
    listed,
)
from nablab_engine.probes.microscope.update import loss_along_step, next_updates
from nablab_engine.probes.microscope.working import Equation, equations
from nablab_engine.training.run import Run

# These leave out 0 and 1, which would let a forgotten term or factor go unnoticed.
WEIGHTS, INPUTS, TARGETS = (-2, -1.5, -0.5, 0.5, 1.5, 2), (-2, 0.5, 2), (-2, -1, 1, 2, 3)
ENTRIES = (-3, -2, -1, 2, 3, 4)
LARGEST_ERROR, RATE = 3, 0.1


def through_a_graph(random: Generator, units: int) -> HandProblem:
    """The numbers and their working are those that the microscope shows for a real run."""
    recipe, run = easy_run(random, units)
    graph = Graph(Example(run), Weight(layer=1, unit=1, input=1))
    names = {wire.weight: wire.name for wire in graph.wires.values() if wire.weight}
    updates = dict(zip(names.values(), next_updates(run, list(names)), strict=True))
    given, y = {name: wire.value for name, wire in graph.wires.items() if not wire.node}, graph.given["y"]
    statement = (
        f"Given {listed(given)}, the target y = {written(y)} and L = {graph.wires['L'].rule}, "
        f"take one step of gradient descent at a rate of {RATE}."
    )
    problem = HandProblem(statement, TWO_DECIMALS, given | {"y": y, "rate": RATE, "∂L/∂L": 1}, recipe=recipe)
    for equation in equations(graph, updates):
        if equation.phase not in ["Loss", *(group.title for group in problem.groups)]:
            problem.begin(equation.phase)
        slips = slips_in(equation, graph.wires[equation.wire])
        problem.add(HandQuestion(equation.symbol, equation.value, False, equation.working, "", slips))
    before, after = graph.wires["L"].value, loss_along_step(run).after
    problem.outcome = f"The step takes the loss from {written(before, DIGITS)} to {written(after, DIGITS)}."
    problem.outcome += " The direction was right, but the step was too long." * (after > before)
    return problem


def easy_run(random: Generator, units: int) -> tuple[dict[str, Any], Run]:
    """Make a run with one input, some ReLU units and one output. SGD lowers half the squared error."""
    while True:
        point = [float(random.choice(values)) for values in (INPUTS, TARGETS)]
        weights = [random.choice(WEIGHTS, shape).tolist() for shape in ((2, units), (units + 1, 1))]
        recipe = {
            "data": {"name": "points", "points": [point], "standardize": False},
            "model": {"hidden": [units], "weights": weights},
            "train": {"loss": "half_mse", "optimizer": "sgd", "lr": RATE},
        }
        run = Run(recipe, dtype=np.float64)
        if is_easy_by_hand(Example(run)):
            return recipe, run


def is_easy_by_hand(example: Example) -> bool:
    hidden, output = example.network.stages
    # Some gradient must get through. No sum may be exactly 0, because ReLU has no slope there.
    flows = hidden.y.value.any() and hidden.sums.value.all() and 0 < abs(output.sums.grad.item()) <= LARGEST_ERROR
    # A number that is used again is exact to two decimal places, so no calculator is needed.
    products = hidden.y.value * output.block.weights(example.weights)
    used_again = (hidden.sums.value, products, hidden.y.grad, example.gradient)
    return bool(flows) and not any((numbers * 100 % 1).any() for numbers in used_again)


def slips_in(equation: Equation, wire: Wire) -> dict[str, str]:
    name = wire.name
    if equation.phase == "Loss":
        return {f"2 × {wire.rule}": "The ½ is missing."}
    if equation.phase == "Update":
        return {
            f"{name} + rate × ∂L/∂{name}": "That goes uphill: the step is subtracted.",
            f"{name} − ∂L/∂{name}": "The rate is missing.",
        }
    if equation.phase == "Backward":
        return {
            f"∂L/∂{wire.paths[0].via}": "That is the arriving gradient, without the local slope.",
            wire.paths[0].rule: "That is the local slope, without the arriving gradient.",
        }
    if wire.node == "Σ":
        return {f"{wire.rule} − {wire.sources[-1]}": "The bias is missing."}
    return {} if wire.value else {wire.sources[0]: "ReLU turns a negative sum into 0."}


def in_matrices(random: Generator) -> HandProblem:
    """A row is an example, as in most books. The engine's own layers hold the transpose."""
    while True:
        x, w, b, arriving = (random.choice(ENTRIES, shape) for shape in ((2, 3), (3, 2), (1, 2), (2, 2)))
        if np.sign(x @ w + b).sum() == 2:  # one sum is negative, and the other three are positive
            break
    statement = (
        "A layer computes Z = XW + b and H = ReLU(Z). Each row of X is one example. The later layers have sent "
        "back ∂L/∂H, which already holds any division by the batch size. Find Z, and then the gradients."
    )
    problem = HandProblem(statement, WHOLE, {})
    for name, matrix in {"X": x, "W": w, "b": b, "∂L/∂H": arriving}.items():
        problem.give_matrix(name, matrix.tolist())
    examples, inputs, units = (1, 2), (1, 2, 3), (1, 2)
    problem.values |= {indexed("b", j): problem.values[entry("b", 1, j)] for j in units}

    problem.begin("Z", len(units))
    for n, j in product(examples, units):
        products = " + ".join(f"{entry('X', n, i)} × {entry('W', i, j)}" for i in inputs)
        idea = "A row of X meets a column of W. The same biases are added to every row."
        problem.ask(entry("Z", n, j), f"{products} + {indexed('b', j)}", idea, {products: "The bias is missing."})

    problem.begin("∂L/∂Z", len(units))
    for n, j in product(examples, units):
        back, z = entry("∂L/∂H", n, j), entry("Z", n, j)
        slips = {
            back: "This sum is negative, so ReLU's slope is 0.",
            f"ReLU({back})": "It is the sign of Z that decides, and not the sign of the gradient.",
            f"{back} × ReLU({z})": "That multiplies by ReLU's output. Its slope is 1 or 0.",
        }
        idea = "∂L/∂Z = ∂L/∂H ⊙ ReLU′(Z). An activation works entry by entry, with no matrix product."
        problem.ask(entry("∂L/∂Z", n, j), f"{back} × ReLU′({z})", idea, slips)

    problem.begin("∂L/∂W", len(units))
    for i, j in product(inputs, units):
        terms = [f"{entry('X', n, i)} × {entry('∂L/∂Z', n, j)}" for n in examples]
        idea = "∂L/∂W = Xᵀ ∂L/∂Z, which has the shape of W. Every example uses the weight, so their terms add up."
        problem.ask(entry("∂L/∂W", i, j), " + ".join(terms), idea, slips_over_batch(terms))

    problem.begin("∂L/∂b", len(units))
    for j in units:
        terms = [entry("∂L/∂Z", n, j) for n in examples]
        along_a_row = " + ".join(entry("∂L/∂Z", j, k) for k in units)
        slips = {along_a_row: "That adds along a row. A bias belongs to one unit, which is a column."}
        idea = "∂L/∂b is the sum of the rows of ∂L/∂Z, since b was added to each of them."
        problem.ask(indexed("∂L/∂b", j), " + ".join(terms), idea, slips | slips_over_batch(terms))

    problem.begin("∂L/∂X", len(inputs))
    for n, i in product(examples, inputs):
        rule = " + ".join(f"{entry('∂L/∂Z', n, j)} × {entry('W', i, j)}" for j in units)
        idea = "∂L/∂X = ∂L/∂Z Wᵀ, which has the shape of X. It is what the layer before this one receives."
        problem.ask(entry("∂L/∂X", n, i), rule, idea, skipping_relu(rule))
    problem.outcome = (
        "The forward pass took one matrix product, and the backward pass took two of the same size. "
        "That is why it costs about twice as much."
    )
    return problem


def skipping_relu(rule: str) -> dict[str, str]:
    return {rule.replace("∂L/∂Z", "∂L/∂H"): "That uses ∂L/∂H. The gradient goes through ReLU first."}


def slips_over_batch(terms: list[str]) -> dict[str, str]:
    total = " + ".join(terms)
    mean = {f"({total}) / {len(terms)}": "That is the mean. ∂L/∂H already holds any division by the batch size."}
    return skipping_relu(total) | mean | dict.fromkeys(terms, "That is only one example's term.")
