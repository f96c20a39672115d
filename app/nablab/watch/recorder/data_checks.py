"""These checks read the batches, and the weights that the training began with."""

from collections import Counter, deque
from collections.abc import Sequence

import numpy as np

from nablab.watch.messages import Clue, LayerLook
from nablab.watch.recorder.predictions import Prediction, Targets
from nablab.watch.recorder.samples import Array

GROUP_ROWS = 16  # smaller batches are joined, since a few labels say little
SORTED_EXCESS = 0.4
LARGE_INPUT, SMALL_INPUT, LARGE_TARGET, SMALL_TARGET = 15, 0.02, 30, 0.01
UNUSUAL_RATE = 30  # as a factor, either way
MOST_CLASSES = 20  # with more, the looks see too few rows of each to call one rare
RARE = 5  # a class is rare if the commonest one has this many times its rows
LARGE_GAIN, SMALL_GAIN = 3, 0.2  # He's rule gives 1.4, and PyTorch's default 0.58


def check_finite(name: str, values: Array, where: str) -> Clue | None:
    if values.dtype.kind != "f" or not (bad := ~np.isfinite(values)).any():
        return None
    what = "NaN" if np.isnan(values).any() else "infinity"
    columns = np.flatnonzero(bad.any(axis=0)) if bad.ndim == 2 and bad.shape[1] > 1 else np.zeros(0)
    place = f", first in column {columns[0]}" if len(columns) else ""
    message = f"The {name} hold {what} in {bad.sum():,} of {bad.size:,} values{place}."
    return Clue("bad_values", message, "Fill in or drop those values, and check any division or logarithm.", where)


class BatchOrder:
    """In shuffled data, two labels from one batch agree no more often than two from different batches."""

    def __init__(self) -> None:
        self._group: list[int] = []
        self._counts: Counter[int] = Counter()
        self._pairs = self._agreeing = self._groups = 0

    def add(self, labels: Sequence[int]) -> None:
        self._group += labels
        if (rows := len(self._group)) >= GROUP_ROWS:
            counts, self._group = Counter(self._group), []
            self._counts.update(counts)
            self._agreeing += sum(count * (count - 1) for count in counts.values())
            self._pairs, self._groups = self._pairs + rows * (rows - 1), self._groups + 1

    def check(self, where: str) -> Clue | None:
        rows = self._counts.total()
        if self._groups < 4 or (overall := sum((count / rows) ** 2 for count in self._counts.values())) > 0.9:
            return None
        if ((within := self._agreeing / self._pairs) - overall) / (1 - overall) < SORTED_EXCESS:
            return None
        message = (
            f"The batches are sorted by class: two labels in one batch agree {within:.0%} of the time, "
            f"where shuffled labels would agree {overall:.0%} of the time."
        )
        return Clue("unshuffled", message, "Shuffle the rows in every epoch, as with shuffle=True.", where)


class RareClasses:
    """Counts how often the recent predictions found each class."""

    def __init__(self) -> None:
        self._recent: deque[tuple[int, Array, Array]] = deque(maxlen=50)

    def add(self, step: int, seen: Prediction) -> None:
        if (labels := seen.labels) is not None and seen.output.shape[1] <= MOST_CLASSES:
            answers = seen.logits[:, 0] > 0 if seen.is_binary else seen.logits.argmax(axis=1)
            self._recent.append((step, labels.copy(), labels == answers))
            while self._recent[0][0] < step / 4:
                self._recent.popleft()

    def check(self, where: str) -> Clue | None:
        if not self._recent:
            return None
        labels, is_right = (np.concatenate([look[at] for look in self._recent]) for at in (1, 2))
        counts, found = np.bincount(labels), np.bincount(labels, is_right)
        missed = np.flatnonzero((counts >= 3) & (RARE * counts <= counts.max()) & (found < 0.3 * counts))
        if not len(missed) or is_right.mean() < 0.7:
            return None
        rare = missed[0]
        message = (
            f"The classes are unbalanced: accuracy is {is_right.mean():.0%}, but the model finds only "
            f"{found[rare] / counts[rare]:.0%} of class {rare}, "
            f"which is {counts[rare] / len(labels):.1%} of the rows."
        )
        return Clue("imbalance", message, "Weight the classes in the loss, or resample.", where, is_certain=False)


