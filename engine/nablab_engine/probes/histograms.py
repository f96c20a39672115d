"""How activations and gradients are distributed in each layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.nn.activations import Activation
from nablab_engine.randomness import Stream
from nablab_engine.training.arithmetic import steady_arithmetic

BINS = 40
MOST_VALUES = 4096  # a larger layer is counted through a fixed sample of this size


@dataclass(frozen=True)
class Histograms:
    """All layers share equal bins from `low` to `high`. The first and last bins also hold what lies beyond."""

    low: float
    high: float
    shares: Floats  # a row for each layer; a row, its zeros and its overflowed values add up to 1
    zeros: Floats  # exact zeros are counted apart, since under ReLU they would dwarf every bin

    @property
    def centres(self) -> Floats:
        return self.low + (np.arange(BINS) + 0.5) * (self.high - self.low) / BINS


@steady_arithmetic()
def flat_share(activation: Activation) -> float:
    """Return the share of pre-activations at which the slope is under a tenth of its usual peak."""
    real = activation.x.without_padding
    if activation.saturates_beyond is not None:
        return float(np.mean(np.abs(sample(real(activation.z))) > activation.saturates_beyond))
    return float(np.mean(np.abs(sample(real(activation.slope(np.empty_like(activation.z))))) < 0.1))


@steady_arithmetic()
def histograms(layers: Sequence[Floats], logarithmic: bool = False) -> Histograms:
    """Count each layer's values, or with `logarithmic` the log₁₀ of their sizes."""
    samples = [sample(layer) for layer in layers]
    counted = [values[np.isfinite(values) & (values != 0)].astype(np.float64) for values in samples]
    if logarithmic:
        counted = [np.log10(np.abs(values)) for values in counted]
    low, high = steady_range(counted)
    bins = [((values - low) * (BINS / (high - low))).clip(0, BINS - 1).astype(int) for values in counted]
    shares = [np.bincount(b, minlength=BINS) / (len(values) or 1) for b, values in zip(bins, samples, strict=True)]
    zeros = [np.mean(values == 0) if len(values) else np.nan for values in samples]  # a source may lack a layer's
    return Histograms(low, high, np.array(shares), np.array(zeros))


def sample(values: Floats) -> Floats:
    return values.take(positions(values.size)) if values.size > MOST_VALUES else values.ravel()


@lru_cache(maxsize=16)
def positions(size: int) -> Integers:
    return np.sort(Stream(0, "histogram").at().choice(size, MOST_VALUES, replace=False))


def steady_range(layers: Sequence[Floats]) -> tuple[float, float]:
    """Cover each layer from its 1st to its 99th percentile. The ends are rounded, so that they rarely move."""
    ends = [np.sort(values[:: 1 + len(values) // 500]) for values in layers if len(values)]
    low = min((values[len(values) // 100] for values in ends), default=0.0)
    high = max((values[-1 - len(values) // 100] for values in ends), default=0.0)
    unit = 2 ** np.floor(np.log2((high - low) / 2 or abs(high) or 1))
    return float(np.floor(low / unit) * unit), float(max(np.ceil(high / unit), np.floor(low / unit) + 1) * unit)
