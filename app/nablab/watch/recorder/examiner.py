"""The checks of batches that are the same in every framework."""

from collections.abc import Callable

import numpy as np

from nablab.watch.messages import Clue, Look
from nablab.watch.recorder.data_checks import BatchOrder, RareClasses, check_input_scale, check_target_scale
from nablab.watch.recorder.output_checks import check_output
from nablab.watch.recorder.plane import Points
from nablab.watch.recorder.predictions import Prediction, Targets
from nablab.watch.recorder.recorder import Recorder
from nablab.watch.recorder.samples import Array, StuckUnits

CHECK_EVERY = 6  # after the opening steps, only one look in this many repeats the checks


class Examiner:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, self._looks, self._seen = recorder, 0, ("", "")
        self.targets, self.order, self.stuck_units = Targets(), BatchOrder(), StuckUnits()
        self.split_clue: Clue | None = None  # the validation rows are the end of a sorted table
        self._rare, self._points, self._spread = RareClasses(), Points(), np.nan

    @property
    def is_checking(self) -> bool:
        return self._recorder.schedule.is_opening or self._looks % CHECK_EVERY == 0

    def examine(self, look: Look, x: Array | None, seen: Prediction | None) -> None:
        """Check a batch, and add its readings to a look. `x` may be only some of the rows."""
        recorder, where = self._recorder, seen.where if seen else ""
        if x is not None and self.is_checking:
            self._spread = float(x.std(dtype=float)) if x.dtype.kind == "f" else np.nan
            recorder.report(check_input_scale(x, look.layers[0].name if look.layers else where))
        if seen:
            self._seen = seen.expects, seen.where
            self.targets.add(seen)
            self._rare.add(look.step, seen)
            look.loss_of_chance = self.targets.loss_of_chance(seen)
            if x is not None:
                self._points.add(x, seen)
            if self.is_checking:
                self.check_targets()
        look.input_spread = self._spread
        self._looks += 1

    def check_loss(self, seen: Prediction) -> None:
        self._recorder.report(check_output(seen))

    def check_targets(self) -> None:
        """Check all the batches so far. More batches may change the verdict, so the clues are new."""
        recorder, (expects, where) = self._recorder, self._seen
        if recorder.training and not recorder.training.has_rivals and self._looks > 4:
            recorder.revise("imbalance", self._rare.check(where))
            recorder.revise("unshuffled", self.order.check(where) or self.split_clue)
        if expects == "values" and self.targets.rows:
            recorder.report(check_target_scale(self.targets, where))

    @property
    def wants_plane(self) -> bool:
        return self._recorder.wants_plane and bool(self._points)

    def draw(self, look: Look, seen: Prediction, predict: Callable[[Array], Array]) -> None:
        look.plane = self._points.plane(look.step, seen, predict)
