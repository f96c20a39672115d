"""The numbers that a lesson can quote or make a claim about."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, isfinite, isnan
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from nablab_engine import InputError, Run
from nablab_engine.data.source import PADDING
from nablab_engine.figures import figure
from nablab_engine.probes.metrics import metrics
from nablab_engine.probes.refits import FITS, ErrorParts, refits_of
from nablab_engine.probes.sequences import attention_maps, gradient_by_position, recurrent_values
from nablab_engine.probes.sharpness import limit_now, sharpness_now
from nablab_engine.probes.signals import spreads, watch
from nablab_engine.training.measurements import LayerReading
from nablab_engine.yielding import yield_point

Unit = Literal["number", "share", "count"]
LATEST_STEPS = 100
SEQUENCES_READ = 8  # gates and attention are averaged over this many validation rows
REPLAY_MULTIPLICATIONS = 100_000  # some readings look at the network at every step, and cannot be interrupted
MOST_REFIT_STEPS = 5000


@dataclass(frozen=True)
class Reading:
    label: str  # with {} where the argument goes
    unit: Unit
    take: Callable[..., Any]

    @property
    def has_argument(self) -> bool:
        return "{}" in self.label


def in_words(value: float, unit: Unit) -> str:
    """Format a reading for a lesson's text."""
    if not isfinite(value):
        return "undefined" if isnan(value) else "∞"
    if unit == "share":
        return f"{value:.0%}" if 0.1 <= value < 0.95 else f"{value:.1%}".replace(".0%", "%")
    return f"{value:,.0f}" if unit == "count" else figure(value, decimals=1)


def layer(run: Run, number: float) -> LayerReading:
    layers = run.measure().layers
    if number not in range(1, len(layers) + 1):
        raise InputError(f"there is no layer {number:g}; the network has {len(layers)}")
    return layers[int(number) - 1]


def of_classes(accuracy: float | None) -> float:
    if accuracy is None:
        raise InputError("this reading needs data with classes")
    return accuracy


def gradient_ratio(run: Run) -> float:
    layers = run.measure().layers
    return np.divide(layers[0].grad_norm, layers[-1].grad_norm)


def dead_share(layers: list[LayerReading]) -> float:
    return np.divide(sum(reading.dead for reading in layers), sum(reading.units for reading in layers))


def steps_to(run: Run, accuracy: float) -> float:
    of_classes(run.measure().validation.accuracy)
    curve = run.history["validation_accuracy"].until(run.step)
    return min(curve.steps[curve.values >= accuracy], default=inf)


def latest_steps(run: Run) -> Iterator[Run]:
    """Replay the latest steps, and yield the replay at each."""
    if run.setup.architecture.multiplications > REPLAY_MULTIPLICATIONS:
        raise InputError(f"it is for networks of up to {REPLAY_MULTIPLICATIONS:,} multiplications an example")
    replay = run.fork().seek(max(run.step - LATEST_STEPS, 0))
    return (replay.seek(step) for step in range(replay.step, run.step + 1))


def loss_changes(run: Run) -> Any:
    return np.diff([replay.evaluation().train.loss for replay in latest_steps(run)])


def mean_of(values: Any) -> float:
    return values.sum() / max(len(values), 1)


def zigzag(run: Run) -> float:
    """The share of the latest steps that turn by more than a right angle from the step before."""
    moves = np.diff([replay.state.weights.copy() for replay in latest_steps(run)], axis=0)
    return mean_of((moves[1:] * moves[:-1]).sum(axis=1) < 0)


def sharpness_limit(run: Run) -> float:
    if (limit := limit_now(run)) is None:
        raise InputError("there is such a limit only for SGD, momentum and Nesterov, without clipping")
    return limit


def error_parts(run: Run) -> ErrorParts:
    if run.state.steps_trained > MOST_REFIT_STEPS:
        raise InputError(f"it trains {FITS} networks, so it is for up to {MOST_REFIT_STEPS:,} steps")
    refits = refits_of(run)
    for _ in refits.train(run.state.steps_trained):
        yield_point()
    return refits.error_parts()


