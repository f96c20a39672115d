"""Problems on what keeps numbers at a good size: initialisers, norms, penalties, dropout and clipping."""

from numpy.random import Generator

from nablab_engine.probes.microscope.calculator import written
from nablab_engine.probes.microscope.problems.problem import (
    THREE_DIGITS,
    TWO_DECIMALS,
    HandProblem,
    entry,
    listed,
    pick,
    pick_different,
)


def initialisers(random: Generator) -> HandProblem:
    fan_in, fan_out = pick_different(random, (20, 32, 50, 64, 100, 128, 256, 400), 2)
    depth, gain = pick(random, (4, 5, 6, 8, 10)), pick(random, (0.5, 0.8, 1.5, 2.0))
    statement = (
        f"A dense layer has {fan_in} inputs and {fan_out} units. Find the variance and the standard deviation that "
        f"each initialiser gives its weights. Then find two factors that build up over {depth} layers."
    )
    given = {"inputs": fan_in, "units": fan_out, "depth": depth, "gain": gain}
    problem = HandProblem(statement, THREE_DIGITS, given, has_negatives=False)
    xavier, he = "2 / (inputs + units)", "2 / inputs"
    for name, rule, idea, slips in [
        ("Xavier", xavier, "It takes the mean of the fan-in and the fan-out.", {he: "That is He's."}),
        ("He", he, "The 2 makes up for the half of the sums that ReLU turns off.", {xavier: "That is Xavier's."}),
    ]:
        problem.begin(name)
        slips |= {"2 / units": "That uses only the fan-out.", "1 / inputs": "That is LeCun's."}
        problem.ask("variance", rule, idea, slips | {f"({rule})^0.5": "That is the standard deviation."})
        idea = "A random number generator asks for this, and not for the variance."
        problem.ask("deviation", "√variance", idea, {"variance": "The square root is missing."})

    problem.begin(f"The most that the slopes of {depth} sigmoids can multiply a gradient by")
    slips = {"0.25 × depth": "The slopes multiply.", "0.5^depth": "0.5 is the sigmoid's value at 0, not its slope."}
    problem.ask("slopes", "0.25^depth", "A sigmoid's slope is at most 0.25, and each layer has one.", slips)
    problem.begin(f"Multiply every weight of {depth} ReLU layers with no biases by {gain}. The output's factor")
    slips = {"gain × depth": "The factors multiply.", "gain^(2 × depth)": "That is the factor for the variance."}
    problem.ask("factor", "gain^depth", "ReLU hands on any positive factor, so each layer adds one more.", slips)
    problem.outcome = (
        "A small factor in each layer makes a large one over many. That is why the start must be right."
    )
    return problem


def norms(random: Generator) -> HandProblem:
    while True:
        sums = random.integers(-4, 9, (3, 3))
        row, column = sums[0], sums[:, 0]
        # Whole means keep the arithmetic short. They differ, so that the wrong axis shows.
        is_short = not (row.sum() % 3 or column.sum() % 3) and min(row.var(), column.var()) > 1
        if is_short and len({row.mean(), column.mean(), row[0]}) == 3 and row.var() != column.var():
            break
    given = {"γ": pick(random, (0.5, 2.0, 3.0)), "β": pick(random, (-1.0, 0.5, 1.0))}
    statement = (
        "Each row of Z is one example of a batch, and each column is one unit. Normalise the top left entry as "
        f"each layer does in training. Its unit has the scale and shift {listed(given)}. Leave out ε."
    )
    problem = HandProblem(statement, TWO_DECIMALS, given)
    problem.give_matrix("Z", sums.tolist())
    down, along = [entry("Z", n, 1) for n in (1, 2, 3)], [entry("Z", 1, j) for j in (1, 2, 3)]
    for name, entries, others, idea in [
        ("Batch norm", down, along, "Batch norm takes one unit over all the examples."),
        ("Layer norm", along, down, "Layer norm takes one example over all the units."),
    ]:
        problem.begin(name)
        slips = {f"({' + '.join(others)}) / 3": "That is the other norm's mean."}
        problem.ask("mean", f"({' + '.join(entries)}) / 3", idea, slips)
        squares = " + ".join(f"({z} − mean)²" for z in entries)
        slips = {
            f"({squares}) / 2": "That divides by n − 1. A norm divides by n.",
            f"(({squares}) / 3)^0.5": "That is the standard deviation.",
        }
        problem.ask("variance", f"({squares}) / 3", "It is the mean of the squared distances from the mean.", slips)
        slips = {
            "(Z₁₁ − mean) / √variance": "The scale and the shift are missing.",
            "γ × (Z₁₁ − mean) / variance + β": "Divide by the root of the variance.",
        }
        idea = "The value is standardised, and then given its unit's learnt scale and shift."
        problem.ask("output", "γ × (Z₁₁ − mean) / √variance + β", idea, slips)
    problem.outcome = (
        "Layer norm read only this example, so neither the batch nor any padding in it can alter its result. "
        "Batch norm read the other examples, and so needs running statistics to predict."
    )
    return problem


