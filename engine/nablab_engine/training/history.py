"""What a run records as it goes, and when. The recipe fixes the schedule, so watching changes nothing."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.tables.frames import frame_of
from nablab_engine.training.curves import Curve
from nablab_engine.training.evaluation import Evaluation, watched_rows
from nablab_engine.training.next_step import NextStep
from nablab_engine.training.setup import Setup

CHEAP_EVALUATION = 30_000_000  # multiplications: about a millisecond
SINGLE = ("batch_loss", "train_loss", "validation_loss", "train_accuracy", "validation_accuracy", "rate")
BY_LAYER = ("grad_norm", "update_ratio", "stuck")


@dataclass(frozen=True)
class MeasuringSchedule:
    """Measurements come often just after the start or a change, when things happen fast, and then more rarely."""

    per_doubling: int  # how many are taken while the number of steps since the last change doubles
    shortest: int
    longest: int

    def interval(self, age: int) -> int:
        power_of_two = 1 << (age // (2 * self.per_doubling)).bit_length()
        return min(max(power_of_two, self.shortest), self.longest)

    def is_due(self, age: int) -> bool:
        return age % self.interval(age) == 0

    def steps_until_due(self, age: int) -> int:
        return self.interval(age) - age % self.interval(age)


def schedules(setup: Setup) -> tuple[MeasuringSchedule, MeasuringSchedule]:
    """Choose how often to measure the gradient, and how often to evaluate."""
    rows = watched_rows(setup.dataset) + len(setup.dataset.validation)
    if rows * setup.architecture.multiplications <= CHEAP_EVALUATION:
        return MeasuringSchedule(16, 1, 256), MeasuringSchedule(16, 1, 256)
    # An evaluation costs about a third of the steps that would go through as many rows.
    batches = 1 << (rows // setup.batch_size).bit_length()
    return MeasuringSchedule(4, 1, 256), MeasuringSchedule(4, batches, max(256, 16 * batches))


class History(dict[str, Curve]):
    """A run's curves, by name."""

    def until(self, step: int) -> Self:
        return type(self)({name: curve.until(step) for name, curve in self.items()})

    def rows(self) -> dict[int, dict[str, Any]]:
        """Return the values by step. A step that was measured before and after a change has those after it."""
        rows: defaultdict[int, dict[str, Any]] = defaultdict(dict)
        for name in filter(self.__contains__, SINGLE + BY_LAYER):
            for step, value in zip(self[name].steps.tolist(), self[name].values.tolist(), strict=True):
                rows[step] |= (
                    {name: value} if name in SINGLE else {f"{name}_{n}": x for n, x in enumerate(value, 1)}
                )
        return dict(sorted(rows.items()))

    def to_frame(self) -> Any:
        """Return a pandas frame with a row for each recorded step. A curve that was not measured there has NaN."""
        rows = [{"step": step, **row} for step, row in self.rows().items()]
        names = ["step", *filter(self.__contains__, SINGLE), *(name for row in rows for name in row)]
        return frame_of(rows, list(dict.fromkeys(names)))

    def add_batch_losses(self, last_step: int, losses: Floats) -> None:
        steps = np.arange(last_step - len(losses), last_step) + 1
        if "batch_loss" in self:
            self["batch_loss"].extend(steps, losses)
        else:
            self["batch_loss"] = Curve(steps, losses)

    def add_gradients(self, step: int, coming: NextStep) -> None:
        self._add(step, grad_norm=coming.grad_norms, update_ratio=coming.update_ratios, rate=coming.rate)

    def add_evaluation(self, step: int, found: Evaluation) -> None:
        train, validation = found.train, found.validation
        self._add(step, train_loss=train.loss, validation_loss=validation.loss)
        if train.accuracy is not None:
            self._add(step, train_accuracy=train.accuracy, validation_accuracy=validation.accuracy)
        if stuck := found.stuck:
            counts = np.array([np.count_nonzero(layer) for layer in stuck], np.uint16)
            self._add(step, stuck=counts, stuck_units=np.packbits(np.concatenate(stuck)))

    def _add(self, step: int, **values: Any) -> None:
        for name, value in values.items():
            if name in self:
                self[name].append(step, value)
            else:
                self[name] = Curve(np.array([step]), np.array([value]))