def check_input_scale(x: Array, where: str) -> Clue | None:
    if x.dtype.kind != "f" or not np.isfinite(x).all():
        return None
    sizes = np.sqrt(np.square(x, dtype=float).mean(axis=0 if x.ndim == 2 and len(x) > 1 else None)).reshape(-1)
    if not (largest := sizes.max()) or SMALL_INPUT < largest < LARGE_INPUT:
        return None
    what = f"column {sizes.argmax()} is" if len(sizes) > 1 else "they are"
    message = f"The inputs are not scaled: {what} about {largest:.3g} in size, where a network expects about 1."
    advice = "Subtract each feature's mean, and divide by its standard deviation."
    return Clue("input_scale", message, advice, where, is_certain=False)


def check_target_scale(targets: Targets, where: str) -> Clue | None:
    size = float(np.sqrt(targets.variances + targets.means**2).max())
    if not size or SMALL_TARGET < size < LARGE_TARGET:
        return None
    message = f"The targets are not scaled: they are about {size:.3g} in size, where a new network gives about 1."
    advice = "Standardise the targets for training, and undo that on the predictions."
    return Clue("target_scale", message, advice, where, is_certain=False)


def check_start(layers: Sequence[tuple[LayerLook, Array, int]]) -> Clue | None:
    """Check the first look. Each layer comes with a sample of its weights, and the number of inputs to a unit."""
    advice = "Leave the weights to the framework's own initialiser, or use He's rule."
    if not (hidden := layers[:-1]):
        return None
    first, weights, _ = layers[0]
    if first.units > 1 and len(weights) > 1 and not np.ptp(weights):
        message = (
            f"Every weight of layer {first.name} starts at {weights[0]:.3g}, so its units all do the same work."
        )
        return Clue("symmetry", message, advice, first.name, all(not np.ptp(values) for _, values, _ in layers))
    for look, _, _ in hidden:
        if look.stuck == "dead" and (share := len(look.stuck_units) / look.units) >= 0.7:
            message = f"{share:.0%} of the units of layer {look.name} are dead from the start."
            return Clue("dead_units", message, f"Start its biases at 0. {advice}", look.name, is_certain=False)
    gains = [float(np.sqrt(np.square(values, dtype=float).mean() * inputs)) for _, values, inputs in layers]
    largest, usual = layers[int(np.argmax(gains))][0], float(np.median(gains))
    flattens = sum(look.stuck == "saturated" for look, _, _ in hidden)
    if max(gains) > LARGE_GAIN:
        message = (
            f"The first weights are too large: layer {largest.name} multiplies its signal by {max(gains):.3g}."
        )
        return Clue("saturated" if flattens else "exploding", message, advice, largest.name, is_certain=False)
    if usual < SMALL_GAIN:
        message = f"The first weights are too small: a typical layer multiplies its signal by {usual:.2g}."
        return Clue("vanishing", message, advice, first.name, is_certain=False)
    if len(layers) > 3 and 0 < (ratio := first.grad_norm / (layers[-1][0].grad_norm or np.nan)) < 0.02:
        message = f"The gradient vanishes: at the start, layer {first.name} gets {ratio:.1g} of the last layer's."
        advice = "Use ReLU with He's initialiser, or add normalisation or residual connections."
        return Clue("vanishing", message, advice, first.name, is_certain=False)
    return None


def check_rate(rate: float, usual: float, where: str) -> Clue | None:
    if not (rate > UNUSUAL_RATE * usual or 0 < rate < usual / UNUSUAL_RATE):
        return None
    message = f"The rate is {rate:.2g}, where about {usual:g} is usual for this optimiser."
    if rate > usual:
        return Clue("lr_too_high", message, "Lower the learning rate.", where, is_certain=False)
    return Clue("lr_too_low", message, "Raise the learning rate.", where, is_certain=False)


def check_penalties(dropout: float, decay: float, where: str) -> Clue | None:
    found = [f"dropout of {dropout:g}"] * (dropout > 0.6) + [f"a weight penalty of {decay:g}"] * (decay > 0.03)
    if not found:
        return None
    message = f"Regularisation may hold the model back: it has {' and '.join(found)}."
    return Clue("over_regularized", message, "Weaken it until the training loss falls.", where, is_certain=False)
