"""The two ends of a sequence model: from symbols to vectors, and from a whole sequence to one vector."""

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.nn.initialisers import Initialiser
from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.source import Call, Line
from nablab_engine.nn.spec import Array, Context, Export, LayerCost, Spec, Variable


class Embedding(Layer):
    """Each symbol becomes its row of the table W. Padding is numbered −1, and becomes zeros."""

    def __init__(self, x: Tensor, weights: Variable) -> None:
        (length, batch), (symbols, width) = x.value.shape, weights.value.shape
        super().__init__(x, (width,), columns=batch * length)
        self.W, self.W_grad = weights
        self.y.real = self.real = np.ones((batch, length), bool)
        self.numbers = np.arange(symbols, dtype=x.value.dtype)[:, None]
        self.one_hot = np.empty((symbols, batch * length), x.value.dtype)

    def forward(self) -> None:
        symbols = self.x.value.T
        np.greater_equal(symbols, 0, out=self.real)
        np.equal(self.numbers, symbols.ravel(), out=self.one_hot)
        self.W.T.dot(self.one_hot, out=self.y.value)  # y = Wᵀ one_hot(x), which is row x of W

    def backward(self) -> None:
        self.one_hot.dot(self.y.grad.T, out=self.W_grad)  # a row's gradient is the sum over its symbol's uses


class Positions(Layer):
    """y = x + pₜ, where pₜ is a learned vector for position t. Without it, attention cannot tell the order."""

    def __init__(self, x: Tensor, weights: Variable) -> None:
        super().__init__(x)
        self.p, self.p_grad = weights
        self.times = np.arange(x.value.shape[1]) % len(self.p)  # each column's position
        self.ones = np.ones(len(self.times) // len(self.p), x.value.dtype)  # a product with these is a quick sum

    def forward(self) -> None:
        np.add(self.x.value, self.p.T.take(self.times, axis=1), out=self.y.value)  # y = x + pₜ

    def backward(self) -> None:
        self.p_grad.T[...] = self.ones @ self.y.by_position(self.y.grad)  # ∂L/∂pₜ = Σ ∂L/∂yₜ, over the examples
        self.x.grad[...] = self.y.grad


class Last(Layer):
    """It keeps each sequence's last position. With a mask that is the last real one, and not the padding."""

    def __init__(self, x: Tensor, masked: bool) -> None:
        assert x.real is not None
        super().__init__(x, columns=len(x.real))
        self.masked, self.firsts = masked, np.arange(0, x.real.size, x.real.shape[1])

    def forward(self) -> None:
        self.columns = self.firsts + last_positions(self.x, self.masked)
        self.y.value[...] = self.x.value[:, self.columns]

    def backward(self) -> None:
        self.x.grad.fill(0)
        self.x.grad[:, self.columns] = self.y.grad


def last_positions(x: Tensor, masked: bool) -> Integers:
    assert x.real is not None
    return np.count_nonzero(x.real, axis=1) - 1 if masked else np.full(len(x.real), x.real.shape[1] - 1)


class TableSpec(Spec):
    """A layer whose weights are a table with one vector in each row."""

    def draw(self, initialiser: Initialiser, random: np.random.Generator) -> dict[str, Floats]:
        """A vector is looked up and nothing is summed, so there is no fan-in to scale by. PyTorch does the same."""
        return {"weights": random.standard_normal(self.parameters["weights"].shape)}


class EmbeddingSpec(TableSpec):
    role = "embedding"
    input_order = "F"

    def __init__(self, input_shape: Shape, symbols: int, width: int) -> None:
        super().__init__(input_shape, (width,))
        self.symbols, self.width, self.positions = symbols, width, input_shape[0]
        self.parameters = {"weights": Array((symbols, width))}
        self.cost = LayerCost(multiplications=symbols * width, kept=symbols + 1, inner_values=symbols)

    def build(self, x: Tensor, context: Context) -> Layer:
        return Embedding(x, **context.parameters)

    def keras(self, export: Export) -> list[Line]:
        """Later layers use `real` too."""
        table = Call("layers.Embedding", self.symbols, self.width, **export.options).holding(**export.arrays)
        zeroed = "x = keras.ops.where(keras.ops.expand_dims(real, -1), x, 0.0)"
        return ["real = inputs >= 0  # padding is numbered -1", "x = keras.ops.maximum(x, 0)", table, zeroed]

    def torch(self, export: Export) -> list[Call]:
        table = Call("Embedding", self.symbols, self.width).defined_by(TORCH_EMBEDDING)
        return [table.holding(weight=export.arrays["weights"])]


class PositionsSpec(TableSpec):
    role = "positions"

    def __init__(self, input_shape: Shape, length: int) -> None:
        super().__init__(input_shape)
        self.parameters = {"weights": Array((length, *input_shape))}

    def build(self, x: Tensor, context: Context) -> Layer:
        return Positions(x, **context.parameters)

    def keras(self, export: Export) -> list[Line]:
        table = Call("layers.Embedding", *self.parameters["weights"].shape, **export.options)
        numbers = "x = keras.ops.cumsum(keras.ops.ones_like(inputs), axis=1) - 1  # positions"
        return ["symbols = x", numbers, table.holding(**export.arrays), "x = layers.Add()([symbols, x])"]

    def torch(self, export: Export) -> list[Call]:
        table = Call("Positions", *self.parameters["weights"].shape).defined_by(TORCH_POSITIONS)
        return [table.holding(weight=export.arrays["weights"])]


class LastSpec(Spec):
    positions = 1

    def __init__(self, input_shape: Shape, masked: bool) -> None:
        super().__init__(input_shape)
        self.masked = masked

    def build(self, x: Tensor, context: Context) -> Layer:
        return Last(x, self.masked)

    def keras(self, export: Export) -> list[Line]:
        if not self.masked:
            return ["x = x[:, -1]"]
        last = "last = keras.ops.one_hot(keras.ops.count_nonzero(real, axis=1) - 1, x.shape[1])"
        return [last, "x = layers.Dot(axes=1)([last, x])  # the last real position"]

    def torch(self, export: Export) -> list[Call]:
        return [Call("Last", masked=self.masked).defined_by(TORCH_LAST)]


TORCH_EMBEDDING = """\
class Embedding(nn.Embedding):
    def forward(self, symbols):
        return super().forward(symbols.clamp(min=0)) * self.real[..., None]  # padding becomes zeros"""
TORCH_POSITIONS = """\
class Positions(nn.Embedding):
    def forward(self, x):
        return x + self.weight"""
TORCH_LAST = """\
class Last(nn.Module):
    def __init__(self, masked):
        super().__init__()
        self.masked = masked

    def forward(self, x):
        return x[torch.arange(len(x)), self.real.sum(1) - 1] if self.masked else x[:, -1]"""
