"""Listening to `fit`. It adds no callback, since one would change how Keras dispatches the script's own."""

from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from typing import Any

import keras

from nablab.watch.recorder.intercepting import Undo, listen, script_line
from nablab.watch.recorder.keras.batches import can_overhear, has_arrays, overhear
from nablab.watch.recorder.keras.training import Training
from nablab.watch.recorder.recorder import Recorder


@dataclass
class EpochSoFar:
    """Keras logs the mean loss of the epoch so far. It is read only in a look, since that waits for the device."""

    mean: Any
    batches: int

    @cached_property
    def total(self) -> float:
        return float(self.mean) * self.batches


@dataclass
class BatchLoss:
    before: EpochSoFar
    after: EpochSoFar

    def __float__(self) -> float:
        return (self.after.total - self.before.total) / (self.after.batches - self.before.batches)


class Listener:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder, guarded = recorder, recorder.guarded
        self._training: Training | None = None
        self._fitting: Training | None = None
        self._arguments: dict[str, Any] = {}
        self._overheard: Any = None
        self._stop_overhearing: Undo | None = None
        self._so_far, self._last_batch = EpochSoFar(0.0, 0), -1
        self._fit, hear = signature(keras.Model.fit), partial(listen, keras.callbacks.CallbackList)
        recorder.undos += [
            listen(keras.Model, "fit", guarded(self._before_fit), guarded(self._after_fit)),
            hear("on_train_begin", after=guarded(self._on_train_begin)),
            hear("on_epoch_begin", after=guarded(self._on_epoch_begin)),
            hear("on_train_batch_begin", after=guarded(self._before_batch)),
            hear("on_train_batch_end", guarded(self._keep_batch), guarded(self._after_batch)),
            hear("on_epoch_end", before=guarded(self._on_epoch_end)),
            self._end_overhearing,
        ]

    def introduce(self, models: list[Any], optimisers: list[Any]) -> None:
        """`fit` gives all that is needed."""

    def _before_fit(self, *arguments: Any, **options: Any) -> None:
        self._recorder.is_in_keras = True
        try:
            self._arguments = self._fit.bind(*arguments, **options).arguments | {"where": script_line()}
        except TypeError:  # Keras itself will tell the user
            self._arguments = {}
        self._end_overhearing()
        given = self._arguments
        if given and not has_arrays(given.get("x"), given.get("y")) and can_overhear(given["self"]):
            self._stop_overhearing = overhear(self._recorder.guarded(partial(setattr, self, "_overheard")))

    def _end_overhearing(self) -> None:
        if self._stop_overhearing:
            self._stop_overhearing()
        self._stop_overhearing = self._overheard = None

    def _keep_batch(self, *_: Any, **__: Any) -> None:
        """Validation's batches are overheard too, but the last one before a step's end is that step's."""
        if self._fitting:
            self._fitting.keep(self._overheard)

    def _on_train_begin(self, *_: Any, **__: Any) -> None:
        """By now the model and its optimiser are built."""
        given, self._arguments = self._arguments, {}
        if given:
            if not self._training or self._training.model is not given["self"]:
                self._training = Training(self._recorder, given["self"])
                self._recorder.begin(self._training, lambda: None)
            self._fitting, self._training.where = self._training, given["where"]
            with self._recorder.measuring():
                self._training.begin_fit(given.get("x"), given.get("y"), given, bool(self._stop_overhearing))
            self._training.batch = self._overheard  # Keras may have built the model with the first one

    def _after_fit(self, *_: Any, **__: Any) -> None:
        self._recorder.is_in_keras, self._arguments, training, self._fitting = False, {}, self._fitting, None
        self._end_overhearing()
        if training:
            with self._recorder.measuring():
                self._recorder.send()  # a NaN is examined while the arrays are still at hand
                training.end_fit()

    def _on_epoch_begin(self, *_: Any, **__: Any) -> None:
        self._so_far, self._last_batch = EpochSoFar(0.0, 0), -1
        if self._fitting:
            self._fitting.on_rate_change()

    def _before_batch(self, *_: Any, **__: Any) -> None:
        if self._fitting and self._recorder.is_looking:
            with self._recorder.measuring():
                self._fitting.look_before_step()

    def _after_batch(self, _: None, callbacks: Any, batch: int, logs: dict[str, Any] | None = None) -> None:
        if not (training := self._fitting):
            return
        recorder, look, loss = self._recorder, None, None
        steps, self._last_batch = batch - self._last_batch, batch
        if logs and "loss" in logs:
            before, self._so_far = self._so_far, EpochSoFar(logs["loss"], self._so_far.batches + steps)
            loss = BatchLoss(before, self._so_far)
        if recorder.is_looking:
            with recorder.measuring():
                look = training.look_after_steps(steps)
        training.steps, expected = training.steps + steps, recorder.step + steps
        recorder.end_step(loss, look, steps)
        if recorder.step != expected:  # the user has gone back, and the mean was reset
            self._so_far = EpochSoFar(0.0, 0)

    def _on_epoch_end(self, callbacks: Any, epoch: int, logs: dict[str, Any] | None = None) -> None:
        if self._fitting:
            self._fitting.put_back_rate()
            for name, value in (logs or {}).items():
                if name != "loss" and not getattr(value, "shape", ()) and not isinstance(value, dict):
                    self._recorder.log("validation_loss" if name == "val_loss" else name, value)
