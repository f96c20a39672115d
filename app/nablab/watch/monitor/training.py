"""A watched script as an `Observed`, made from its recorder's news."""

import base64
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from math import isfinite, nan
from typing import Any

import numpy as np

from nablab.watch.messages import Look, News
from nablab.watch.monitor.diagnosis import findings_of
from nablab.workspace.watched import LiveControls, LoggedValue, ModuleRow, PlaneValues, ScriptState
from nablab_engine import InputError
from nablab_engine.arrays import Floats
from nablab_engine.doctor import Finding
from nablab_engine.training.curves import Curve
from nablab_engine.training.evaluation import Score
from nablab_engine.training.history import History
from nablab_engine.training.measurements import BestReading, LayerInfo, LayerReading, LayerSignals, Measurements
from nablab_engine.training.state import Status

SMOOTHED_STEPS = 200  # the training loss is the mean over the last eighth of the steps, and at most this many
ROW_SPACING, CHANCE_LOOKS = 48, 8
PATIENCE_STEPS = 2000  # while a script runs, a slow start is not called a failure before this
MOST_UNITS = 400_000  # past this, each unit's life is not kept
LABELS = {"relu": "ReLU", "tanh": "Tanh", "sigmoid": "Sigmoid"}
BY_LAYER = ("grad_norm", "update_ratio", "stuck")


def unpacked(text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), np.float32)


def add_row(curves: History, name: str, step: int, value: Any) -> None:
    if name in curves:
        curves[name].append(step, value)
    else:
        curves[name] = Curve(np.array([step]), np.array([value]))


