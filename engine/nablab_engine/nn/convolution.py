"""3×3 convolution, with a border of zeros so that an image keeps its size.

As in every framework, it is strictly a correlation: the kernel is not flipped.
"""

from functools import cached_property
from math import prod

import numpy as np
from numpy.lib.stride_tricks import as_strided

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.products import matmul
from nablab_engine.nn.source import Call, Line
from nablab_engine.nn.spec import Array, Context, Export, LayerCost, Spec, Variable
from nablab_engine.yielding import yield_point

KERNEL = 3


class Patches:
    """The 3×3 surroundings of every pixel, as one matrix for each row of the image.

    A matrix has a row for each (kernel row, kernel column, channel) and a column for each (pixel,
    example). Neighbouring matrices overlap in memory, so the image is copied three times, not nine.
    """

    def __init__(self, values: Floats, shape: Shape) -> None:
        (channels, height, width), batch = shape, values.shape[1]
        self._image_rows = values.reshape(*shape, batch).swapaxes(0, 1)
        padded = np.zeros((height + 2, KERNEL, channels, width, batch), values.dtype)
        self._left, self._centre, self._right = padded[1:-1].swapaxes(0, 1)
        row, _, channel, _, example = padded.strides
        self.matrices = as_strided(padded, (height, KERNEL**2 * channels, width * batch), (row, channel, example))

    def gather(self) -> Floats:
        """Copy in what the images hold now, and return the matrices."""
        self._left[:, :, 1:] = self._image_rows[:, :, :-1]
        self._centre[...] = self._image_rows
        self._right[:, :, :-1] = self._image_rows[:, :, 1:]
        yield_point()  # for large images, the copy and the product that follows each take a while
        return self.matrices


class Convolution(Layer):
    """A dense layer that is applied to every patch, with the same weights at every pixel."""

    def __init__(self, x: Tensor, output_shape: Shape, weights: Variable, bias: Variable) -> None:
        super().__init__(x, output_shape)
        self.kernels, self.kernels_grad = (array.reshape(x.shape[0], KERNEL, KERNEL, -1) for array in weights)
        self.bias, self.bias_grad = bias
        self.patches = Patches(x.value, x.shape)

    @cached_property
    def y_grad_patches(self) -> Patches:
        """They are large, and neither evaluation nor the first layer needs them."""
        return Patches(self.y.grad, self.y.shape)

    def forward(self) -> None:
        y, filters = self.y, len(self.bias)
        by_filter = self.kernels.transpose(3, 1, 2, 0).reshape(filters, -1)
        np.matmul(by_filter, self.patches.gather(), out=by_row(y.value, y.shape))
        by_channel = y.value.reshape(filters, -1)
        by_channel += self.bias[:, None]  # y = Wᵀ patch(x) + b, at each pixel

    def backward(self) -> None:
        x, y, channels, filters = self.x, self.y, len(self.kernels), len(self.bias)
        # A weight is used at every pixel, so its gradient is a sum over them all.
        of_each_row = matmul(self.patches.matrices, by_row(y.grad, y.shape).mT)  # ∂L/∂W = Σ patch(x) (∂L/∂y)ᵀ
        self.kernels_grad[...] = of_each_row.sum(0).reshape(KERNEL, KERNEL, channels, filters).transpose(2, 0, 1, 3)
        np.einsum("fi->f", y.grad.reshape(filters, -1), out=self.bias_grad)  # ∂L/∂b = Σ ∂L/∂y
        if x.needs_grad:
            yield_point()
            # A pixel feeds its neighbours, so its gradient is a convolution too, with the kernels flipped.
            flipped = self.kernels[:, ::-1, ::-1].reshape(channels, -1)
            np.matmul(flipped, self.y_grad_patches.gather(), out=by_row(x.grad, x.shape))  # ∂L/∂x = W patch(∂L/∂y)

    def multiplied_by(self, row: int) -> Floats:
        if row == -1:
            return np.ones(prod(self.x.shape[1:]))
        channel, place = divmod(row, KERNEL**2)
        return self.patches.matrices[:, place * len(self.kernels) + channel].ravel()


def by_row(values: Floats, shape: Shape) -> Floats:
    """Return a view with a matrix for each row of the image: channels by (pixel, example)."""
    return values.reshape(*shape[:2], -1).swapaxes(0, 1)


class ConvolutionSpec(Spec):
    makes_maps = True

    def __init__(self, input_shape: Shape, filters: int, bias: float = 0) -> None:
        channels, height, width = input_shape
        super().__init__(input_shape, (filters, height, width))
        self.filters, self.receptive_field = filters, (channels, KERNEL, KERNEL)
        fan_in, patches = channels * KERNEL**2, KERNEL * (height + 2) * width
        self.parameters = {"weights": Array((fan_in, filters), uses=KERNEL**2), "bias": Array((filters,), bias)}
        self.cost = LayerCost(
            multiplications=(fan_in + 1) * filters * height * width,
            kept=channels * patches,
            kept_for_input_grad=filters * patches,
            temporary_for_batch=(fan_in + 1) * filters * height,  # the gradient from each row of the image
        )

    def build(self, x: Tensor, context: Context) -> Layer:
        return Convolution(x, self.output_shape, **context.parameters)

    def keras(self, export: Export) -> list[Line]:
        kernel = export.arrays["weights"].reshape(*self.receptive_field, -1).transpose(1, 2, 0, 3)
        conv = Call("layers.Conv2D", self.filters, KERNEL, padding='"same"', activation=None, **export.options)
        return [conv.holding(kernel=kernel, bias=export.arrays["bias"])]

    def torch(self, export: Export) -> list[Call]:
        weight = export.arrays["weights"].T.reshape(-1, *self.receptive_field)
        conv = Call("nn.Conv2d", self.input_shape[0], self.filters, KERNEL, padding=KERNEL // 2)
        return [conv.holding(weight=weight, bias=export.arrays["bias"])]
