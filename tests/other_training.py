"""A training that is an `Observed` and not a `Run`: a small network with its own loop, as a user would write it."""

from copy import deepcopy
from itertools import pairwise

import numpy as np

from nablab_engine.training.curves import Curve
from nablab_engine.training.evaluation import Score
from nablab_engine.training.measurements import LayerInfo, LayerReading, LayerSignals, Measurements
from nablab_engine.training.state import Divergence

NAMES, SIZES = ["encoder", "middle", "head"], [3, 8, 6, 1]
DEAD = 3  # this many of the first layer's units start with a bias that turns them off


class OtherTraining:
    abilities = ()

    def __init__(self, rate=0.05, sizes=SIZES, gain=1, dead=DEAD, noise=0, rows=64):
        rng = np.random.default_rng(0)
        self.x, self.held_out = rng.normal(size=(2, rows, sizes[0]))
        self.y = np.sin(self.x[:, :1]) + noise * rng.normal(size=(rows, 1))
        self.weights = [gain * rng.normal(size=shape) / np.sqrt(shape[0]) for shape in pairwise(sizes)]
        self.biases = [np.full(units, 0.1) for units in sizes[1:]]
        self.biases[0][:dead] = -100
        names = [NAMES[0], *[NAMES[1]] * (len(sizes) - 3), NAMES[2]]
        kinds = [*[("ReLU", "dead")] * (len(sizes) - 2), ("Linear", None)]
        self.layers = [
            LayerInfo(name, w.shape[1], w.size + w.shape[1], *kind)
            for name, w, kind in zip(names, self.weights, kinds, strict=True)
        ]
        self.rate, self.step, self.history = rate, 0, {}
        self.status, self.divergence = "running", None
        self._record()

    @property
    def furthest(self):
        return self.step

    @property
    def moment(self):
        return self.step, 0

    def measure(self):
        values, dead = self._forward(), [*(int(flags.sum()) for flags in self._dead()), 0]
        readings = [
            LayerReading(w.shape[1], np.linalg.norm(g), self.rate * np.linalg.norm(g) / np.linalg.norm(w), count, 0)
            for w, g, count in zip(self.weights, self.gradients(), dead, strict=True)
        ]
        train = Score(np.mean((values[-1] - self.y) ** 2), None)
        validation = Score(np.mean((self._forward(self.held_out)[-1] - np.sin(self.held_out[:, :1])) ** 2), None)
        return Measurements(self.step, train, validation, None, self.rate, readings)

    def signals(self):
        return [LayerSignals(x.T, a.T, a.T) for x, a in pairwise(self._forward()[:-1])]

    def gradients(self):
        values = self._forward()
        grad, found = 2 * (values[-1] - self.y) / len(self.y), []
        for w, x in zip(self.weights[::-1], values[-2::-1], strict=True):
            found.insert(0, x.T @ grad)
            grad = (grad @ w.T) * (x > 0)
        return found

    @np.errstate(all="ignore")
    def train(self, steps):
        for _ in range(steps):
            self.weights = [w - self.rate * g for w, g in zip(self.weights, self.gradients(), strict=True)]
            if not np.isfinite(self.measure().train.loss):
                self.status, self.divergence = "diverged", Divergence(self.step + 1, len(self.layers), "loss")
                return
            self.step += 1
            self._record()

    def _forward(self, x=None):
        values = [self.x if x is None else x]
        for w, b in zip(self.weights, self.biases, strict=True):
            z = values[-1] @ w + b
            values.append(z if w is self.weights[-1] else np.maximum(z, 0))
        return values

    def _dead(self):
        return [~(a > 0).any(axis=0) for a in self._forward()[1:-1]]

    def _record(self):
        now = self.measure()
        row = {
            "train_loss": now.train.loss,
            "validation_loss": now.validation.loss,
            "grad_norm": [layer.grad_norm for layer in now.layers],
            "update_ratio": [layer.update_ratio for layer in now.layers],
            "rate": self.rate,
            "stuck": [layer.dead for layer in now.layers[:-1]],
            "stuck_units": np.packbits(np.concatenate(self._dead())),
        }
        for name, value in row.items():
            if self.step:
                self.history[name].append(self.step, value)
            else:
                self.history[name] = Curve(np.array([0]), np.array([value]))


class SteerableTraining(OtherTraining):
    abilities = ("steer",)

    def seek(self, step, seconds):
        self.train(step - self.step)


class RewindableTraining(SteerableTraining):
    """It goes back by starting again, and it tries steps on a copy of itself."""

    abilities = ("steer", "seek", "try_steps")
    step_multiplications = 10**7

    def seek(self, step, seconds):
        if step < self.step:
            self.__init__(self.rate)
        super().seek(step, seconds)

    def loss_after(self, settings, steps):
        copy = deepcopy(self)
        copy.rate = settings["train.lr"]
        copy.train(steps)
        return np.inf if copy.divergence else copy.measure().train.loss