class WatchedTraining:
    abilities = ("script",)
    divergence = None  # the recorder's own finding says more than this could

    def __init__(self, name: str) -> None:
        self.name, self.changes, self.updates = name, 0, 0
        self.has_ended = self.is_trying = False
        self._order: Callable[[str, Any], None] | None = None
        self._start(News(0))

    def _start(self, news: News) -> None:
        self.news, self.look = news, Look(0, [])
        self.history, self.logged = History(), History()
        self.recent_losses: deque[float] = deque(maxlen=SMOOTHED_STEPS)
        # Each holds a step, its loss, and that loss as a share of chance.
        self.shares: deque[tuple[int, float, float]] = deque(maxlen=CHANCE_LOOKS)
        self.changes += 1

    def connect(self, order: Callable[[str, Any], None]) -> None:
        self._order, self.has_ended = order, False
        self._start(News(0))

    def end(self) -> None:
        self.changes += not self.has_ended
        self.has_ended, self.is_trying = True, False

    def take(self, news: News) -> None:
        if news.model != self.news.model:
            self._start(news)
        elif news.step < self.news.step:
            self._go_back(news.step)
        self.changes += (news.since, news.trials, news.clues) != (
            self.news.since,
            self.news.trials,
            self.news.clues,
        )
        self.is_trying &= (news.trials, news.notes) == (self.news.trials, self.news.notes)
        self.news, self.updates = replace(news, losses=[], values=[], look=None), self.updates + 1
        if news.losses:
            steps, losses = map(np.array, zip(*news.losses, strict=True))
            if "batch_loss" in self.history:
                self.history["batch_loss"].extend(steps, losses)
            else:
                self.history["batch_loss"] = Curve(steps, losses)
            self._take_losses(news.losses)
        for name, step, value in news.values:
            add_row(self.history if name == "validation_loss" else self.logged, name, step, value)
        if news.look:
            self._take_look(news.look, news.losses[-1][1] if news.losses else nan)

    def _take_losses(self, losses: list[tuple[int, float]]) -> None:
        """The training loss gets its rows by the steps alone. They are further apart in an older training."""
        for step, loss in losses:
            self.recent_losses.append(loss)
            last = int(self.history["train_loss"].steps[-1]) + 1 if "train_loss" in self.history else -1
            if step - last > min((step - self.changed_at) // ROW_SPACING, SMOOTHED_STEPS):
                add_row(self.history, "train_loss", step - 1, self._smoothed(step))

    def _smoothed(self, step: int) -> float:
        losses = list(self.recent_losses)[-1 - max(step - self.changed_at, 0) // 8 :]
        if not losses or not isfinite(losses[-1]):
            return losses[-1] if losses else nan
        return sum(finite := [loss for loss in losses if isfinite(loss)]) / len(finite)

    def _go_back(self, step: int) -> None:
        self.history, self.logged = (
            History({name: kept for name, kept in curves.until(step).items() if len(kept)})
            for curves in (self.history, self.logged)
        )
        self.recent_losses.clear()
        self.recent_losses.extend(self.history["train_loss"].values[-1:] if "train_loss" in self.history else [])
        # The last look was at weights that are gone, so each layer gets the readings that it had then.
        unknown = [nan] * len(self.look.layers)
        norms, ratios = (self.history[key].values[-1] if key in self.history else unknown for key in BY_LAYER[:2])
        layers = [
            replace(layer, grad_norm=norm, update_ratio=ratio, stuck_units=[], weights="", gradients="", outputs="")
            for layer, norm, ratio in zip(self.look.layers, norms, ratios, strict=False)
        ]
        self.look = replace(self.look, step=step, layers=layers, plane=None)

    def _take_look(self, look: Look, loss: float) -> None:
        """A step's gradient belongs to the weights from before that step, as in a run."""
        before, old_names = self.layers, [layer.name for layer in self.look.layers]
        self.look = replace(look, plane=look.plane or self.look.plane)
        if self.layers != before:
            self._rearrange(old_names)
        if isfinite(loss * look.loss_of_chance):
            self.shares.append((look.step, loss, look.loss_of_chance))
        hidden = look.layers[:-1]
        row: dict[str, Any] = {"rate": look.rate} if isfinite(look.rate) else {}
        if "grad_norm" in self.history or any(layer.grad_norm >= 0 or layer.gradients for layer in look.layers):
            row["grad_norm"] = [layer.grad_norm for layer in look.layers]
        if look.layers:
            row["update_ratio"] = [layer.update_ratio for layer in look.layers]
        if hidden:
            row["stuck"] = [float(len(layer.stuck_units)) for layer in hidden]
        if 0 < sum(layer.units for layer in hidden) <= MOST_UNITS:
            flags = [np.bincount(layer.stuck_units, minlength=layer.units) > 0 for layer in hidden]
            row["stuck_units"] = np.packbits(np.concatenate(flags))
        for name, value in row.items():
            add_row(self.history, name, look.step - 1, value)

    def _rearrange(self, old_names: list[str]) -> None:
        """Other layers train now. Each keeps its past, and a new one had no gradient."""
        self.changes += 1
        self.history.pop("stuck_units", None)
        for name in self.history.keys() & BY_LAYER:
            curve = self.history.pop(name)
            columns = dict(zip(old_names, curve.values.T, strict=False))
            if layers := self.look.layers[: -1 if name == "stuck" else None]:
                values = [columns.get(layer.name, np.zeros(len(curve))) for layer in layers]
                self.history[name] = Curve(curve.steps, np.column_stack(values))

    @property
    def layers(self) -> list[LayerInfo]:
        return [
            LayerInfo(
                layer.name,
                layer.units,
                layer.parameters,
                LABELS.get(layer.activation, layer.activation),
                layer.stuck,
            )
            for layer in self.look.layers
        ]

    @property
    def step(self) -> int:
        return self.news.step

    furthest = step

    @property
    def moment(self) -> tuple[int, int]:
        return self.step, self.changes

    @property
    def status(self) -> Status:
        """A script may go on after one bad batch, so only a loss that is still not finite counts."""
        overflow = next((clue.step for clue in self.news.clues if clue.kind == "diverged"), None)
        is_finite = not self.recent_losses or isfinite(self.recent_losses[-1])
        return "running" if is_finite and (overflow is None or self.step > overflow + 1) else "diverged"

    @property
    def changed_at(self) -> int:
        return self.news.since

    @property
    def planned_steps(self) -> int:
        return self.step - self.changed_at if self.has_ended else PATIENCE_STEPS

    @property
    def loss(self) -> float:
        return self._smoothed(self.step)

    @property
    def chance(self) -> float:
        """The loss of a guess, in the units of the script's own loss. It is NaN if a loss cannot be judged."""
        curve = self.history.get("train_loss")
        if self.news.has_rivals or not curve or (curve.values < 0).any():
            return nan
        recent = [each[1:] for each in self.shares if 2 * each[0] >= self.shares[-1][0] >= each[0]]
        loss, share = np.sum(recent, axis=0) if recent else (curve.values[0], 1)
        return float(loss / share) if loss > 0 < share else nan

    @property
    def findings(self) -> list[Finding]:
        return findings_of(self)

    def measure(self) -> Measurements:
        readings = []
        for layer in self.look.layers:
            dead, saturated = (len(layer.stuck_units) * (layer.stuck == way) for way in ("dead", "saturated"))
            readings.append(LayerReading(layer.units, layer.grad_norm, layer.update_ratio, dead, saturated))
        held_out, best = nan, None
        if curve := self.history.get("validation_loss"):
            at = int(np.nan_to_num(curve.values, nan=np.inf).argmin())
            held_out, best = float(curve.values[-1]), BestReading(int(curve.steps[at]), float(curve.values[at]))
        return Measurements(
            self.step, Score(self.loss, None), Score(held_out, None), best, self.look.rate, readings
        )

    def signals(self) -> list[LayerSignals]:
        """Each layer's values are one sample. Of the inputs only the spread is known, since no row is recorded."""
        inputs = np.array([[-1, 1]]) * self.look.input_spread
        samples = [unpacked(layer.outputs)[None] for layer in self.look.layers[:-1]]
        return [LayerSignals(inputs, values, values) for values in samples]

    def gradients(self) -> list[Floats]:
        return [unpacked(layer.gradients) for layer in self.look.layers]

    def weights(self) -> list[Floats]:
        return [unpacked(layer.weights) for layer in self.look.layers]

    def state(self) -> ScriptState:
        controls, is_live = self.news.controls, bool(self._order and self.news.model) and not self.has_ended
        return {
            "name": self.name,
            "has_ended": self.has_ended,
            "has_gradients": "grad_norm" in self.history or not self.look.layers,
            "has_activations": any(layer.outputs for layer in self.look.layers[:-1]),
            "notes": [*self.news.notes, *filter(None, [controls.refusal])],
            "controls": LiveControls(
                is_paused=controls.is_paused,
                own_rate=self.look.rate / self.look.rate_factor,
                rate_factor=controls.rate_factor,
                copies=controls.copies,
                can_try=controls.can_try,
                is_trying=self.is_trying,
            )
            if is_live and not controls.refusal
            else None,
        }

    def modules(self) -> list[ModuleRow]:
        return [
            ModuleRow(
                name=layer.name,
                parameters=layer.parameters,
                grad_norm=layer.grad_norm,
                update_ratio=layer.update_ratio,
                stuck=layer.stuck,
                stuck_units=len(layer.stuck_units),
                units=layer.units,
            )
            for layer in self.look.layers
        ]

    def values(self) -> list[LoggedValue]:
        return [
            LoggedValue(name=name, steps=curve.steps, values=curve.values) for name, curve in self.logged.items()
        ]

    def plane(self) -> PlaneValues | None:
        if not (plane := self.look.plane):
            return None
        values, points = unpacked(plane.values).reshape(-1, plane.side**2), unpacked(plane.points).reshape(-1, 3)
        return PlaneValues(
            step=plane.step,
            ranges=plane.ranges,
            side=plane.side,
            classes=plane.classes,
            values=values,
            points=points,
        )

    def order(self, order: str, value: float | None) -> None:
        controls = self.state()["controls"]
        if not (self._order and controls):
            raise InputError(self.news.controls.refusal or "the script is not training")
        if order == "go_back" and value not in controls["copies"]:
            raise InputError("that copy is no longer kept")
        self.is_trying |= order == "try" and controls["can_try"]
        self.updates += 1
        self._order(order, value)
