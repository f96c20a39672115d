"""A learner's calculator. It reads only the text that is printed, and shares no code with what prints it."""

import math
import re
from decimal import Decimal, localcontext

ONE, HALF, PI = Decimal(1), Decimal("0.5"), Decimal("3.14159265358979323846")
SMALLEST = Decimal("1e-99")  # below this a calculator shows 0
NUMBER = r"\d+\.?\d*(?:e-?\d+)?"


def sigmoid(z):
    return 1 / (1 + (-z).exp()) if z > 0 else z.exp() / (1 + z.exp())


def tanh(z):
    return 2 * sigmoid(2 * z) - 1


KEYS = {
    "ln": Decimal.ln,
    "exp": Decimal.exp,
    "sqrt": Decimal.sqrt,
    "abs": abs,
    "floor": lambda x: Decimal(math.floor(x)),
    "above": lambda x, y: ONE * (x > y),
    "relu_slope": lambda z: ONE * (z > 0),
    "sign": lambda x: x.compare(0),
    "clip": lambda x, low, high: min(max(x, low), high),
    "huber": lambda x: x * x / 2 if abs(x) <= 1 else abs(x) - HALF,
    "shrink": lambda x, by: x.compare(0) * max(abs(x) - by, 0),
    "sigmoid": sigmoid,
    "tanh": tanh,
    "linear": lambda z: z,
    "relu": lambda z: max(z, 0),
    "leakyrelu": lambda z: max(z, z / 100),
    "elu": lambda z: z if z > 0 else z.exp() - 1,
    "silu": lambda z: z * sigmoid(z),
    "gelu": lambda z: z * sigmoid(2 * (2 / PI).sqrt() * (z + Decimal("0.044715") * z**3)),
}


def calculate(text):
    """In decimal arithmetic. Any word that is not a key of the calculator is an error."""
    text = text.lower().replace("leaky ", "leaky").replace("′", "_slope")
    text = text.translate(str.maketrans({"×": "*", "−": "-", "²": "**2", "^": "**", "½": "0.5"}))
    text = re.sub(rf"√(\({NUMBER}\)|{NUMBER})", r"sqrt(\1)", text)
    with localcontext(prec=60):
        return Decimal(eval(re.sub(NUMBER, r"Decimal('\g<0>')", text), KEYS | {"Decimal": Decimal}))


def holds(numbers, result):
    """Whether the numbers round to the result. One that looks exact, such as 2, must be right to three digits."""
    found, printed = calculate(numbers), calculate(result)
    last_place = min(printed.normalize().as_tuple().exponent, printed.adjusted() - 2)
    return abs(found - printed) <= HALF * ONE.scaleb(last_place) if printed else abs(found) < SMALLEST
