"""Problems on the optimisers' steps. The rules are those that stand beside the optimisers' own code."""

from collections.abc import Mapping

from numpy.random import Generator

from nablab_engine.data.features import indexed
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.probes.microscope.calculator import renamed
from nablab_engine.probes.microscope.problems.problem import THREE_DIGITS, HandProblem, listed, pick, pick_different
from nablab_engine.probes.microscope.update import rules_of

RATE, EPSILON, UPDATES = 0.1, 1e-8, (1, 2)

# By the symbol that a rule sets: the idea behind the rule, and its usual slips.
Hints = Mapping[str, tuple[str, dict[str, str]]]
ADAM: Hints = {
    "m": (
        "m is a running mean of the gradient.",
        {
            "β₁ × m + g": "The gradient is multiplied by 1 − β₁. Plain momentum leaves that out.",
            "(1 − β₁) × m + β₁ × g": "The two shares are swapped. The old mean keeps β₁.",
            "(1 − β₁) × g": "The old mean is missing.",
            "β₁ × m̂ + (1 − β₁) × g": "That goes on from m̂. Adam keeps the uncorrected m.",
        },
    ),
    "v": (
        "v is a running mean of the gradient's square.",
        {
            "β₂ × v + (1 − β₂) × g": "The gradient is not squared.",
            "β₁ × v + (1 − β₁) × g²": "That uses β₁. This mean uses β₂.",
            "(1 − β₂) × g²": "The old mean is missing.",
            "β₂ × v̂ + (1 − β₂) × g²": "That goes on from v̂. Adam keeps the uncorrected v.",
        },
    ),
    "m̂": (
        "m started at 0, so the shares of its gradients add up to only 1 − β₁^t.",
        {"m": "The correction is missing.", "m / (1 − β₁)": "β₁ is raised to the number of the update."},
    ),
    "v̂": (
        "v started at 0, so the shares of its squares add up to only 1 − β₂^t.",
        {"v": "The correction is missing.", "v / (1 − β₂)": "β₂ is raised to the number of the update."},
    ),
    "step": (
        "The size of the gradient is in both m̂ and √v̂, so it cancels.",
        {
            "rate × m / (√v + ε)": "That uses m and v without their corrections.",
            "rate × m̂ / (v̂ + ε)": "The square root is missing.",
            "m̂ / (√v̂ + ε)": "The rate is missing.",
        },
    ),
    "w": ("The weight moves against its gradient.", {"w + step": "That goes uphill: the step is subtracted."}),
}
ROOT = {"rate × g / (s + ε)": "The square root is missing.", "g / (√s + ε)": "The rate is missing."}
OTHERS: dict[str, Hints] = {
    "momentum": {
        "v": (
            "v is a fading sum of the gradients. Those of one sign add up, and those of opposite signs cancel.",
            {"β × v + (1 − β) × g": "That is Adam's running mean. Here the whole gradient is added."},
        ),
        "step": ("The step follows v, and not the latest gradient.", {"rate × g": "That is plain SGD's step."}),
    },
    "adagrad": {
        "s": (
            "s is the sum of all the squares so far, so it never falls.",
            {"s + g": "The gradient is not squared.", "g²": "The earlier sum is missing."},
        ),
        "step": ("A weight that has had little gradient has a small s, and so keeps large steps.", ROOT),
    },
    "rmsprop": {
        "s": (
            "s is a running mean of the squares, so it forgets old ones.",
            {"s + g²": "That is Adagrad's sum.", "ρ × s + g²": "The square is multiplied by 1 − ρ."},
        ),
        "step": ("s starts at 0 and is not corrected, so the first steps are large.", ROOT),
    },
}


def gradients(random: Generator) -> dict[str, float]:
    first, second = pick_different(random, (0.2, 0.4, 0.5, 2.0, 3.0, 4.0), 2)
    return {"g₁": first * pick(random, (-1, 1)), "g₂": second * pick(random, (-1, 1))}


def ask_update(problem: HandProblem, rules: list[tuple[str, str]], hints: Hints, t: int) -> None:
    """An optimiser overwrites its numbers. On paper each has the number of its update, such as m₁ and m₂."""
    names = {name: indexed(name, t - 1) for name, _ in rules} | {"g": indexed("g", t), "t": str(t)}
    for name, rule in rules:
        idea, slips = hints[name]
        problem.values.setdefault(names[name], 0.0)  # whatever an optimiser remembers starts at 0
        slips = {renamed(slip, names): words for slip, words in slips.items()}
        problem.ask(indexed(name, t), renamed(rule, names), idea, slips)
        names[name] = indexed(name, t)


def adam(random: Generator) -> HandProblem:
    given = gradients(random) | {"w₀": pick(random, (-0.8, -0.5, 0.5, 0.8))}
    constants = {"rate": RATE, "β₁": 0.9, "β₂": 0.999, "ε": EPSILON}
    statement = (
        f"Adam has {listed(constants)}, and m and v start at 0. One weight starts at w₀ and gets two gradients: "
        f"{listed(given)}. Make both updates. The step is what is subtracted from the weight."
    )
    problem = HandProblem(statement, THREE_DIGITS, given | constants)
    for t in UPDATES:
        problem.begin(f"Update {t}", columns=2)
        ask_update(problem, [*rules_of(OPTIMISERS["adam"]), ("w", "w − step")], ADAM, t)
    problem.outcome = (
        f"The first step was as long as the rate, {RATE}, and would have been for a gradient 100 times as large. "
        "Without the corrections it would have been about 3.16 times as long."
    )
    return problem


def three_optimisers(random: Generator) -> HandProblem:
    given, constants = gradients(random), {"rate": RATE, "β": 0.9, "ρ": 0.9, "ε": EPSILON}
    statement = (
        f"A weight gets the gradients {listed(given)}. With {listed(constants)}, find each optimiser's first two "
        "steps. v and s start at 0, and a step is what is subtracted from the weight."
    )
    problem = HandProblem(statement, THREE_DIGITS, given | constants)
    for name, hints in OTHERS.items():
        kind = OPTIMISERS[name]
        problem.begin(f"{kind.label}, where {' ← '.join(rules_of(kind)[0])}", columns=2)  # books differ over this
        for t in UPDATES:
            ask_update(problem, rules_of(kind), hints, t)
    problem.outcome = (
        "With gradients 100 times as large, momentum's steps would be 100 times as long. "
        "Those of Adagrad and RMSProp would be the same."
    )
    return problem
