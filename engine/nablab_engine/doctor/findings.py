"""What the doctor can find, and the chart that shows each."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "diverged",
    "exploding",
    "vanishing",
    "dead_units",
    "saturated",
    "symmetry",
    "lr_too_high",
    "lr_too_low",
    "input_scale",
    "over_regularized",
    "underfitting",
    "overfitting",
    "imbalance",
]
KINDS: dict[Kind, str] = {
    "diverged": "Overflow",
    "exploding": "Exploding signal",
    "vanishing": "Vanishing signal",
    "dead_units": "Dead units",
    "saturated": "Saturated units",
    "symmetry": "Identical units",
    "lr_too_high": "Rate too high",
    "lr_too_low": "Rate too low",
    "input_scale": "Unscaled inputs",
    "over_regularized": "Too much regularisation",
    "underfitting": "Underfitting",
    "overfitting": "Overfitting",
    "imbalance": "Unbalanced classes",
}
Chart = Literal["loss", "gradient", "dead", "boundary"]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    step: int
    message: str  # one sentence, with the evidence
    chart: Chart


def figure(value: float) -> str:
    """A measurement to two or three digits: 0.69, 120, 4e-7."""
    if value != value or abs(value) == float("inf"):
        return "∞"
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}" if abs(value) >= 1 else f"{value:.2g}"
    digits, power = f"{value:.0e}".split("e")
    return f"{digits}e{int(power)}"
