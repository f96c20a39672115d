"""Turning a source's images into a network's inputs, with statistics of the training images only."""

from dataclasses import dataclass, fields, replace
from math import prod
from typing import ClassVar, Self

import numpy as np

from nablab_engine import limits
from nablab_engine.arrays import Floats, Integers, chunks
from nablab_engine.data.images.preparation import Images, Preparation
from nablab_engine.data.settings import DataSettings
from nablab_engine.data.source import Source
from nablab_engine.errors import InputError

PREPARATION = [field.name for field in fields(Preparation)]
AUGMENTATION = ["augment_shift", "augment_flip", "augment_noise", "validation_shift"]
IMAGE_SETTINGS = PREPARATION + AUGMENTATION


@dataclass(frozen=True)
class ImageEncoder:
    """This prepares and flattens each image, and then scales each pixel as (pixel − centre) / spread."""

    on_plane: ClassVar = False

    preparation: Preparation
    source_shape: tuple[int, ...]  # channels, height, width
    pixel_range: tuple[float, float]  # what stands for black and white in the user's own images
    shape: tuple[int, ...]  # once prepared
    centre: Floats
    spread: Floats

    @classmethod
    def fit(cls, source: Source, training_rows: Integers, data: DataSettings) -> Self:
        preparation = Preparation(**{name: getattr(data, name) for name in PREPARATION})
        shape = prepared_shape(source, preparation)
        centre, spread = np.zeros(prod(shape), np.float32), np.ones(prod(shape), np.float32)
        encoder = cls(preparation, source.inputs.shape[1:], source.pixel_range, shape, centre, spread)
        return encoder._scaled(source.inputs, training_rows, data.scaling) if data.standardize else encoder

    @property
    def names(self) -> list[str]:
        colours = [""] if self.shape[0] == 1 else [" red", " green", " blue"]
        return [f"({row}, {column}){colours[channel]}" for channel, row, column in np.ndindex(self.shape)]

    def encode(self, images: Images) -> Floats:
        """Make one flat row of inputs from each image."""
        return self.encode_framed(self.preparation.frame(images))

    def encode_framed(self, images: Images) -> Floats:
        x = self.preparation.finish(images).reshape(len(images), len(self.centre)) - self.centre
        return np.divide(x, self.spread, x)

    def _scaled(self, images: Images, rows: Integers, scaling: str) -> Self:
        """Measure each pixel's centre and spread, a chunk at a time. A pixel that never varies is only centred."""
        total, squares = np.zeros((2, len(self.centre)))
        low, high = np.full((2, len(self.centre)), [[np.inf], [-np.inf]])
        for chunk in chunks(len(rows), max(images[0].size, len(self.centre))):
            x = self.encode(images[rows[chunk]]).astype(np.float64)
            total, squares = total + x.sum(axis=0), squares + np.square(x).sum(axis=0)
            low, high = np.minimum(low, x.min(axis=0)), np.maximum(high, x.max(axis=0))
        mean = total / len(rows)
        deviation = np.sqrt(np.maximum(squares / len(rows) - mean**2, 0))
        centre, spread = (low, high - low) if scaling == "minmax" else (mean, deviation)
        spread = np.where((high > low) & (spread > 0), spread, 1)
        return replace(self, centre=centre.astype(np.float32), spread=spread.astype(np.float32))


def prepared_shape(source: Source, preparation: Preparation) -> tuple[int, ...]:
    """Find the channels, height and width after preparation. Refuse settings that do not fit these images."""
    count, _, height, width = source.inputs.shape
    top, bottom, left, right = preparation.crop or (0, height, 0, width)
    if not (top < bottom <= height and left < right <= width):
        raise InputError(
            f"data.crop: these images need top < bottom ≤ {height} and left < right ≤ {width}; "
            f"got {[top, bottom, left, right]}"
        )
    shape = preparation.frame(source.inputs[:1]).shape[1:]
    size = count * prod(shape) * np.float32().itemsize
    if prod(shape) > source.inputs[0].size and size > limits.IMAGE_BYTES:
        raise InputError(
            f"data.{'resize' if preparation.resize else 'pad'}: {count:,} images of {shape[1]}×{shape[2]} "
            f"would take {size / 1e6:,.0f} MB; the limit is {limits.IMAGE_BYTES / 1e6:,.0f} MB"
        )
    return shape


def refuse_image_settings(data: DataSettings) -> None:
    """Refuse these settings for data that is not images, since they would silently do nothing."""
    for name in IMAGE_SETTINGS:
        if getattr(data, name) != type(data).model_fields[name].default:
            raise InputError(f"data.{name}: applies only to images, such as digits or fashion")
