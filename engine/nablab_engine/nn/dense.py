"""The dense layer, in which every unit reads every input."""

from math import prod

from nablab_engine.arrays import Floats
from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.products import quickest_product
from nablab_engine.nn.source import Call, Line
from nablab_engine.nn.spec import Array, Context, Export, LayerCost, Spec, Variable

WIDE_INPUT = 256


class Dense(Layer):
    """y = Wᵀx + b. Wb is W with b as a last row, which meets the row of ones under x."""

    def __init__(self, x: Tensor, units: int, parameters: Variable) -> None:
        super().__init__(x, (units,))
        self.Wb, self.Wb_grad = parameters.value.reshape(-1, units), parameters.grad.reshape(-1, units)
        # These views are made once, since each takes a tenth of a small layer's time.
        self.W, self.Wb_T, self.y_grad_T = self.Wb[:-1], self.Wb.T, self.y.grad.T
        self.x_is_transposed = not x.with_ones.flags.c_contiguous
        self.dot = quickest_product(self.Wb.size)

    def forward(self) -> None:
        if self.x_is_transposed:
            self.y.value.T[...] = self.dot(self.x.with_ones.T, self.Wb)  # yᵀ = xᵀW + bᵀ is quicker for such an x
        else:
            self.dot(self.Wb_T, self.x.with_ones, out=self.y.value)  # y = Wᵀx + b

    def backward(self) -> None:
        self.dot(self.x.with_ones, self.y_grad_T, out=self.Wb_grad)  # ∂L/∂W = x (∂L/∂y)ᵀ, and ∂L/∂b = Σ ∂L/∂y
        if self.x.needs_grad:
            self.dot(self.W, self.y.grad, out=self.x.grad)  # ∂L/∂x = W ∂L/∂y

    def multiplied_by(self, row: int) -> Floats:
        return self.x.with_ones[row]


class DenseSpec(Spec):
    def __init__(self, input_shape: Shape, units: int, bias: float = 0, role: str = "") -> None:
        super().__init__(input_shape, (units,))
        self.inputs, self.units, self.role = prod(input_shape), units, role
        self.parameters = {"weights": Array((self.inputs, units)), "bias": Array((units,), bias)}
        self.cost = LayerCost(multiplications=(self.inputs + 1) * units)
        # Transposing a wide batch takes a fifth of a step, and this layer can read it as it comes.
        self.input_order = "F" if self.inputs >= WIDE_INPUT else "C"

    def build(self, x: Tensor, context: Context) -> Layer:
        return Dense(x, self.units, context.all_parameters)

    def keras(self, export: Export) -> list[Line]:
        # Keras flattens an image with its channels last, so the rows of the weights change places.
        by_channel = export.arrays["weights"].reshape(self.input_shape[0], -1, self.units)
        kernel = by_channel.swapaxes(0, 1).reshape(-1, self.units)
        dense = Call("layers.Dense", self.units, activation=None, **export.options)
        return [*self._flatten("layers"), dense.holding(kernel=kernel, bias=export.arrays["bias"])]

    def torch(self, export: Export) -> list[Call]:
        linear = Call("nn.Linear", self.inputs, self.units)
        return [*self._flatten("nn"), linear.holding(weight=export.arrays["weights"].T, bias=export.arrays["bias"])]

    def _flatten(self, module: str) -> list[Call]:
        return [Call(f"{module}.Flatten")] if len(self.input_shape) > 1 else []