def first_weights(run: Run) -> Any:
    return run.setup.architecture.layers[0].weights(run.state.weights)


def distinct_units(run: Run) -> int:
    """Rounding can make identical units differ in their last digits, so those digits are ignored."""
    units = first_weights(run).T
    return sum(not np.isclose(units[:i], unit, 1e-3, 1e-4).all(axis=1).any() for i, unit in enumerate(units))


def zero_weights(run: Run) -> float:
    return np.mean(run.state.weights[run.setup.architecture.weight_mask()] == 0)


def with_bias(x: Any) -> Any:
    return np.column_stack([x, np.ones(len(x))])


def bend(run: Run) -> float:
    """The share of the output's variance that no plane explains."""
    x = run.dataset.validation.x
    z = run.evaluator.outputs(x)[0].astype(np.float64)
    return np.var(z - with_bias(x) @ np.linalg.lstsq(with_bias(x), z)[0]) / np.var(z)


def linear_loss(run: Run) -> float:
    train, validation = run.dataset.train, run.dataset.validation
    plane = np.linalg.lstsq(with_bias(train.x), train.y)[0]
    return np.mean((with_bias(validation.x) @ plane - validation.y) ** 2)


def scored(run: Run, what: str, threshold: float = 0.5) -> float:
    """One of the validation metrics, such as "recall" or "ranking.auc"."""
    try:
        return attrgetter(what)(metrics(run, threshold=threshold))
    except AttributeError:
        raise InputError(f"{what.rpartition('.')[2]} does not apply to this {run.dataset.task} task") from None


def spread_ratio(run: Run) -> float:
    by_layer = spreads(watch(run))
    return by_layer[-1] / by_layer[0] if len(by_layer) else 1.0


def best(run: Run, what: str) -> float:
    return getattr(run.measure().best, what, inf)


def position_ratio(run: Run) -> float:
    sizes = gradient_by_position(run)
    return np.divide(sizes[0], sizes[-1])


def some_texts(run: Run) -> list[str]:
    return [run.dataset.sequence_encoder.text_of(row) for row in run.dataset.validation.x[:SEQUENCES_READ]]


def kept_share(run: Run) -> float:
    """The mean of the first recurrent layer's forget gate, or of a GRU's update gate."""
    if run.settings.model.recurrent not in ("gru", "lstm"):
        raise InputError("this reading needs a GRU or an LSTM")
    name = "forget" if run.settings.model.recurrent == "lstm" else "update"
    return np.hstack([recurrent_values(run, text)[0].gates[name] for text in some_texts(run)]).mean()


def attention_on(run: Run, cells: Callable[[Any], Any]) -> float:
    """The mean attention in some cells of the first block's maps. In each cell, the most attentive head counts."""
    if not run.settings.model.blocks:
        raise InputError("this reading needs a transformer block")
    return np.hstack([cells(attention_maps(run, text)[0].max(axis=0)) for text in some_texts(run)]).mean()


def pairs_loss(run: Run) -> float:
    """The validation loss of counting which symbol follows which. Every count starts at 1."""
    if not run.dataset.sequence_encoder.continues:
        raise InputError("this reading needs data whose target is the next symbol")
    splits = run.dataset.train, run.dataset.validation
    seen, asked = ((split.x[split.x != PADDING].astype(int), split.y.astype(int)) for split in splits)
    counts = np.ones((run.dataset.outputs,) * 2)
    np.add.at(counts, seen, 1)
    return -np.log(counts / counts.sum(axis=1, keepdims=True))[asked].mean()


