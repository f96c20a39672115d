"""This module prints arithmetic. Each line gets as many digits as it needs to come out right on a calculator."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial

import numpy as np

from nablab_engine.nn.activations import ACTIVATIONS, Activation, applied
from nablab_engine.nn.losses import LOSSES
from nablab_engine.nn.parts.adapters import OwnLoss

DIGITS = 4  # a result is printed with this many significant digits, and an operand with at least as many
CALCULATOR_DIGITS, FLOAT_DIGITS = 10, 15
WHOLE_DIGITS = 6  # a number this short, such as a typed setting, is never rounded


def activate(kind: type[Activation], z: float) -> float:
    return applied(kind, np.array([[z]], float)).a.item()


FUNCTIONS: dict[str, Callable[..., float]] = {
    "sigmoid": partial(activate, ACTIVATIONS["sigmoid"]),
    "tanh": math.tanh,
    "exp": math.exp,
    "ln": math.log,
    "abs": abs,
    "floor": math.floor,
    "above": lambda x, y: int(x > y),
    "ReLU′": lambda z: int(z > 0),
    "sign": lambda x: (x > 0) - (x < 0),
    "clip": lambda x, low, high: min(max(x, low), high),
    "huber": lambda x: x * x / 2 if abs(x) <= 1 else abs(x) - 0.5,
    "shrink": lambda x, by: x - min(max(x, -by), by),
}
OPERATORS = str.maketrans({"×": "*", "−": "-", "²": "**2", "^": "**", "½": "0.5"})
# In a rule, a name is a function if a bracket follows it, and a symbol if it does not.
FUNCTION = r"[A-Za-z][A-Za-z0-9_ ′]*"
NAME = re.compile(rf"(?P<function>{FUNCTION})(?=\()|(?P<root>√?)(?P<symbol>[^\s()√²^,−×+/½.\d][^\s()²^,]*)")


def call(name: str, *arguments: float) -> float:
    """Apply a function that a rule names: an activation, a user's own loss, or one of `FUNCTIONS`."""
    if len(arguments) == 1 and (kind := next((k for k in ACTIVATIONS.values() if k.label == name), None)):
        return activate(kind, *arguments)
    if len(arguments) == 2 and (loss := LOSSES.get(name)) and issubclass(loss, OwnLoss):
        return loss.code.f(*np.reshape(arguments, (2, 1, 1)).astype(float)).item()
    return FUNCTIONS[name](*arguments) if name in FUNCTIONS else math.nan  # as for a user's own optimiser


@dataclass(frozen=True)
class Working:
    """It is printed as "rule = numbers = result". `numbers` is empty if no calculator could repeat the line."""

    rule: str
    numbers: str
    result: str


def rounded(value: float, digits: int) -> float:
    """Round to some significant digits. A half rounds away from 0, as it does on paper."""
    return float(Context(digits, ROUND_HALF_UP).create_decimal(f"{value:.{FLOAT_DIGITS}g}"))


def written(value: float, digits: int = FLOAT_DIGITS) -> str:
    """Write a number as the page does: 0.6931, −4e-7, or "overflow"."""
    if not math.isfinite(value):
        return "overflow"
    number = Decimal(repr(rounded(value, digits) + 0.0)).normalize()
    plain = not number or -3 <= number.adjusted() < 5
    return re.sub("^-", "−", f"{number:f}" if plain else f"{number:e}".replace("+", ""))


def as_operand(value: float, digits: int) -> float:
    return value if isinstance(value, int) or rounded(value, WHOLE_DIGITS) == value else rounded(value, digits)


def work(rule: str, values: Mapping[str, float], result: float, digits: int = DIGITS) -> Working:
    """Put numbers into a rule. They get the fewest digits that still give the printed result."""
    symbols, calculate = compiled(rule)
    # Where 32-bit numbers cancel, the run's last digit is noise. The result is then printed without it.
    for kept in (digits, digits - 1) if math.isfinite(result) else ():
        for count in range(digits, CALCULATOR_DIGITS + 1):
            operands = {symbol: as_operand(values[symbol], count) for symbol in symbols}
            found = calculate(operands)
            # A result that ends on a half, such as 0.0078125, may round either way in the run.
            if rounded(found, kept) == rounded(result, kept) or math.isclose(
                found, result, rel_tol=0.05 / 10**kept
            ):
                return Working(rule, filled_in(rule, operands), written(found, kept))
    return Working(rule, "", written(result, digits))


@lru_cache(maxsize=2048)
def compiled(rule: str) -> tuple[set[str], Callable[[Mapping[str, float]], float]]:
    """Return a rule's symbols, and the rule as a function of them. Only the engine writes rules, never a user."""

    def in_python(name: re.Match[str]) -> str:
        if name["function"]:
            return f"partial(call, {name['function']!r})"
        return f"values[{name['symbol']!r}]" + " ** 0.5" * len(name["root"])

    code = compile(NAME.sub(in_python, rule).translate(OPERATORS), rule, "eval")

    def calculate(values: Mapping[str, float]) -> float:
        try:
            return eval(code, {"partial": partial, "call": call, "values": values})
        except (ArithmeticError, ValueError):  # a calculator would show an error too
            return math.nan

    return {name["symbol"] for name in NAME.finditer(rule) if name["symbol"]}, calculate


def renamed(rule: str, names: Mapping[str, str]) -> str:
    return NAME.sub(lambda name: name["root"] + names[name["symbol"]] if name["symbol"] in names else name[0], rule)


def filled_in(rule: str, operands: Mapping[str, float]) -> str:
    def number(name: re.Match[str]) -> str:
        if name["function"]:
            return name[0]
        value = operands[name["symbol"]]
        text = str(value).replace("-", "−") if isinstance(value, int) else written(value)
        before, after = rule[: name.start("symbol")], rule[name.end() :]
        is_unambiguous = before[-1:] in ("", "(") and (not after or after.startswith((")", " − ", " + ")))
        return name["root"] + (f"({text})" if (value < 0 or "e" in text) and not is_unambiguous else text)

    return NAME.sub(number, rule)
