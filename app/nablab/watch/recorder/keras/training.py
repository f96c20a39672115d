"""One Keras model's training, over any number of calls of `fit`."""

from math import hypot, prod
from typing import Any

import keras
import numpy as np

from nablab.watch.messages import Clue, LayerLook, Look
from nablab.watch.recorder.copies import Restore
from nablab.watch.recorder.data_checks import check_finite, check_penalties, check_rate, check_start
from nablab.watch.recorder.examiner import Examiner
from nablab.watch.recorder.keras.batches import has_arrays, rows_of
from nablab.watch.recorder.keras.copying import ModelCopy, usual_rate
from nablab.watch.recorder.keras.probing import (
    LARGEST_PROBE,
    Probe,
    Rows,
    activation_of,
    array,
    layers_of,
    matrices,
    prediction,
)
from nablab.watch.recorder.output_checks import check_shapes
from nablab.watch.recorder.predictions import Prediction
from nablab.watch.recorder.recorder import Recorder
from nablab.watch.recorder.samples import STUCK, Array, is_stuck, norm, stride, summary, update_ratio
from nablab.watch.recorder.trials import LARGEST_COPY_BYTES, NO_COPY, unnoticed

KEPT_STEPS, KEPT_VALUES = 200, 100_000  # this many first batches' targets wait for a look, if they are this small
ON_ROWS = "Keras shows no gradients, so they are measured on other rows of the same arrays."
ON_BATCHES = "Keras shows no gradients, so they are measured on the batch that fit() has just used."
NO_ROWS = "fit() was not given arrays, and {}. So only the loss, the weights and their updates are measured."


def sample(tensor: Any) -> Array:
    values = array(tensor).reshape(-1)
    return values[:: stride(len(values))].astype(np.float32)


def labels_of(y: Array) -> Array:
    return y.argmax(axis=1) if y.shape[1] > 1 else y[:, 0]


