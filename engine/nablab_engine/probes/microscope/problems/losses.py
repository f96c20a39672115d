"""Problems that go from an output's logits to the loss, and back."""

from numpy.random import Generator

from nablab_engine.data.features import indexed
from nablab_engine.probes.microscope.problems.problem import (
    THREE_DECIMALS,
    THREE_DIGITS,
    HandProblem,
    listed,
    pick,
    pick_different,
)

LOGITS = (-1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0)
CLASSES = (1, 2, 3)


def logarithm_slips(chance: str) -> dict[str, str]:
    return {
        f"ln({chance})": "The minus sign is missing. The logarithm of a probability is negative.",
        f"−ln({chance}) / ln(10)": "That is the logarithm to base 10. Use the natural one, ln.",
        f"−ln({chance}) / ln(2)": "That is in bits. Use the natural logarithm, ln.",
    }


def softmax(random: Generator) -> HandProblem:
    label, names = pick(random, CLASSES), [indexed("z", k) for k in CLASSES]
    logits = dict(zip(names, pick_different(random, LOGITS, len(CLASSES)), strict=True))
    statement = (
        f"A network gives the logits {listed(logits)}, and the true class is {label}. "
        "Find the probabilities, the cross-entropy L, and its gradient at each logit."
    )
    problem = HandProblem(statement, THREE_DECIMALS, logits | {indexed("y", k): int(k == label) for k in CLASSES})
    largest, right = max(logits, key=logits.__getitem__), indexed("p", label)

    problem.begin("Each e = exp(z), and their sum")
    shifted = "Libraries do subtract the largest logit, which leaves the probabilities alone. Here, give exp(z)."
    for k, z in enumerate(names, 1):
        idea = "exp makes every score positive, and keeps their order."
        problem.ask(indexed("e", k), f"exp({z})", idea, {f"exp({z} − {largest})": shifted})
    slips = {"exp(z₁ + z₂ + z₃)": "That is exp of the sum. Add the three exponentials."}
    problem.ask("sum", "e₁ + e₂ + e₃", "Dividing by this makes the probabilities add up to 1.", slips)

    problem.begin("Probabilities and loss")
    for k, z in enumerate(names, 1):
        slips = {
            f"{z} / (z₁ + z₂ + z₃)": "That divides the logits themselves. Softmax divides their exponentials.",
            f"sigmoid({z})": "That is the sigmoid of this logit alone. Under softmax the classes share one total.",
        }
        idea = "Each class gets its share of the sum. A logit that is higher by 1 gets e ≈ 2.718 times as much."
        problem.ask(indexed("p", k), f"{indexed('e', k)} / sum", idea, slips)
    slips = logarithm_slips(right)
    slips |= {f"−ln({indexed('p', k)})": f"That uses class {k}. The true class is {label}." for k in CLASSES}
    slips["−ln(p₁) − ln(p₂) − ln(p₃)"] = "That adds every class. The one-hot label keeps only the true one."
    del slips[f"−ln({right})"]
    problem.ask("L", f"−ln({right})", "The loss reads only the probability of the true class.", slips)

    problem.begin("Gradients")
    for k, z in enumerate(names, 1):
        p, y = indexed("p", k), indexed("y", k)
        slips = {f"{y} − {p}": "That is y − p. The gradient points uphill, so it is p − y."}
        if k == label:
            slips |= {
                p: "This is the true class, so its y is 1.",
                f"−1 / {p}": "That is ∂L/∂p. Go on to the logit.",
            }
        else:
            slips |= {"0": "A wrong class has a gradient too, since its logit is in the sum."}
        idea = "Through softmax and cross-entropy together, the gradient is p − y, where y is the one-hot label."
        problem.ask(f"∂L/∂{z}", f"{p} − {y}", idea, slips)
    problem.outcome = (
        "The gradients add up to 0, so a step against them raises the true class's logit and lowers the others. "
        "An even guess would have had a loss of ln 3 = 1.099."
    )
    return problem


def sigmoid(random: Generator) -> HandProblem:
    """The neuron is confidently wrong, which is where the two losses differ most."""
    while True:
        x, w = pick_different(random, (-2.0, 2.0, 3.0), 2), pick_different(random, (-1.5, -0.5, 0.5, 1.5, 2.0), 2)
        b = pick(random, (-1.5, -0.5, 0.5, 1.5))
        if 2 <= abs(z := w[0] * x[0] + w[1] * x[1] + b) <= 4:
            break
    given = {"x₁": x[0], "x₂": x[1], "w₁": w[0], "w₂": w[1], "b": b, "y": float(z < 0)}
    statement = (
        f"One sigmoid neuron has {listed(given)}. Find its sum z and its output p. Then find the binary "
        "cross-entropy C, the squared error S = (p − y)², and the gradient of each at z."
    )
    problem = HandProblem(statement, THREE_DIGITS, given)
    problem.begin("The neuron")
    idea = "A unit multiplies each input by its weight, and adds them up with its bias."
    problem.ask("z", "w₁ × x₁ + w₂ × x₂ + b", idea, {"w₁ × x₁ + w₂ × x₂": "The bias is missing."})
    slips = {"1 / (1 + exp(z))": "The minus in exp(−z) is missing."}
    problem.ask("p", "1 / (1 + exp(−z))", "The sigmoid makes z the probability of class 1.", slips)

    problem.begin("Cross-entropy")
    right, other = ("p", "1 − p") if given["y"] else ("1 − p", "p")
    slips = logarithm_slips(right) | {f"−ln({other})": "That is the loss for the other label."}
    problem.ask("C", f"−ln({right})", f"The true class was given the probability {right}.", slips)
    slips = {"(p − y) × p × (1 − p)": "The sigmoid's slope has already cancelled against the logarithm's."}
    problem.ask(
        "∂C/∂z", "p − y", "The slopes of the logarithm and of the sigmoid cancel, which leaves p − y.", slips
    )

    problem.begin("Squared error")
    slips = {"½ × (p − y)²": "This loss has no ½.", "abs(p − y)": "That is the absolute error. Square it."}
    problem.ask("S", "(p − y)²", "However wrong a probability is, its squared error stays under 1.", slips)
    slips = {
        "2 × (p − y)": "That is ∂S/∂p. Multiply by the sigmoid's slope, p × (1 − p).",
        "(p − y) × p × (1 − p)": "The 2 from the square is missing.",
    }
    idea = "Nothing cancels the sigmoid's slope, p × (1 − p), which is small for a confident output."
    problem.ask("∂S/∂z", "2 × (p − y) × p × (1 − p)", idea, slips)
    ratio = problem.values["∂C/∂z"] / problem.values["∂S/∂z"]
    problem.outcome = (
        f"The neuron is confidently wrong, and cross-entropy's gradient is {ratio:.1f} times as large."
    )
    return problem
