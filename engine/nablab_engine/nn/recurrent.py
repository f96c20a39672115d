"""Recurrent layers, which carry a state h from each position to the next.

The backward pass goes through the positions in reverse. That is backpropagation through time.
"""

from abc import abstractmethod
from collections.abc import Iterator
from math import sqrt
from typing import ClassVar

import numpy as np

from nablab_engine.arrays import CHUNK_VALUES, Floats
from nablab_engine.nn.initialisers import Initialiser
from nablab_engine.nn.layer import Layer, Shape, Tensor
from nablab_engine.nn.source import Call, Line
from nablab_engine.nn.spec import Array, Context, Export, LayerCost, Spec, Variable
from nablab_engine.yielding import yield_point

YIELD_EVERY = 16


class Recurrent(Layer):
    """Each gate starts from the sum z = Wᵀxₜ + Uᵀhₜ₋₁ + b. The first state is zero, and y is every state.

    The layer's own arrays have time as their first axis, so that each position's numbers lie together.
    """

    label: ClassVar[str]
    gate_names: ClassVar[tuple[str, ...]]  # in the order of the weights' columns
    keeps: ClassVar[str | None] = None  # the gate that says how much of the past is kept
    arrays: ClassVar[int]  # how many arrays of the size of h it holds for each position

    def __init__(self, x: Tensor, units: int, parameters: Variable) -> None:
        super().__init__(x, (units,))
        inputs, batch, length = x.by_position(x.value).shape
        self.Wb, self.Wb_grad = (array.reshape(inputs + units + 1, -1) for array in parameters)
        self.W, self.U = self.Wb[:inputs], self.Wb[inputs:-1]
        self.one, self.half = self.constant(1), self.constant(0.5)
        # xₜ, hₜ₋₁ and a row of ones lie one under another, so that z is one product.
        self.stacked = np.zeros((length + 1, len(self.Wb), batch), x.value.dtype)
        self.stacked[:, -1] = 1
        self.inputs, self.earlier_states = self.stacked[:-1, :inputs], self.stacked[:-1, inputs:-1]
        self.states = self.stacked[1:, inputs:-1]
        self.gates, self.z_grads = np.empty((2, length, len(self.gate_names), units, batch), x.value.dtype)
        self.all_state_grads = np.zeros((length + 1, units, batch), x.value.dtype)
        self.earlier_state_grads, self.state_grads = self.all_state_grads[:-1], self.all_state_grads[1:]

    @abstractmethod
    def through_time(self) -> None:
        """Compute the gates and the states, from the first position to the last."""

    @abstractmethod
    def back_through_time(self) -> None:
        """Compute ∂L/∂z at each position, and add what it passes back to the earlier state's gradient."""

    def forward(self) -> None:
        self.inputs[...] = self.x.by_position(self.x.value).transpose(2, 0, 1)
        self.through_time()
        self.y.by_position(self.y.value)[...] = by_example(self.states)

    def backward(self) -> None:
        self.all_state_grads[0] = 0
        self.state_grads[...] = self.y.by_position(self.y.grad).transpose(2, 0, 1)
        self.back_through_time()
        z_grads = joined(self.z_grads)
        self.Wb_grad[...] = summed_products(self.stacked[:-1], z_grads)  # ∂L/∂W = Σ xₜ (∂L/∂zₜ)ᵀ; U and b alike
        yield_point()
        self.x.by_position(self.x.grad)[...] = by_example(self.W @ z_grads)  # ∂L/∂xₜ = W ∂L/∂zₜ


def joined(gates: Floats) -> Floats:
    """View each position's gates as one matrix, with a column for each example."""
    return gates.reshape(len(gates), -1, gates.shape[-1])


def by_example(by_time: Floats) -> Floats:
    """Go from (position, unit, example) to (unit, example, position). It is quicker in two moves."""
    return by_time.swapaxes(0, 1).copy().mT


def summed_products(inputs: Floats, grads: Floats) -> Floats:
    """Every position uses the same weights, so their gradient is a sum over the positions."""
    if len(inputs) * inputs.shape[1] * grads.shape[1] > 2 * CHUNK_VALUES:
        return np.tensordot(inputs, grads, axes=([0, 2], [0, 2]))
    return (grads @ inputs.mT.copy()).sum(axis=0).T  # this is the same, and quicker while it fits in the cache


