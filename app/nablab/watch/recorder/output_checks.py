"""These checks find an output that does not fit its loss or its targets."""

from math import prod

import numpy as np

from nablab.watch.messages import Clue
from nablab.watch.recorder.predictions import Prediction
from nablab.watch.recorder.samples import Array

RANGES = {"sigmoid": (0, 1), "softmax": (0, 1), "tanh": (-1, 1), "relu": (0, np.inf), "log_softmax": (-np.inf, 0)}
SQUASHING = ("softmax", "sigmoid", "tanh", "relu")
ROUNDING = 0.03  # half precision rounds a sum of probabilities by less than this
OUT_OF_REACH = 0.1  # an output function is at fault if it cannot give this share of the targets


def check_shapes(loss: str, output: tuple[int, ...], target: tuple[int, ...], where: str) -> Clue | None:
    """Check a loss that compares its output and its target element by element."""
    if prod(target) == 1 or prod(both := np.broadcast_shapes(output, target)) == prod(output) == prod(target):
        return None
    message = f"{loss} broadcasts an output of shape {output} and a target of shape {target} to {both}."
    same_size = "Reshape one to the other, as with output.view_as(target)."
    advice = same_size if prod(output) == prod(target) else "Give the last layer one unit for each target."
    return Clue("shape_mismatch", message, advice, where)


def check_output(seen: Prediction) -> Clue | None:
    if not (np.isfinite(seen.output).all() and np.isfinite(seen.target).all()):
        return None
    found = misplaced_softmax(seen) or wrong_targets(seen) or wrong_function(seen)
    if not found and seen.activation == "relu" and not seen.output.any():
        message = "The output has been through a relu, which is 0 on every example and so passes no gradient."
        return Clue(
            "output_mismatch", message, "Remove the relu after the last layer.", seen.where, is_certain=False
        )
    return found and Clue("output_mismatch", *found, seen.where)


def sums_to_one(values: Array, axis: int) -> bool:
    return bool(values.min() >= 0 and np.abs(values.sum(axis=axis) - 1).max() < ROUNDING)


def activation_of(seen: Prediction) -> str:
    """A compiled model hides its functions, but a softmax still shows in the values."""
    is_exact = seen.output.min() >= 0 and np.abs(seen.output.sum(axis=1) - 1).max() < 1e-4
    return seen.activation or ("softmax" if is_exact and seen.output.size >= 8 and seen.expects != "values" else "")


def misplaced_softmax(seen: Prediction) -> tuple[str, str] | None:
    output, activation = seen.output, activation_of(seen)
    shares = np.exp(output) if activation == "log_softmax" or seen.expects == "log-probabilities" else output
    if output.shape[1] == 1 and (seen.has_classes or (activation == "softmax" and (output == 1).all())):
        return (
            "A softmax over one output always gives 1, whatever the input.",
            "Use a sigmoid with binary cross-entropy, or give each class an output of its own.",
        )
    if activation.endswith("softmax") and seen.expects != "values" and not sums_to_one(shares, axis=1):
        along = "the batch" if sums_to_one(shares, axis=0) else "the wrong axis"
        return (
            f"The {activation} runs along {along}, so one example's classes do not add up to 1.",
            "Apply it along the axis of the classes, as with dim=-1.",
        )
    return None


def wrong_targets(seen: Prediction) -> tuple[str, str] | None:
    y = seen.target
    if seen.is_binary and (y.min() < 0 or y.max() > 1):
        return (
            f"{seen.loss} needs targets from 0 to 1, and gets targets from {y.min():.3g} to {y.max():.3g}.",
            "Map two classes to 0 and 1. For more classes use cross-entropy, and for amounts use squared error.",
        )
    if seen.is_binary and activation_of(seen) == "softmax" and not sums_to_one(y, axis=1):
        return (
            "The output is a softmax, which shares 1 among the labels, but a row can have several labels or none.",
            "Use a sigmoid for each label.",
        )
    if seen.has_classes and y.ndim == 2 and (y.min() < 0 or y.sum(axis=1).max() > 1 + ROUNDING):
        return (
            f"{seen.loss} takes each row of targets as one class, but a row adds up to {y.sum(axis=1).max():.3g}.",
            "For several labels at once use binary cross-entropy, and for amounts use squared error.",
        )
    return None


def wrong_function(seen: Prediction) -> tuple[str, str] | None:
    output, activation, loss = seen.output, activation_of(seen), seen.loss
    if (
        seen.earlier in SQUASHING
        and activation in ("softmax", "log_softmax", "sigmoid")
        and seen.expects != "values"
    ):
        return (
            f"The output goes through a {seen.earlier} and then a {activation}, which needs the raw logits.",
            f"Remove the {seen.earlier} after the last layer.",
        )
    match seen.expects:
        case "logits" | "binary logits" if activation in SQUASHING:
            own = "sigmoid" if seen.is_binary else "softmax"
            return (
                f"The output has been through a {activation}, and {loss} then applies a {own} of its own.",
                f"Remove the {activation} after the last layer, and give the loss the raw logits.",
            )
        case "log-probabilities" if not sums_to_one(np.exp(output), axis=1):
            given = "probabilities" if activation == "softmax" else "values that are not normalised"
            return (
                f"{loss} needs log-probabilities, and gets {given}.",
                "End the model with log_softmax(dim=-1), or give the raw logits to cross_entropy.",
            )
        case "probabilities" if not sums_to_one(output, axis=1):
            return (
                f"{loss} needs probabilities that add up to 1, and the last layer's activation is "
                f"{activation or 'linear'}.",
                "End the model with a softmax, or with no activation and from_logits=True.",
            )
        case "binary probabilities" if activation in ("relu", "tanh") or output.min() < 0 or output.max() > 1:
            return (
                f"{loss} needs a probability, and the last layer's activation is {activation or 'linear'}.",
                "End the model with a sigmoid, or with no activation and a loss that takes logits.",
            )
        case "values" if activation in RANGES:
            (low, high), y = RANGES[activation], seen.target
            margin = 0.1 * y.std()
            if y.size >= 8 and (share := np.mean((y < low - margin) | (y > high + margin))) > OUT_OF_REACH:
                return (
                    f"The output has been through a {activation}, which cannot reach {share:.0%} of the targets: "
                    f"they run from {y.min():.3g} to {y.max():.3g}.",
                    f"Remove the {activation} after the last layer.",
                )
    return None
