"""The evidence in any source's curves and readings. Each piece is computed only if a rule asks for it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.probes.observed import Observed
from nablab_engine.training.measurements import LayerReading, LayerSignals, Stuck

RECENT_ROWS = 24


class Trends:
    def __init__(self, source: Observed, comparable_from: int = 0) -> None:
        """Losses from before the step `comparable_from` measure something else, so they are ignored."""
        self._source, self._comparable_from = source, comparable_from
        self.step, self.status, self.layers = source.step, source.status, source.layers
        self.age: int = source.step - getattr(source, "changed_at", 0)  # steps since the start or the last change
        self.diverged = source.status == "diverged"

    def curve(self, name: str, first: float = 0) -> tuple[Integers, Floats]:
        """Return the rows from step `first` up to now. A curve that the source lacks is one row of NaN."""
        if not (curve := self._source.history.get(name)):
            return np.array([self.step]), np.full((1,) if name.endswith("loss") else (1, 1), np.nan)
        # A rewound run has later rows. A step with changes has several rows, of which the last one counts.
        end = int(np.searchsorted(curve.steps, self.step, "right"))
        start = max(int(np.searchsorted(curve.steps[:end], max(first, self._comparable_from), "right")) - 1, 0)
        values = curve.values[start:end]
        return curve.steps[start:end], np.where(np.isnan(values), np.inf, values) if self.diverged else values

    def first(self, name: str) -> Floats:
        return self.curve(name)[1][0]

    def recent(self, name: str) -> Floats:
        """Return the latest values. There are enough of them that one unusual step decides nothing."""
        return self.curve(name, self.step - self.age / 4)[1][-RECENT_ROWS:]

    @cached_property
    def readings(self) -> Sequence[LayerReading]:
        return self._source.measure().layers

    @cached_property
    def signals(self) -> Sequence[LayerSignals]:
        return self._source.signals()

    @cached_property
    def inputs(self) -> Floats:
        """What the first layer is given, with a row for each input and a column for each example."""
        x = self.signals[0].inputs if self.signals else np.empty((0, 1))
        return x.reshape(-1, x.shape[-1])

    def stuck(self, way: Stuck) -> tuple[Floats, Floats]:
        """Return the share of each hidden layer's units that were stuck in this way at the start, and are now."""
        hidden = self.layers[:-1]
        shares = np.array([(layer.stuck == way) / layer.units for layer in hidden])
        now = [layer.dead + layer.saturated for layer in self.readings[: len(hidden)]]
        return self.first("stuck") * shares, np.nan_to_num(now * shares)

    @cached_property
    def loss(self) -> float:
        """The median of the recent training losses."""
        return float(np.median(self.recent("train_loss")))

    @cached_property
    def validation_loss(self) -> float:
        """The lower quartile of the recent validation losses."""
        return float(np.quantile(self.recent("validation_loss"), 0.25))

    @cached_property
    def lowest(self) -> tuple[int, float]:
        """The step and the value of the lowest training loss."""
        steps, losses = self.curve("train_loss")
        return int(steps[losses.argmin()]), float(losses.min())

    @cached_property
    def progress(self) -> float:
        """The share by which the training loss fell in the second half of the time since the last change."""
        losses = self.curve("train_loss", self.step - self.age / 2)[1]
        third = max(len(losses) // 3, 1)
        return float(1 - np.median(losses[-third:]) / np.median(losses[:third]))

    @cached_property
    def bounce(self) -> float:
        """How far the training loss often stands above its recent minimum. A steady fall or one spike gives 0."""
        losses = self.recent("train_loss")
        return float(np.quantile(losses - np.minimum.accumulate(losses), 0.7, method="nearest"))