def forwards(*by_time: Floats) -> Iterator[tuple[Floats, ...]]:
    """Yield the arrays' parts for each position in turn. A long sequence has yield points on the way."""
    for position, parts in enumerate(zip(*by_time, strict=True), 1):
        yield parts
        if position % YIELD_EVERY == 0:
            yield_point()


def backwards(*by_time: Floats) -> Iterator[tuple[Floats, ...]]:
    return forwards(*(array[::-1] for array in by_time))


class RNN(Recurrent):
    """hₜ = tanh z (Elman, 1990). Each step back multiplies the gradient by U and by a slope of at most 1."""

    label = "RNN"
    gate_names = ("candidate",)
    arrays = 4

    def through_time(self) -> None:
        Wb_T = self.Wb.T
        for stacked, h in forwards(self.stacked[:-1], self.states):
            np.tanh(Wb_T.dot(stacked, out=h), out=h)  # h = tanh(Wᵀx + Uᵀhₜ₋₁ + b)
        self.gates[:, 0] = self.states

    def back_through_time(self) -> None:
        z_grads = np.subtract(self.one, np.square(self.states), out=self.z_grads[:, 0])  # the slope is 1 − h²
        for z_grad, h_grad, earlier_grad in backwards(z_grads, self.state_grads, self.earlier_state_grads):
            z_grad *= h_grad  # ∂L/∂z = ∂L/∂h × slope
            earlier_grad += self.U.dot(z_grad)  # ∂L/∂hₜ₋₁ gains U ∂L/∂z


class GRU(Recurrent):
    """The update gate u keeps part of the old state (Cho and others, 2014). As in PyTorch, r acts after U."""

    label = "GRU"
    gate_names = ("reset", "update", "candidate")
    keeps = "update"
    arrays = 14

    def __init__(self, x: Tensor, units: int, parameters: Variable) -> None:
        super().__init__(x, units, parameters)
        self.from_state, self.from_state_grads = np.empty((2, *self.gates.shape), x.value.dtype)  # Uᵀhₜ₋₁

    def through_time(self) -> None:
        np.add(self.W.T @ self.inputs, self.Wb[-1, :, None], out=joined(self.gates))  # Wᵀx + b, at all positions
        U_T, gates, from_states = self.U.T, self.gates, self.from_state
        arrays = gates[:, :2], *gates.swapaxes(0, 1), from_states, joined(from_states), self.earlier_states
        for both, r, u, n, from_state, as_one, earlier, h in forwards(*arrays, self.states):
            U_T.dot(earlier, out=as_one)
            both += from_state[:2]
            self.sigmoid(both)  # r, u = σ(Wᵀx + Uᵀhₜ₋₁ + b)
            np.tanh(n + r * from_state[2], out=n)  # n = tanh(Wᵀx + b + r × Uᵀhₜ₋₁)
            np.add(n, u * (earlier - n), out=h)  # h = u hₜ₋₁ + (1 − u) n

    def back_through_time(self) -> None:
        (r, u, n), slopes = self.gates.swapaxes(0, 1), self.z_grads.swapaxes(0, 1)
        # These are ∂h/∂z for each gate. They need no gradient, so they are found for all positions at once.
        slopes[2] = (1 - u) * (1 - n * n)
        slopes[1] = (self.earlier_states - n) * u * (1 - u)
        slopes[0] = slopes[2] * self.from_state[:, 2] * r * (1 - r)
        self.from_state_grads[...] = self.z_grads
        self.from_state_grads[:, 2] *= r
        grads = self.from_state_grads
        for grad, as_one, keep, h_grad, earlier_grad in backwards(
            grads, joined(grads), u, self.state_grads, self.earlier_state_grads
        ):
            grad *= h_grad
            earlier_grad += keep * h_grad + self.U.dot(as_one)  # ∂L/∂hₜ₋₁ gains u ∂L/∂h + U ∂L/∂(Uᵀhₜ₋₁)
        self.z_grads *= self.state_grads[:, None]  # ∂L/∂z = ∂L/∂h × ∂h/∂z

    def backward(self) -> None:
        super().backward()
        # The reset gate stands between the candidate and its part of U.
        U_grad = summed_products(self.earlier_states, self.from_state_grads[:, 2])
        self.Wb_grad[len(self.W) : -1, -len(self.U) :] = U_grad

    def sigmoid(self, z: Floats) -> None:
        """σ(z) = ½ + ½ tanh(z / 2), in place. NumPy's tanh takes half as long as its exp."""
        z *= self.half
        np.tanh(z, out=z)
        z *= self.half
        z += self.half