def restraints(random: Generator) -> HandProblem:
    first, second = pick_different(random, (0.5, 1.5, 2.0, 3.0), 2)
    weights = {"w₁": first, "w₂": -second, "λ": pick(random, (0.01, 0.02, 0.05))}
    unit = {"h": pick(random, (0.6, 1.2, 1.5, 3.0)), "p": pick(random, (0.1, 0.2, 0.25, 0.4))}
    g = pick(random, ((3.0, -4.0), (-6.0, 8.0), (12.0, 5.0), (-8.0, -15.0)))
    gradient = {"g₁": g[0], "g₂": g[1], "limit": pick(random, (0.5, 1.0, 2.0))}
    statement = "Each of these holds some numbers back in its own way."
    problem = HandProblem(statement, THREE_DIGITS, weights | unit | gradient)

    problem.begin(f"The penalties on two weights, and their gradients: {listed(weights)}. L2 has no ½ here")
    slips = {"λ × (w₁ + w₂)": "The absolute values are missing."}
    problem.ask("L1", "λ × (abs(w₁) + abs(w₂))", "L1 adds up the sizes of the weights.", slips)
    slips = {"λ × w₂": "L1's pull does not grow with the weight."}
    problem.ask("∂L1/∂w₂", "λ × sign(w₂)", "L1 pulls a small weight as hard as a large one.", slips)
    slips = {"λ × (w₁² + w₂²)^0.5": "That is the norm. The penalty is its square."}
    problem.ask("L2", "λ × (w₁² + w₂²)", "L2 adds up the squares, so the largest weights count most.", slips)
    slips = {"λ × w₂": "The 2 from the square is missing."}
    problem.ask("∂L2/∂w₂", "2 × λ × w₂", "L2's pull fades as the weight nears 0.", slips)

    problem.begin(f"What an output h = {written(unit['h'])} becomes under dropout with p = {written(unit['p'])}")
    slips = {"h": "A value that is kept is also scaled up.", "h / p": "p is the share that is dropped."}
    problem.ask("kept", "h / (1 − p)", "The survivors are scaled up, so that the mean stays at h.", slips)
    slips = {"h × (1 − p)": "The first paper did that. Libraries now scale in training instead."}
    problem.ask("predicting", "h", "For a prediction, dropout does nothing at all.", slips)

    problem.begin(f"A gradient whose norm is clipped: {listed(gradient)}")
    slips = {"abs(g₁) + abs(g₂)": "That is the L1 norm.", "g₁² + g₂²": "The square root is missing."}
    problem.ask("norm", "(g₁² + g₂²)^0.5", "The norm is the gradient's length.", slips)
    for name in ("g₁", "g₂"):
        slips = {f"sign({name}) × limit": "That clips each entry by itself, which would turn the gradient."}
        idea = "Every entry is scaled by the same factor, so the direction stays."
        problem.ask(f"new {name}", f"{name} × limit / norm", idea, slips)
    problem.outcome = (
        "Penalties and dropout change what is learnt. Clipping only shortens a gradient that is too long."
    )
    return problem
