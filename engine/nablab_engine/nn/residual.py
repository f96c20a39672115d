"""The residual connection, which adds a branch's output to its input."""

from collections.abc import Sequence

import numpy as np

from nablab_engine.nn.layer import Layer, Tensor
from nablab_engine.nn.source import Call, Line, sequential
from nablab_engine.nn.spec import Context, Export, Spec

TORCH_CLASS = """\
class Residual(nn.Sequential):
    def __init__(self, *layers, scale):
        super().__init__(*layers)
        self.scale = scale

    def forward(self, x):
        return x + self.scale * super().forward(x)"""


class Residual(Layer):
    """y = shortcut + scale × x, where x is the output of a branch that starts from the shortcut."""

    def __init__(self, x: Tensor, shortcut: Tensor, scale: float) -> None:
        super().__init__(x)
        self.shortcut, self.scale = shortcut.value, self.constant(scale)
        # On the direct path ∂L/∂y arrives unchanged, and the network adds it to the branch's gradient.
        shortcut.reader_grads.append(self.y.grad)

    def forward(self) -> None:
        np.multiply(self.scale, self.x.value, out=self.y.value)
        self.y.value += self.shortcut  # y = scale × x + shortcut

    def backward(self) -> None:
        np.multiply(self.scale, self.y.grad, out=self.x.grad)  # ∂L/∂x = scale × ∂L/∂y


class ResidualSpec(Spec):
    def __init__(self, branch: Sequence[Spec], scale: float) -> None:
        super().__init__(branch[0].input_shape)
        self.branches, self.scale = [branch], scale

    def build(self, x: Tensor, context: Context) -> Layer:
        return Residual(context.branches[0], x, self.scale)

    def keras(self, export: Export) -> list[Line]:
        scaled = "x" if self.scale == 1 else f"{self.scale} * x"
        return ["shortcut = x", *export.branches[0], f"x = layers.Add()([shortcut, {scaled}])"]

    def torch(self, export: Export) -> list[Call]:
        return [sequential("Residual", export.branches[0], TORCH_CLASS, scale=self.scale)]