class LSTM(Recurrent):
    """A cell c runs beside h (Hochreiter and Schmidhuber, 1997), with a forget gate f (Gers and others, 2000).

    The cell's gradient is multiplied only by f on each step back, so it lasts while f is near 1.
    """

    label = "LSTM"
    gate_names = ("input", "forget", "output", "candidate")
    keeps = "forget"
    arrays = 12

    def __init__(self, x: Tensor, units: int, parameters: Variable) -> None:
        super().__init__(x, units, parameters)
        cells, self.squashed = np.zeros_like(self.all_state_grads), np.empty_like(self.state_grads)
        self.earlier_cells, self.cells = cells[:-1], cells[1:]
        self.halves = np.repeat([0.5, 0.5, 0.5, 1], units).astype(x.value.dtype)

    def through_time(self) -> None:
        # σ(z) = ½ + ½ tanh(z / 2). With the weights of i, f and o halved, one tanh serves all four gates.
        Wb_T, half, gates = (self.Wb * self.halves).T, self.half, self.gates
        arrays = joined(gates), gates[:, :3], *gates.swapaxes(0, 1), self.earlier_cells, self.cells, self.squashed
        for z, ifo, i, f, o, g, earlier, c, squashed, stacked, h in forwards(
            *arrays, self.stacked[:-1], self.states
        ):
            np.tanh(Wb_T.dot(stacked, out=z), out=z)  # g = tanh z
            ifo *= half
            ifo += half  # i, f, o = σ(z)
            np.multiply(f, earlier, out=c)
            c += np.multiply(i, g, out=h)  # c = f cₜ₋₁ + i g
            np.multiply(o, np.tanh(c, out=squashed), out=h)  # h = o tanh c

    def back_through_time(self) -> None:
        (i, f, o, g), slopes, ifo = self.gates.swapaxes(0, 1), self.z_grads.swapaxes(0, 1), self.gates[:, :3]
        # These are ∂c/∂z, or ∂h/∂z for the output gate. They need no gradient, so they are found all at once.
        np.subtract(self.one, ifo, out=self.z_grads[:, :3])
        written = i * g
        slopes[0] *= written  # g i (1 − i)
        slopes[1] *= f * self.earlier_cells  # cₜ₋₁ f (1 − f)
        slopes[2] *= self.states  # tanh c × o (1 − o)
        np.subtract(i, written * g, out=slopes[3])  # i (1 − g²)
        through_output = o - self.states * self.squashed  # ∂h/∂c = o (1 − tanh² c)

        U, c_grad = self.U, np.zeros_like(self.cells[0])
        arrays = joined(self.z_grads), *slopes, through_output, f, self.state_grads, self.earlier_state_grads
        for z_grad, i_grad, f_grad, o_grad, g_grad, through, keep, h_grad, earlier_grad in backwards(*arrays):
            through *= h_grad
            c_grad += through  # ∂L/∂c gains ∂L/∂h × ∂h/∂c
            i_grad *= c_grad
            f_grad *= c_grad
            g_grad *= c_grad
            o_grad *= h_grad  # ∂L/∂z = ∂L/∂c × ∂c/∂z, or ∂L/∂h × ∂h/∂z
            earlier_grad += U.dot(z_grad)  # ∂L/∂hₜ₋₁ gains U ∂L/∂z
            c_grad *= keep  # ∂L/∂cₜ₋₁ = f ∂L/∂c


