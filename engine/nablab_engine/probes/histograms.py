"""How activations and gradients are distributed in each layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.nn.activations import Activation
from nablab_engine.nn.network import Network
from nablab_engine.randomness import Stream
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run

BINS = 40
MOST_VALUES = 4096  # of a larger layer, a fixed sample is counted


@dataclass(frozen=True)
class Histograms:
    """Equal bins from `low` to `high`, shared by all layers. The first and last also hold what lies beyond."""

    low: float
    high: float
    shares: Floats  # a row for each layer; with `zeros`, and any values that overflowed, it adds up to 1
    zeros: Floats  # exact zeros are counted apart, since under ReLU they would dwarf every bin


@steady_arithmetic()
def activation_histograms(network: Network) -> Histograms:
    """Of what each hidden layer's activation gives."""
    return histograms([stage.activation.a for stage in network.stages if stage.activation])


@steady_arithmetic()
def gradient_histograms(run: Run) -> Histograms:
    """Of log₁₀ of the size of each weight's gradient, on the next batch."""
    gradient = next_gradient(run)
    return histograms([layer.weights(gradient) for layer in run.setup.blueprint.layers], logarithmic=True)


@steady_arithmetic()
def next_gradient(run: Run) -> Floats:
    """The data loss's gradient for every parameter, on the batch that the next step will take."""
    return run.next_step().gradient


@steady_arithmetic()
def flat_share(activation: Activation) -> float:
    """The share of pre-activations at which the slope is under a tenth of its usual peak."""
    z = sample(activation.z)
    if activation.saturates_beyond is not None:
        return float(np.mean(np.abs(z) > activation.saturates_beyond))
    return float(np.mean(np.abs(sample(activation.slope(np.empty_like(activation.z)))) < 0.1))


def histograms(layers: Sequence[Floats], logarithmic: bool = False) -> Histograms:
    samples = [sample(layer) for layer in layers]
    counted = [values[np.isfinite(values) & (values != 0)].astype(np.float64) for values in samples]
    if logarithmic:
        counted = [np.log10(np.abs(values)) for values in counted]
    low, high = steady_range(counted)
    bins = [((values - low) * (BINS / (high - low))).clip(0, BINS - 1).astype(int) for values in counted]
    shares = [np.bincount(b, minlength=BINS) / len(values) for b, values in zip(bins, samples, strict=True)]
    return Histograms(low, high, np.array(shares), np.array([np.mean(values == 0) for values in samples]))


def sample(values: Floats) -> Floats:
    return values.take(positions(values.size)) if values.size > MOST_VALUES else values.ravel()


@lru_cache(maxsize=16)
def positions(size: int) -> Integers:
    return np.sort(Stream(0, "histogram").at().choice(size, MOST_VALUES, replace=False))


def steady_range(layers: Sequence[Floats]) -> tuple[float, float]:
    """All but the outer hundredth of every layer, widened to round numbers so that it rarely moves."""
    ends = [np.sort(values[:: 1 + len(values) // 500]) for values in layers if len(values)]
    low = min((values[len(values) // 100] for values in ends), default=0.0)
    high = max((values[-1 - len(values) // 100] for values in ends), default=0.0)
    unit = 2 ** np.floor(np.log2((high - low) / 2 or abs(high) or 1))
    return float(np.floor(low / unit) * unit), float(max(np.ceil(high / unit), np.floor(low / unit) + 1) * unit)
