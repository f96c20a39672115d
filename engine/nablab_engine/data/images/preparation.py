"""What is done to each image on its way to a network.

This file needs only NumPy, so it runs in a browser, and an exported model can carry a copy of it.
Images are (count, channels, height, width).
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Images = NDArray[Any]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # how bright red, green and blue look (ITU-R BT.601)
SOBEL_X = np.outer([1, 2, 1], [-1, 0, 1])
LAPLACE = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])
KERNELS = {"sobel_x": SOBEL_X, "sobel_y": SOBEL_X.T, "laplace": LAPLACE}
OFFSETS = np.arange(-4, 5)  # the Gaussian filters have a σ of one pixel, and reach four
GAUSSIAN = np.exp(-0.5 * OFFSETS**2) / np.exp(-0.5 * OFFSETS**2).sum()
CACHED_VALUES = 30_000  # filtering is three times quicker on so few pixels, since they stay in the cache
ONE = 2**22  # Pillow resizes bytes with weights that are whole multiples of 1 / ONE
BAND = 128  # a large picture is resized in bands of about this many pixels, since most of the weights are 0


@dataclass(frozen=True)
class Preparation:
    """The fields are named as in a recipe. `finish(frame(images))` prepares pixels that run from 0 to 255."""

    grey: bool
    crop: tuple[int, int, int, int] | None
    resize: tuple[int, int] | None
    pad: int
    pixels: str
    filter: str
    kernel: ArrayLike

    def frame(self, images: Images) -> Images:
        """Apply the steps that decide the shape: crop, grey-scale, resize and pad."""
        if self.crop:
            top, bottom, left, right = self.crop
            images = images[:, :, top:bottom, left:right]
        images = images.astype(np.float32)
        if self.grey and images.shape[1] == len(LUMA):
            images = np.sum(images * LUMA[:, None, None], axis=1, keepdims=True)
        return padded(resized(images, *self.resize) if self.resize else images, self.pad)

    def finish(self, images: Images) -> Images:
        """Scale the pixels, and then filter them. In this order, a signed filter stays centred on 0."""
        if self.pixels != "raw":
            images = images / 255 if self.pixels == "unit" else images / 127.5 - 1
        return images if self.filter == "none" else filtered(images, self.filter, self.kernel)


def resized(images: Images, height: int, width: int) -> Images:
    down, across = (
        resampling(old, new, range(old), range(new)).astype(np.float32)
        for old, new in zip(images.shape[2:], (height, width), strict=True)
    )
    return down @ images @ across.T


def resampling(old: int, new: int, inputs: range, outputs: range) -> Images:
    """Build a part of the matrix of bilinear resizing along one axis. Shrinking averages the pixels that merge."""
    scale = old / new
    distance = np.abs((np.array(outputs)[:, None] + 0.5) * scale - (np.array(inputs) + 0.5))
    weights = np.maximum(1 - distance / max(scale, 1), 0)
    return weights / weights.sum(axis=1, keepdims=True)


def resized_bytes(image: Images, height: int, width: int) -> Images:
    """Resize as `resized` does, but round to bytes after each axis. The result is Pillow 13's, to the last bit."""
    is_height_first = image.shape[1] - height > max(2 * (image.shape[2] - width), 0)
    for axis, new in ((1, height), (2, width)) if is_height_first else ((2, width), (1, height)):
        if (old := image.shape[axis]) != new:
            lines = image.swapaxes(axis, 2)
            parts = [lines[..., span].astype(float, order="C") @ weights for span, weights in bands(old, new)]
            image = (np.concatenate(parts, axis=2) / ONE + 0.5).clip(max=255).astype(np.uint8).swapaxes(axis, 2)
    return image


@lru_cache(maxsize=32)
def bands(old: int, new: int) -> list[tuple[slice, Images]]:
    """For each few outputs, give the inputs that they read and the weights. Their sums are exact in a float."""
    scale, found = old / new, []
    count, reach = max(int(BAND / scale), 1), int(max(scale, 1)) + 1
    for first in range(0, new, count):
        outputs = range(first, min(first + count, new))
        inputs = range(max(int(first * scale) - reach, 0), min(int(outputs.stop * scale) + reach, old))
        weights = np.floor(resampling(old, new, inputs, outputs).T * ONE + 0.5)
        found.append((slice(inputs.start, inputs.stop), weights))
    return found


def padded(images: Images, margin: int) -> Images:
    """Add a black border. This is several times quicker than np.pad on a small batch."""
    if not margin:
        return images
    count, channels, height, width = images.shape
    result = np.zeros((count, channels, height + 2 * margin, width + 2 * margin), images.dtype)
    result[:, :, margin:-margin, margin:-margin] = images
    return result


def filtered(images: Images, name: str, kernel: ArrayLike) -> Images:
    """Filter each channel of each image on its own.

    The sums are made in the order and the precision of scipy.ndimage, so a flat region stays exactly flat.
    """
    if len(images) > 1 and images.size > CACHED_VALUES:
        return np.concatenate([filtered(half, name, kernel) for half in np.array_split(images, 2)])
    match name:
        case "gaussian":
            return blurred(blurred(images, -2), -1)
        case "gaussian_gradient":
            across = blurred(blurred(images, -2), -1, slope=True)
            return np.hypot(across, blurred(blurred(images, -2, slope=True), -1))
        case "sobel":
            return np.hypot(correlated(images, SOBEL_X), correlated(images, SOBEL_X.T))
    return correlated(images, KERNELS.get(name, kernel))


def correlated(images: Images, kernel: ArrayLike) -> Images:
    """Replace each pixel with a weighted sum of the 3×3 pixels around it."""
    height, width = images.shape[-2:]
    wide, total = reflected(reflected(images, -2, 1), -1, 1).astype(float), np.zeros(images.shape)
    for (row, column), weight in np.ndenumerate(np.asarray(kernel, float)):
        if weight:
            total += weight * wide[..., row : row + height, column : column + width]
    return total.astype(images.dtype)


def blurred(images: Images, axis: int, slope: bool = False) -> Images:
    """Apply the Gaussian, or its derivative, along one axis."""
    reach, size = OFFSETS[-1], images.shape[axis]
    wide = reflected(images, axis, reach).swapaxes(axis, 0).astype(float, order="C")
    weights, pair = (OFFSETS * GAUSSIAN, np.subtract) if slope else (GAUSSIAN, np.add)
    total = weights[reach] * wide[reach : reach + size]
    for before in range(reach):
        after = 2 * reach - before
        total += weights[before] * pair(wide[before : before + size], wide[after : after + size])
    return total.swapaxes(axis, 0).astype(images.dtype, order="C")


def reflected(images: Images, axis: int, margin: int) -> Images:
    """Extend one axis at both ends with its mirror image."""
    size = images.shape[axis]
    places = np.arange(-margin, size + margin) % (2 * size)
    return images.take(np.minimum(places, 2 * size - 1 - places), axis)
