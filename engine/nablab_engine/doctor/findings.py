"""What the doctor can find, and the chart that shows each."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "diverged", "exploding", "vanishing", "dead_units", "saturated", "symmetry", "lr_too_high", "lr_too_low",
    "input_scale", "over_regularized", "underfitting", "overfitting", "imbalance", "output_mismatch",
    "shape_mismatch", "stale_gradients", "not_updating", "wrong_mode", "bad_values", "unshuffled", "target_scale",
    "too_few_steps", "unstable", "leak", "unexplained",
]  # fmt: skip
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
    "output_mismatch": "Wrong output layer",
    "shape_mismatch": "Mismatched shapes",
    "stale_gradients": "Gradients never cleared",
    "not_updating": "Weights not updating",
    "wrong_mode": "Wrong training or evaluation mode",
    "bad_values": "Bad inputs or targets",
    "unshuffled": "Unshuffled batches",
    "target_scale": "Unscaled targets",
    "too_few_steps": "Too few steps",
    "unstable": "Unstable training",
    "leak": "The answer is in the input",
    "unexplained": "No cause found",
}
Chart = Literal["loss", "gradient", "dead", "boundary"]


@dataclass(frozen=True)
class Finding:
    kind: Kind
    step: int
    message: str  # with the evidence
    chart: Chart = "loss"
    settings: tuple[str, ...] = ()  # the recipe's keys that a trial has shown to be at fault
    where: str | None = None  # the name of a layer, or a line of a script
