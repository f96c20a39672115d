"""A source made ready to train on: split, encoded and scaled."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.encoding import Encoder
from nablab_engine.data.source import TEST, TRAIN, VALIDATION, Source
from nablab_engine.data.splitting import assign_splits
from nablab_engine.errors import InputError
from nablab_engine.randomness import Stream

if TYPE_CHECKING:
    from nablab_engine.recipe import Data

OUTLIER_OFFSET = 10


@dataclass(frozen=True)
class Split:
    """Some examples, one to a row."""

    x: Floats  # flat inputs, as the network takes them
    y: Floats  # a class's position, or a value in the target's own units
    rows: Integers  # where each stands in the source

    def __len__(self) -> int:
        return len(self.rows)


class Dataset:
    """The three splits of a source, and the encoder that made their inputs."""

    def __init__(self, source: Source, data: "Data", seed: int, dtype: DTypeLike = np.float32) -> None:
        self.source = source
        self.task = source.task
        self.classes = source.classes
        splits = assign_splits(source, data.split, seed)
        train, validation, test = (np.flatnonzero(splits == split) for split in (TRAIN, VALIDATION, TEST))
        if not len(train):
            raise InputError("no rows are left to train on")

        self.encoder = Encoder.fit(source, train, data)
        targets = spoil_targets(source, train, data, seed)

        def split(rows: Integers) -> Split:
            return Split(self.encoder.encode(source.inputs[rows]).astype(dtype), targets[rows], rows)

        self.train, self.test = split(train), split(test)
        # A set as small as xor4 has nothing to hold out.
        self.validation = split(validation) if len(validation) else self.train

        # A table's target may be in the thousands, so the network learns it at unit scale.
        scaled = data.standardize and not source.classes and not source.generated
        self.target_centre = float(self.train.y.mean()) if scaled else 0.0
        self.target_spread = (float(self.train.y.std()) or 1.0) if scaled else 1.0

    @property
    def outputs(self) -> int:
        """How many output units the task needs."""
        return len(self.classes) if self.task == "multiclass" else 1

    def augment(self, x: Floats, step: int) -> Floats:
        """A training batch as this step sees it."""
        return x


def spoil_targets(source: Source, train: Integers, data: "Data", seed: int) -> Floats:
    """The targets, with the label noise or outliers that the settings ask for in the training rows."""
    targets = source.targets.astype(np.float64)
    luck, pick = Stream(seed, "spoil").at().random((len(targets), 2)).T
    if classes := len(source.classes):
        wrong = train[luck[train] < data.label_noise]
        targets[wrong] = (targets[wrong] + 1 + np.floor(pick[wrong] * (classes - 1))) % classes
    else:
        targets[train[luck[train] < data.outliers]] += OUTLIER_OFFSET
    return targets
