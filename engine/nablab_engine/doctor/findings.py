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