class Training:
    has_rivals = False

    def __init__(self, recorder: Recorder, model: Any) -> None:
        self.recorder, self.model, self.examiner = recorder, model, Examiner(recorder)
        self.where, self.batch_size, self.steps = "", 32, 0
        self.data: tuple[Any, Any] | None = None  # the script's own arrays, while `fit` runs
        self.batch: Any = None  # the latest of a data set or a generator, while `fit` runs
        self._targets: list[Any] = []  # of the batches since the last look
        self._has_labels = False  # one class for each row
        self._rows: Rows | None = None
        self._probe: Probe | None = None
        self._copy: ModelCopy | None = None
        self._before: dict[str, Array] = {}
        self._look, self._looks = Look(0, []), 0
        self._rates: list[float] = []
        self._own_rate: float | None = None  # the script's, while the optimiser has a scaled one

    @property
    def can_try(self) -> bool:
        return bool(self._copy)

    def copy_for_trials(self) -> ModelCopy:
        assert self._copy
        self._copy.rate = float(np.median(self._rates))
        return self._copy

    def numbers(self, tensors: list[Any]) -> list[float]:
        return [float(each) for each in tensors]

    def _variables(self) -> list[Any]:
        """On JAX the variables are empty while an epoch runs, unless they are synchronised as a callback would."""
        getattr(self.model, "state_sync", lambda: None)()
        optimiser = self.model.optimizer
        return [*self.model.variables, *(each for each in optimiser.variables if each.name != "learning_rate")]

    def state_bytes(self) -> int:
        return 4 * sum(prod(each.shape) for each in self._variables())

    def copy_state(self) -> Restore:
        values = [(each, array(each).copy()) for each in self._variables()]

        def restore() -> None:
            self._variables()
            for variable, value in values:
                variable.assign(value)
            self.model.reset_metrics()  # or else the epoch's mean loss would stay NaN

        return restore

    def on_rate_change(self) -> None:
        """A callback that sets the rate between epochs sees the script's own, since that is put back first."""
        self.put_back_rate()
        if (factor := self.recorder.controls.rate_factor) != 1:
            self._variables()
            rate = float(array(self.model.optimizer.learning_rate))
            try:
                self.model.optimizer.learning_rate, self._own_rate = rate * factor, rate
            except TypeError:
                self.recorder.controls.rate_factor = 1.0
                self.recorder.note("The rate cannot be changed: a LearningRateSchedule is compiled into the step.")

    def put_back_rate(self) -> None:
        if self._own_rate is not None:
            self._variables()
            self.model.optimizer.learning_rate, self._own_rate = self._own_rate, None

    def begin_fit(self, x: Any, y: Any, options: dict[str, Any], is_overheard: bool) -> None:
        self.batch_size, self._probe = options.get("batch_size") or 32, self._probe or Probe(self.model)
        if not has_arrays(x, y):
            self.data, self._rows, self._has_labels = None, None, False
            why = "steps_per_execution or a train_step of your own hides its batches"
            self.recorder.note(ON_BATCHES if is_overheard else NO_ROWS.format(why))
            return
        self.data = x, y = keras.tree.map_structure(array, (x, y))
        rows = len(keras.tree.flatten(y)[0])
        trained = int(rows * (1 - (options.get("validation_split") or 0)))
        self._rows = Rows.of(x, y, trained)
        self.recorder.note(ON_ROWS)
        if not self.steps and isinstance(y, np.ndarray):
            self._check_order(y.reshape(rows, -1), trained, bool(options.get("shuffle", True)))

    def keep(self, batch: Any) -> None:
        """Nothing is read yet, since that would wait for a device."""
        self.batch = batch
        if self._has_labels and batch is not None and (self.steps < KEPT_STEPS or self.recorder.is_looking):
            self._targets += [y] if prod((y := batch[1]).shape) <= KEPT_VALUES else []

    def look_before_step(self) -> None:
        self._variables()
        layers = {name: layer for name, layer in layers_of(self.model) if matrices(layer)}
        looks = {
            name: LayerLook(name, layer.count_params(), matrices(layer)[-1].shape[-1])
            for name, layer in layers.items()
        }
        self._before = {name: sample(matrices(layer)[0]) for name, layer in layers.items()}
        self._rates.append(rate := float(array(self.model.optimizer.learning_rate)))
        self._look, self._looks = Look(self.recorder.step + 1, list(looks.values()), rate), self._looks + 1
        if not self.steps:
            self.recorder.keep_copy()
        if self._rows:
            seen = self._look_inside(
                layers, looks, *self._rows.batch(self._looks, min(self.batch_size, LARGEST_PROBE))
            )
        else:
            seen = self._look_at_batch(layers, looks) if self._probe and self.batch is not None else None
        if not self.steps:
            self._check_start(layers, looks, seen)

    def look_after_steps(self, steps: int) -> Look:
        self._variables()
        layers = dict(layers_of(self.model))
        for look in self._look.layers:
            after = sample(matrices(layers[look.name])[0])
            look.weights, look.update_ratio = summary(after), update_ratio(self._before[look.name], after) / steps
        if steps > 1:
            self.recorder.note("With steps_per_execution, a loss or an update ratio is the mean over those steps.")
        return self._look

    def on_nan(self) -> None:
        """The step is compiled, so the values inside it are gone. The data can still be checked."""
        for name, data in zip(("inputs", "targets"), self.data or (), strict=False):
            for part in () if data is None else keras.tree.flatten(data):
                self.recorder.report(check_finite(name, part, self.where))

    def end_fit(self) -> None:
        self.put_back_rate()
        self._read_labels()
        self.examiner.check_targets()
        self.recorder.note_rate(check_rate(max(self._rates, default=0), usual_rate(self.model), self.where))
        self.data = self.batch = None

    def _look_at_batch(self, layers: dict[str, Any], looks: dict[str, LayerLook]) -> Prediction | None:
        try:
            x, y, shares = rows_of(self.batch)
            self.data, seen = (x, y), self._look_inside(layers, looks, x, y, shares)
        except Exception as error:  # a batch may hold anything, such as ragged tensors
            self._probe = None
            self.recorder.note(NO_ROWS.format(f"its batches could not be measured ({error!r:.120})"))
            return None
        self._has_labels = bool(seen and seen.labels is not None and len(seen.labels) == len(y))
        self._read_labels()
        return seen

    def _read_labels(self) -> None:
        targets, self._targets = self._targets, []
        for y in map(array, targets):
            self.examiner.order.add(labels_of(y.reshape(len(y), -1)).tolist())

    def _look_inside(
        self, layers: dict[str, Any], looks: dict[str, LayerLook], x: Any, y: Any, shares: Any = None
    ) -> Prediction | None:
        assert self._probe
        with unnoticed():
            output, outputs, gradients = self._probe.measure(x, y, shares)
        everything, source = dict(layers_of(self.model)), None
        for name in self._probe.order:
            if any(len(each.shape) > 1 for each in everything[name].weights):
                source = looks.get(name)
            if source and not source.activation:
                self._read_outputs(source, everything[name], outputs[name])
        for name, layer in layers.items():
            own = [array(gradients[id(each)]) for each in matrices(layer)]
            looks[name].grad_norm, looks[name].gradients = hypot(*map(norm, own)), summary(sample(own[0]))
        last: Any = everything[self._probe.order[-1]] if self._probe.order else None
        seen = prediction(self.model, output, y, activation_of(last), self.where)
        if seen and len(self._probe.order) > 1 and not last.weights:
            seen.earlier = activation_of(everything[self._probe.order[-2]])
        if seen and (clue := self._check_shapes(seen)):
            self.recorder.report(clue)
            seen = None
        if seen and self.examiner.is_checking:
            self.examiner.check_loss(seen)
        self.examiner.examine(
            self._look, x if isinstance(x, np.ndarray) and not self._scales_inputs() else None, seen
        )
        if seen and self.examiner.wants_plane:
            with unnoticed(), keras.StatelessScope():
                self.examiner.draw(self._look, seen, lambda grid: array(self.model(grid, training=False)))
        return seen

    def _scales_inputs(self) -> bool:
        kinds = keras.layers.Rescaling | keras.layers.Normalization | keras.layers.BatchNormalization
        return any(isinstance(layer, kinds) for _, layer in list(layers_of(self.model))[:1])

    def _read_outputs(self, look: LayerLook, layer: Any, tensor: Any) -> None:
        outputs = array(tensor).astype(np.float32)
        look.activation, look.outputs = activation_of(layer), summary(sample(outputs))
        if look.activation in STUCK and outputs.ndim > 1 and outputs.shape[-1] == look.units:
            flags = is_stuck(look.activation, outputs, tuple(range(outputs.ndim - 1)))
            self.examiner.stuck_units.mark(look, flags, len(outputs))

    def _check_shapes(self, seen: Prediction) -> Clue | None:
        y, (rows, columns) = seen.target, seen.output.shape
        if y.ndim == 2:
            return check_shapes(seen.loss, seen.output.shape, y.shape, self.where)
        if len(y) != rows or (y.min() >= 0 and y.max() < columns):
            return None
        message = f"The labels run from {y.min()} to {y.max()}, but the model has {columns} outputs."
        return Clue(
            "output_mismatch", message, "Give each class an output, and count the classes from 0.", self.where
        )

    def _check_order(self, y: Array, trained: int, is_shuffled: bool) -> None:
        y = y.astype(float)
        labels = labels_of(y)
        if not ((y == np.round(y)).all() and 1 < len(np.unique(labels)) <= 100):
            return
        is_sorted = np.count_nonzero(np.diff(labels)) < len(np.unique(labels)) < len(labels) / 10
        if is_sorted and trained < len(labels):
            message = "The rows are sorted by class, and validation_split takes the last ones without shuffling."
            self.examiner.split_clue = Clue("unshuffled", message, "Shuffle the rows before fit().", self.where)
        for start in (
            () if is_shuffled else range(0, trained, self.batch_size)[:: 1 + trained // self.batch_size // 200]
        ):
            self.examiner.order.add(labels[start : min(start + self.batch_size, trained)].tolist())

    def _check_start(self, layers: dict[str, Any], looks: dict[str, LayerLook], seen: Prediction | None) -> None:
        report, everything = self.recorder.report, [layer for _, layer in layers_of(self.model)]
        inputs = {name: prod(matrices(layer)[0].shape[:-1]) for name, layer in layers.items()}
        report(check_start([(looks[name], self._before[name], inputs[name]) for name in layers]))
        dropout = max((layer.rate for layer in everything if isinstance(layer, keras.layers.Dropout)), default=0)
        penalties = [getattr(layer, "kernel_regularizer", None) for layer in everything]
        decay = max((float(getattr(each, name, 0)) for each in penalties for name in ("l1", "l2")), default=0)
        report(check_penalties(dropout, decay, self.where))
        if frozen := [layer.name for layer in everything if layer.weights and not layer.trainable]:
            message = f"These layers are frozen: {', '.join(frozen[:3])}{' and more' * (len(frozen) > 3)}."
            advice = "Set trainable=True on the layers that must learn, and compile again."
            report(Clue("not_updating", message, advice, frozen[0], not layers))
        if not self._rates[0]:
            report(Clue("not_updating", "The learning rate is 0.", "Raise it.", self.where, False))
        is_plain = all(
            isinstance(layer, keras.layers.Dense | keras.layers.Flatten | keras.layers.Dropout)
            for layer in everything
        )
        if looks and is_plain and not any(map(activation_of, everything[:-1])):
            message = "The model is linear: it has no activation function between its input and its output."
            report(Clue("underfitting", message, "Add a hidden layer with a ReLU.", next(iter(looks)), False))
        if seen and self._rows and self.state_bytes() <= 3 * LARGEST_COPY_BYTES:
            self._copy = ModelCopy(self.model, self._rows, self.batch_size)
        else:
            self.recorder.note(
                NO_COPY if self._rows else "No cure can be tried: for that, fit() must be given arrays."
            )
