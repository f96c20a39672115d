"""3×3 convolution, with a border of zeros so that an image keeps its size.

As in every framework, it is strictly a correlation: the kernel is not flipped.
"""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import as_strided

from nablab_engine.arrays import Floats
from nablab_engine.nn.blueprint import KERNEL
from nablab_engine.nn.layer import Layer, Parameter, Signal


class Patches:
    """The 3×3 surroundings of every pixel, as one matrix for each row of the image.

    A matrix has a row for each (kernel row, kernel column, channel) and a column for each (pixel,
    example). Neighbouring matrices overlap in memory, so the image is copied three times, not nine.
    """

    def __init__(self, images: Floats) -> None:
        channels, height, width, batch = images.shape
        self._image_rows = images.swapaxes(0, 1)
        padded = np.zeros((height + 2, KERNEL, channels, width, batch), images.dtype)
        self._left, self._centre, self._right = padded[1:-1].swapaxes(0, 1)
        row, _, channel, _, example = padded.strides
        self.matrices = as_strided(padded, (height, KERNEL**2 * channels, width * batch), (row, channel, example))

    def gather(self) -> Floats:
        """The matrices, for what the images hold now."""
        self._left[:, :, 1:] = self._image_rows[:, :, :-1]
        self._centre[...] = self._image_rows
        self._right[:, :, :-1] = self._image_rows[:, :, 1:]
        return self.matrices


class Convolution(Layer):
    """A dense layer that is applied to every patch, with the same weights at every pixel."""

    def __init__(self, x: Signal, weights: Parameter) -> None:
        channels, height, width = x.shape
        filters = weights.value.shape[1]
        super().__init__(x, (filters, height, width))
        shape = (channels, KERNEL, KERNEL, filters)
        self.kernels, self.kernels_grad = weights.value[:-1].reshape(shape), weights.grad[:-1].reshape(shape)
        self.bias, self.bias_grad = weights.value[-1], weights.grad[-1]
        self.patches = Patches(x.images(x.value))

    @cached_property
    def arriving_patches(self) -> Patches:
        """They are large, and neither evaluation nor the first layer needs them."""
        return Patches(self.y.images(self.y.grad))

    def forward(self) -> None:
        filters = len(self.bias)
        by_filter = self.kernels.transpose(3, 1, 2, 0).reshape(filters, -1)
        np.matmul(by_filter, self.patches.gather(), by_row(self.y, self.y.value))
        by_channel = self.y.value.reshape(filters, -1)
        by_channel += self.bias[:, None]

    def backward(self) -> None:
        channels, filters = len(self.kernels), len(self.bias)
        # A weight is used at every pixel, so its gradient is a sum over them all.
        of_each_row = self.patches.matrices @ by_row(self.y, self.y.grad).mT
        self.kernels_grad[...] = of_each_row.sum(0).reshape(KERNEL, KERNEL, channels, filters).transpose(2, 0, 1, 3)
        np.einsum("fi->f", self.y.grad.reshape(filters, -1), out=self.bias_grad)
        if self.x.needs_grad:
            # A pixel feeds its neighbours, so its gradient is a convolution too, with the kernels turned round.
            turned = self.kernels[:, ::-1, ::-1].reshape(channels, -1)
            np.matmul(turned, self.arriving_patches.gather(), by_row(self.x, self.x.grad))


def by_row(signal: Signal, values: Floats) -> Floats:
    """A view with a matrix for each row of the image: channels by (pixel, example)."""
    return values.reshape(*signal.shape[:2], -1).swapaxes(0, 1)
