"""The evidence in a source's curves. It needs no ability, and each piece is computed only if a rule asks."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.probes.observed import Observed
from nablab_engine.training.measurements import LayerInfo

RECENT_ROWS = 24


class Trends:
    def __init__(self, source: Observed, changed_at: int, comparable_from: int) -> None:
        """Losses from before the step `comparable_from` measure something else, so they are ignored."""
        self._source, self._comparable_from = source, comparable_from
        self.step, self.status = source.step, source.status
        self.age = source.step - changed_at  # the number of steps since the start or the last change
        self.diverged = source.status == "diverged"

    @cached_property
    def layers(self) -> Sequence[LayerInfo]:
        return self._source.layers

    def curve(self, name: str, first: float) -> tuple[Integers, Floats]:
        """Return the rows from step `first` up to now. A rewound run has later rows, which are left out."""
        curve = self._source.history[name]
        # A step with changes has several rows, and only the last one comes after all of those changes.
        end = int(np.searchsorted(curve.steps, self.step, "right"))
        start = max(int(np.searchsorted(curve.steps[:end], max(first, self._comparable_from), "right")) - 1, 0)
        return curve.steps[start:end], np.nan_to_num(curve.values[start:end], nan=np.inf, posinf=np.inf)

    def recent(self, name: str) -> Floats:
        """Return the latest values. There are enough of them that one unusual step decides nothing."""
        return self.curve(name, self.step - self.age / 4)[1][-RECENT_ROWS:]

    @cached_property
    def loss(self) -> float:
        """The median of the recent training losses."""
        return float(np.median(self.recent("train_loss")))

    @cached_property
    def lowest(self) -> tuple[int, float]:
        """The step and the value of the lowest training loss."""
        steps, losses = self.curve("train_loss", 0)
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
