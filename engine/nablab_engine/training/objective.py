"""What a run makes small: the head, the loss and the class weights, fitted to its data."""

import numpy as np

from nablab_engine.arrays import CHUNK_VALUES, Floats, chunks
from nablab_engine.data.dataset import Dataset
from nablab_engine.errors import InputError, PartError
from nablab_engine.nn.heads import head_for
from nablab_engine.nn.losses import loss_for
from nablab_engine.recipe import Settings


class Objective:
    def __init__(self, settings: Settings, dataset: Dataset) -> None:
        self._dataset = dataset
        self._dtype = dataset.train.x.dtype
        self.head = head_for(settings.model.output, dataset.task)

        usual = "half_mse" if settings.model.output == "tanh" else "cross_entropy" if dataset.classes else "mse"
        self.loss_name = usual if settings.train.loss == "auto" else settings.train.loss
        if self.loss_name == "cross_entropy" and usual != "cross_entropy":
            instead = f"this output is {self.head.label}" if dataset.classes else "this task has no classes"
            raise InputError(f"train.loss: cross_entropy needs probabilities; {instead}")
        self.loss = loss_for(self.loss_name, self.head, dataset.outputs)
        self.class_weights = class_weights(settings, dataset)

    def targets(self, y: Floats) -> Floats:
        """What the head should give for these labels or values, a column for each."""
        scaled = (y - self._dataset.target_centre) / self._dataset.target_spread
        return self.head.targets(scaled.astype(self._dtype), self._dataset.outputs)

    def importance(self, y: Floats) -> Floats:
        """How much each example counts."""
        return np.ones(len(y)) if self.class_weights is None else self.class_weights[y.astype(int)]

    def losses(self, z: Floats, y: Floats) -> Floats:
        """Each example's weighted loss, in the target's own units."""
        if z.size > CHUNK_VALUES:
            return np.concatenate([self.losses(z[:, chunk], y[chunk]) for chunk in chunks(len(y), len(z))])
        units: float = self._dataset.target_spread**self.loss.power
        return self.loss.value(z, self.targets(y)) * (units * self.importance(y))

    def predictions(self, z: Floats) -> Floats:
        """Return a row for each example: the value, the chance of class 1, or the chance of each class."""
        if z.size > CHUNK_VALUES:
            return np.concatenate([self.predictions(z[:, chunk]) for chunk in chunks(z.shape[1], len(z))])
        p = self.head.forward(z, np.empty_like(z))
        if self._dataset.classes:
            p = self.head.probabilities(p)
        if (centre := self._dataset.target_centre) or self._dataset.target_spread != 1:
            # float32 would round away a small spread round a large centre.
            p = p.astype(np.float64) * self._dataset.target_spread + centre
        return p.T if len(p) > 1 else p[0]

    def accuracy(self, z: Floats, y: Floats) -> float | None:
        """The share of examples whose likeliest class is right. Regression has none."""
        if not self._dataset.classes:
            return None
        right = 0
        for chunk in chunks(len(y), len(z)):
            logits = self.head.logits(z[:, chunk])
            chosen = logits.argmax(axis=0) if len(z) > 1 else logits[0] > 0
            right += int(np.count_nonzero(chosen == y[chunk]))
        return right / len(y)

    def chance(self) -> float:
        """Compute the training loss of the best guess that ignores the inputs."""
        y, outputs = self._dataset.train.y, self._dataset.outputs
        y, counts = np.unique(y, return_counts=True)  # equal labels have equal losses, so each is computed once
        try:
            guess = self.loss.best_guess(self.targets(y), counts * self.importance(y))
            losses = self.losses(np.broadcast_to(self.head.inverse(guess), (outputs, len(y))), y)
        except PartError:  # a user's own loss may refuse a guess that training would never make
            return np.nan
        return float(np.average(losses, weights=counts))


def class_weights(settings: Settings, dataset: Dataset) -> Floats | None:
    train, classes = settings.train, len(dataset.classes)
    if train.class_weights and len(train.class_weights) != classes:
        raise InputError(
            f"train.class_weights: the data has {classes} classes; got {len(train.class_weights)} weights"
        )
    if not classes or not (train.class_weights or train.balance_classes):
        return None
    weights = np.array(train.class_weights or [1.0] * classes)
    counts = np.bincount(dataset.train.y.astype(int), minlength=classes)
    if not weights @ counts:
        raise InputError("train.class_weights: at least one should be above 0, of the classes with training rows")
    if train.balance_classes:
        weights *= len(dataset.train) / (classes * np.maximum(counts, 1))
    return weights
