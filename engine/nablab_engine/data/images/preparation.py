"""What is done to each image on its way to a network.

This file needs only NumPy and SciPy, so that an exported model can carry a copy of it.
Images are (count, channels, height, width).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Images = NDArray[Any]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # how bright red, green and blue look (ITU-R BT.601)
SOBEL_X = np.outer([1, 2, 1], [-1, 0, 1])
LAPLACE = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]])
KERNELS = {"sobel_x": SOBEL_X, "sobel_y": SOBEL_X.T, "laplace": LAPLACE}
SIGMA = 1.0  # of the Gaussian filters, in pixels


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
    return resampling(images.shape[2], height) @ images @ resampling(images.shape[3], width).T


def resampling(old: int, new: int) -> Images:
    """Build the matrix of bilinear resizing along one axis. When it shrinks, it averages the pixels that merge."""
    scale = old / new
    distance = np.abs((np.arange(new)[:, None] + 0.5) * scale - (np.arange(old) + 0.5))
    weights = np.maximum(1 - distance / max(scale, 1), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def padded(images: Images, margin: int) -> Images:
    """Add a black border. This is several times quicker than np.pad on a small batch."""
    if not margin:
        return images
    count, channels, height, width = images.shape
    result = np.zeros((count, channels, height + 2 * margin, width + 2 * margin), images.dtype)
    result[:, :, margin:-margin, margin:-margin] = images
    return result


def filtered(images: Images, name: str, kernel: ArrayLike) -> Images:
    """Filter each channel of each image on its own. scipy.ndimage.sobel on a stack would mix the images."""
    from scipy import ndimage

    def correlate(weights: ArrayLike) -> Images:
        return ndimage.correlate(images, np.reshape(weights, (1, 1, 3, 3)))

    def gaussian(derivatives: tuple[int, int]) -> Images:
        return ndimage.gaussian_filter(images, SIGMA, order=derivatives, axes=(2, 3))

    match name:
        case "gaussian":
            return gaussian((0, 0))
        case "gaussian_gradient":
            return np.hypot(gaussian((0, 1)), gaussian((1, 0)))
        case "sobel":
            return np.hypot(correlate(SOBEL_X), correlate(SOBEL_X.T))
    return correlate(KERNELS.get(name, kernel))