# Losses, accuracy and errors are on the validation set unless the name says otherwise.
READINGS = {
    "step": Reading("Steps taken", "count", lambda run: run.step),
    "epoch": Reading("Epochs finished", "count", lambda run: run.state.epoch),
    "parameters": Reading("Parameters", "count", lambda run: run.setup.architecture.parameters),
    "diverged": Reading("Overflowed (1 is yes)", "count", lambda run: run.status == "diverged"),
    "stopped": Reading("Stopped early (1 is yes)", "count", lambda run: run.status == "stopped_early"),
    "loss": Reading("Validation loss", "number", lambda run: run.measure().validation.loss),
    "train_loss": Reading("Training loss", "number", lambda run: run.measure().train.loss),
    "peak_loss": Reading(
        "Highest validation loss", "number", lambda run: run.history["validation_loss"].until(run.step).values.max()
    ),
    "best_loss": Reading("Lowest validation loss", "number", lambda run: best(run, "loss")),
    "best_step": Reading("Step of the lowest validation loss", "count", lambda run: best(run, "step")),
    "linear_loss": Reading("Validation MSE of a linear fit", "number", linear_loss),
    "median_error": Reading("Median error", "number", lambda run: scored(run, "median_error")),
    "jitter": Reading("Change of the loss per step", "number", lambda run: mean_of(np.abs(loss_changes(run)))),
    "rises": Reading("Steps that raise the training loss", "share", lambda run: mean_of(loss_changes(run) > 0)),
    "zigzag": Reading("Steps that turn back", "share", zigzag),
    "sharpness": Reading("Sharpness", "number", sharpness_now),
    "sharpness_limit": Reading("Highest stable sharpness", "number", sharpness_limit),
    "bias": Reading("Bias²", "number", lambda run: error_parts(run).bias),
    "variance": Reading("Variance", "number", lambda run: error_parts(run).variance),
    "refit_error": Reading("Mean squared error of the fits", "number", lambda run: error_parts(run).error),
    "accuracy": Reading("Validation accuracy", "share", lambda run: of_classes(run.measure().validation.accuracy)),
    "train_accuracy": Reading("Training accuracy", "share", lambda run: of_classes(run.measure().train.accuracy)),
    "baseline": Reading("Accuracy of the commonest class", "share", lambda run: scored(run, "baseline")),
    "recall": Reading("Recall at a threshold of {}", "share", lambda run, cut: scored(run, "recall", cut)),
    "precision": Reading("Precision at a threshold of {}", "share", lambda run, cut: scored(run, "precision", cut)),
    "auc": Reading("Area under the ROC curve", "number", lambda run: scored(run, "ranking.auc")),
    "steps_to": Reading("Steps to an accuracy of {}", "count", steps_to),
    "gradient": Reading("Gradient norm of layer {}", "number", lambda run, n: layer(run, n).grad_norm),
    "gradient_ratio": Reading("First layer's gradient ÷ last layer's", "number", gradient_ratio),
    "spread_ratio": Reading("Last hidden layer's spread ÷ first's", "number", spread_ratio),
    "update": Reading("Update ratio of layer {}", "number", lambda run, n: layer(run, n).update_ratio),
    "dead": Reading("Dead units", "share", lambda run: dead_share(run.measure().layers[:-1])),
    "dead_in": Reading("Dead units in layer {}", "share", lambda run, n: dead_share([layer(run, n)])),
    "distinct_units": Reading("Different units in layer 1", "count", distinct_units),
    "zero_weights": Reading("Weights that are exactly 0", "share", zero_weights),
    "bend": Reading("Share of the output that is not a plane", "number", bend),
    "position_ratio": Reading("First symbol's gradient ÷ last symbol's", "number", position_ratio),
    "kept": Reading("Share of the memory that the gate keeps", "share", kept_share),
    "next_attention": Reading(
        "Attention on the next symbol", "share", lambda run: attention_on(run, lambda cells: cells.diagonal(1))
    ),
    "mirror_attention": Reading(
        "Attention on the mirror position",
        "share",
        lambda run: attention_on(run, lambda cells: cells[::-1].diagonal()),
    ),
    "pairs_loss": Reading("Validation loss of counted pairs", "number", pairs_loss),
}
