"""Random changes to training images, so that a network cannot learn them by heart."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nablab_engine.arrays import Floats, Integers
from nablab_engine.data.images.preparation import Images, padded
from nablab_engine.data.settings import DataSettings


def augmented(images: Images, data: DataSettings, random: np.random.Generator) -> Images:
    """Shift and mirror each image at random, as far as the settings allow."""
    if most := data.augment_shift:
        down, right = random.integers(-most, most + 1, (2, len(images)))
        images = shifted(images, down, right)
    if data.augment_flip:
        images = np.where(random.random((len(images), 1, 1, 1)) < 0.5, images[..., ::-1], images)
    return images


def shifted(images: Images, down: Integers | int, right: Integers | int) -> Images:
    """Move the images by whole pixels, all by one distance or each by its own. Black fills the gap."""
    margin = int(max(np.abs(down).max(), np.abs(right).max()))
    windows = sliding_window_view(padded(images, margin), images.shape[2:], axis=(2, 3))
    return windows[np.arange(len(images)), :, margin - down, margin - right]


def noisy(x: Floats, spread: float, random: np.random.Generator) -> Floats:
    return x + spread * random.standard_normal(x.shape, np.float32) if spread else x