class RecurrentSpec(Spec):
    nonlinearity = "Tanh"

    def __init__(self, input_shape: Shape, name: str, units: int, bias: float, forget_bias: float) -> None:
        super().__init__(input_shape, (units,))
        self.name, self.kind, self.role = name, RECURRENT[name], RECURRENT[name].label
        (self.inputs,), self.units, self.forget_bias = input_shape, units, forget_bias
        rows, sums = self.inputs + units, len(self.kind.gate_names) * units
        self.parameters = {"weights": Array((rows, sums)), "bias": Array((sums,), bias)}  # W above U, and b
        # The arrays of states have one more position than the sequence, which has at least two.
        kept, temporary = self.kind.arrays * units + 2 * rows, sums + rows + self.inputs + 3 * units
        self.cost = LayerCost((rows + 1) * sums, kept, 0, temporary, rows * sums, inner_values=sums)

    def build(self, x: Tensor, context: Context) -> Layer:
        return self.kind(x, self.units, context.all_parameters)

    def draw(self, initialiser: Initialiser, random: np.random.Generator) -> dict[str, Floats]:
        """Each gate's W and U are drawn as dense layers of their own. PyTorch scales them all by the units."""
        units, gates = self.units, self.kind.gate_names
        bias = np.repeat([self.forget_bias * (gate == self.kind.keeps) for gate in gates], units)
        if initialiser.is_pytorch:
            weights = random.uniform(-1, 1, self.parameters["weights"].shape) / sqrt(units)
            bias += sum(initialiser.draw_biases(random, units, len(bias)) for _ in "WU")  # it has a bias for each
            return {"weights": weights, "bias": bias}
        parts = [[initialiser.draw(random, (rows, units), units) for _ in gates] for rows in (self.inputs, units)]
        return {"weights": np.block(parts), "bias": bias}

    def keras(self, export: Export) -> list[Line]:
        W, U, b, starts = self._in_order(export, KERAS_GATES)
        start = f"np.repeat({starts}, {self.units})"
        if self.name == "gru":  # Keras has a second row of biases, which it adds to Uᵀhₜ₋₁
            b, start = np.stack([b, np.zeros_like(b)]), f"np.outer([1, 0], {start})"
        constant = Call("keras.initializers.Constant", start) if any(starts) else None
        options = export.options | {"bias_initializer": constant}
        options["unit_forget_bias"] = False if self.name == "lstm" else None
        name = "SimpleRNN" if self.name == "rnn" else self.kind.label
        return [Call(f"layers.{name}", self.units, return_sequences=True, **options).holding(W=W, U=U, b=b)]

    def torch(self, export: Export) -> list[Call]:
        W, U, b, starts = self._in_order(export, TORCH_GATES)
        rnn = Call(f"nn.{self.kind.label}", self.inputs, self.units, batch_first=True)
        arrays = {"weight_ih": W.T, "weight_hh": U.T, "bias_ih": b, "bias_hh": np.zeros_like(b)}
        named = {f"rnn.{name}_l0": array for name, array in arrays.items()}
        return [Call("Recurrent", rnn, gate_biases=starts).defined_by(TORCH_CLASS).holding(**named)]

    def _in_order(self, export: Export, order: tuple[str, ...]) -> tuple[Floats, Floats, Floats, list[float]]:
        """Return W, U, b and the value at which each gate's bias starts, with the gates in a framework's order."""
        gates = sorted(self.kind.gate_names, key=order.index)
        by_gate = np.arange(len(gates) * self.units).reshape(len(gates), -1)
        columns = by_gate[[self.kind.gate_names.index(gate) for gate in gates]].ravel()
        weights, bias = export.arrays["weights"][:, columns], self.parameters["bias"].start or 0
        starts = [bias + self.forget_bias * (gate == self.kind.keeps) for gate in gates]
        return weights[: self.inputs], weights[self.inputs :], export.arrays["bias"][columns], starts


RECURRENT: dict[str, type[Recurrent]] = {"rnn": RNN, "gru": GRU, "lstm": LSTM}


# Each framework keeps the gates' columns in an order of its own.
KERAS_GATES = ("input", "forget", "update", "reset", "candidate", "output")
TORCH_GATES = ("input", "forget", "reset", "update", "candidate", "output")
TORCH_CLASS = """\
class Recurrent(nn.Module):
    def __init__(self, rnn, gate_biases):
        super().__init__()
        self.rnn = rnn
        rnn.bias_ih_l0.detach().copy_(torch.tensor(gate_biases).repeat_interleave(rnn.hidden_size))
        rnn.bias_hh_l0.requires_grad_(False).zero_()  # nablab has one bias where PyTorch has two

    def forward(self, x):
        return self.rnn(x)[0]"""
