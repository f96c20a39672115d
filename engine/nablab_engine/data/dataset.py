"""A source made ready to train on: split, encoded and scaled."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nablab_engine.arrays import Floats, Integers, chunks
from nablab_engine.data.encoded import Encode, encoded
from nablab_engine.data.encoding import Encoder
from nablab_engine.data.images.augmentation import augmented, noisy, shifted
from nablab_engine.data.images.encoding import AUGMENTATION, ImageEncoder, refuse_image_settings
from nablab_engine.data.sequences.encoding import SequenceEncoder
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import PADDING, TEST, TRAIN, VALIDATION, Source
from nablab_engine.data.splitting import assign_splits, lacking_classes
from nablab_engine.data.tables.new_cells import Schema
from nablab_engine.data.tables.schema import schema_of
from nablab_engine.errors import InputError
from nablab_engine.randomness import Stream

OUTLIER_OFFSET = 10
# A change to one of these leaves the encoded inputs as they are.
AFTER_ENCODING = {*AUGMENTATION, "label_noise", "outliers"}


@dataclass(frozen=True)
class Split:
    """Some examples, one to a row."""

    x: Floats  # flat inputs, as the network takes them; for many images an `Encoded`, so only take rows of it
    targets: Floats  # a class's position, or a value in the target's own units; a sequence may have a row of them
    rows: Integers  # where each stands in the source

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def y(self) -> Floats:
        """The targets end to end and without padding, so there is one for each prediction."""
        return self.targets if self.targets.ndim == 1 else self.targets[self.targets != PADDING]

    def take(self, positions: Integers) -> "Split":
        """Copy some rows. Images are encoded a chunk at a time."""
        x = np.empty((len(positions), self.x[:1].shape[1]), self.x.dtype)
        for chunk in chunks(*x.shape):
            x[chunk] = self.x[positions[chunk]]
        return Split(x, self.targets[positions], self.rows[positions])


class Inputs:
    """A source's rows, split and encoded."""

    def __init__(self, source: Source, data: DataSettings, seed: int, dtype: DTypeLike) -> None:
        self.source, self.dtype = source, dtype
        splits = assign_splits(source, data.split, seed, data.rules)
        self.split_notes = lacking_classes(source, splits)
        self.rows = [np.flatnonzero(splits == split) for split in (TRAIN, VALIDATION, TEST)]
        if not len(self.rows[TRAIN]):
            raise InputError("no rows are left to train on")
        kind = ImageEncoder if source.is_images else SequenceEncoder if source.is_sequences else Encoder
        self.encoder = kind.fit(source, self.rows[TRAIN], data)
        self.x = [self.encoded(rows, self.encoder.encode) for rows in self.rows]

    def encoded(self, rows: Integers, encode: Encode) -> Floats:
        return encoded(self.source, rows, encode, prod(self.encoder.shape), self.dtype)


# Each keeps its source alive, so no other source can come to have the same id.
SHARED_INPUTS: WeakValueDictionary[tuple[object, ...], Inputs] = WeakValueDictionary()


def shared_inputs(source: Source, data: DataSettings, seed: int, dtype: DTypeLike) -> Inputs:
    key = (id(source), data.model_dump_json(exclude=AFTER_ENCODING), seed, np.dtype(dtype))
    return SHARED_INPUTS.get(key) or SHARED_INPUTS.setdefault(key, Inputs(source, data, seed, dtype))


class Dataset:
    """The three splits of a source, and the encoder that made their inputs."""

    def __init__(self, source: Source, data: DataSettings, seed: int, dtype: DTypeLike = np.float32) -> None:
        if not source.is_images:
            refuse_image_settings(data)
        self.source = source
        self.task = source.task
        self.classes = source.classes
        self._data, self._random = data, Stream(seed, "augment")
        self.is_augmented = bool(data.augment_shift or data.augment_flip or data.augment_noise)
        self._inputs = inputs = shared_inputs(source, data, seed, dtype)  # held, so that they stay shared
        self.encoder, self.split_notes = inputs.encoder, inputs.split_notes

        targets = corrupt_targets(source, inputs.rows[TRAIN], data, seed)
        self.train, validation, self.test = (
            Split(x, targets[rows], rows) for x, rows in zip(inputs.x, inputs.rows, strict=True)
        )
        # A set as small as xor4 has nothing to hold out.
        self.validation = validation if len(validation) else self.train
        if data.validation_shift:
            encode = self.image_encoder.encode_framed
            x = inputs.encoded(self.validation.rows, lambda images: encode(self.as_in_validation(images)))
            self.validation = replace(self.validation, x=x)

        # A table's target may be in the thousands, so the network learns it at unit scale.
        scaled = data.standardize and not source.classes and not source.generated
        self.target_centre = float(self.train.y.mean()) if scaled else 0.0
        self.target_spread = (float(self.train.y.std()) or 1.0) if scaled else 1.0

    @property
    def outputs(self) -> int:
        """How many output units the task needs."""
        return len(self.classes) if self.task == "multiclass" else 1

    @property
    def has_validation(self) -> bool:
        """If no rows are held out, the training rows stand in for the validation rows."""
        return self.validation is not self.train

    @property
    def notes(self) -> list[str]:
        """What the user should know about the source, and about how it was split."""
        return self.source.notes + self.split_notes

    @cached_property
    def schema(self) -> Schema:
        """How new rows are read."""
        return schema_of(self.source)

    def batch(self, positions: Integers, step: int) -> Floats:
        """Return some training inputs, augmented for this step as the settings ask."""
        if not self.is_augmented:
            return self.train.x.take(positions, 0)
        data = self._data
        if data.augment_shift or data.augment_flip:
            # Start again from the pixels: neither a filter nor per-pixel scaling survives being mirrored.
            images = self.image_encoder.preparation.frame(self.source.inputs[self.train.rows[positions]])
            random = self._random.at(step)
            x = self.image_encoder.encode_framed(augmented(images, data, random))
        else:
            # Taking rows has yield points, at which another run on this data may move the generator.
            x, random = self.train.x.take(positions, 0), self._random.at(step)
        return noisy(x, data.augment_noise, random)

    @property
    def image_encoder(self) -> ImageEncoder:
        if not isinstance(self.encoder, ImageEncoder):
            raise InputError("this data set is not made of images")
        return self.encoder

    @property
    def sequence_encoder(self) -> SequenceEncoder:
        if not isinstance(self.encoder, SequenceEncoder):
            raise InputError("this data set is not made of sequences")
        return self.encoder

    def as_in_validation(self, images: NDArray[Any]) -> Floats:
        """Frame and shift a source's images in the same way as the validation images."""
        return shifted(self.image_encoder.preparation.frame(images), 0, self._data.validation_shift)


def corrupt_targets(source: Source, train: Integers, data: DataSettings, seed: int) -> Floats:
    """Add the label noise or outliers that the settings ask for to the training targets."""
    targets = source.targets.astype(np.float64)
    if not (data.label_noise or data.outliers):
        return targets
    chance, pick = np.moveaxis(Stream(seed, "spoil").at().random((*targets.shape, 2)), -1, 0)
    is_trained = np.zeros(targets.shape, bool)
    is_trained[train] = True
    if classes := len(source.classes):
        wrong = is_trained & (chance < data.label_noise) & (targets != PADDING)
        targets[wrong] = (targets[wrong] + 1 + np.floor(pick[wrong] * (classes - 1))) % classes
    else:
        targets[is_trained & (chance < data.outliers)] += OUTLIER_OFFSET
    return targets
