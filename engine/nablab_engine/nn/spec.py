"""A spec describes one layer before it is built. Each kind of layer is a module with a `Spec` and a `Layer`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.errors import InputError
from nablab_engine.nn.initialisers import Initialiser
from nablab_engine.nn.layer import Layer, Order, Shape, Tensor
from nablab_engine.nn.source import Call, Line


class Array(NamedTuple):
    """One of a layer's parameters or statistics."""

    shape: Shape
    # A weight matrix, which is (fan-in, units), has no starting value. The initialiser draws it.
    start: float | None = None
    uses: int = 1  # how many of a unit's outputs one input reaches; the fan-out is units × uses


class Slot(NamedTuple):
    """Where an array lies in a flat vector."""

    start: int
    size: int
    array: Array

    def of(self, flat: Floats) -> Floats:
        """Return the array, as a view."""
        return flat[self.start : self.start + self.size].reshape(self.array.shape)


class LayerCost(NamedTuple):
    """What a layer needs for each column of its output. Memory is in floats, and leaves out y and its gradient."""

    multiplications: int = 0  # by weights, in the forward pass
    kept: float = 0
    kept_for_input_grad: float = 0  # a network's first layer does not need these
    temporary: float = 0
    temporary_for_batch: int = 0  # this is needed once, however many examples there are
    inner_values: int = 0  # what it computes on the way to y, such as gates; the limits on a step count these


class Variable(NamedTuple):
    """A layer's views of the network's flat vectors of weights and of gradients."""

    value: Floats
    grad: Floats


class Context(NamedTuple):
    """What a network gives a spec to build its layer from."""

    vectors: tuple[Floats, Floats, Floats]  # the network's flat weights, gradient and statistics
    parameter_slots: dict[str, Slot]
    statistic_slots: dict[str, Slot]
    span: slice  # of all the parameters
    branches: list[Tensor]  # the output of each of the spec's branches
    training: bool
    random: np.random.Generator | None  # without it, a network in training drops nothing

    @property
    def parameters(self) -> dict[str, Variable]:
        weights, gradient, _ = self.vectors
        return {name: Variable(slot.of(weights), slot.of(gradient)) for name, slot in self.parameter_slots.items()}

    @property
    def all_parameters(self) -> Variable:
        """These are the same numbers, end to end."""
        weights, gradient, _ = self.vectors
        return Variable(weights[self.span], gradient[self.span])

    @property
    def statistics(self) -> dict[str, Floats]:
        return {name: slot.of(self.vectors[-1]) for name, slot in self.statistic_slots.items()}


class Export(NamedTuple):
    """What an exporter gives a spec to write its lines from."""

    arrays: dict[str, Floats]  # its parameters and statistics
    branches: list[list[Line]]  # the lines of each of its branches
    options: dict[str, object]  # Keras's arguments for the initialisers and the penalty


class Spec(ABC):
    """By default a layer learns nothing and costs nothing. Each kind of layer sets what differs."""

    is_random: ClassVar[bool] = False  # whether it draws random numbers in training
    makes_maps: ClassVar[bool] = False  # whether each of its units gives a feature map, and not one number
    role = ""  # what the page calls it, after its number
    nonlinearity = ""  # the label of any that is built into it
    positions: int | None = None  # the columns that it gives for each example, if its input has another number
    parameters: Mapping[str, Array] = {}  # what it learns
    statistics: Mapping[str, Array] = {}  # what it remembers between steps without learning it
    branches: Sequence[Sequence["Spec"]] = ()  # chains that read its input too, and whose outputs it combines
    cost = LayerCost()
    input_order: Order = "C"  # how a batch should lie in memory, if this is the network's first layer

    def __init__(self, input_shape: Shape, output_shape: Shape | None = None) -> None:
        self.input_shape, self.output_shape = input_shape, output_shape or input_shape
        self.receptive_field = input_shape  # the shape of what one unit reads

    @abstractmethod
    def build(self, x: Tensor, context: Context) -> Layer | None:
        """Make the layer that reads x. Return None if x should go on unchanged."""

    def draw(self, initialiser: Initialiser, random: np.random.Generator) -> dict[str, Floats]:
        """Draw its weight matrices, and anything that the initialiser adds to its biases."""
        drawn = {}
        for name, (shape, start, uses) in self.parameters.items():
            if start is None:
                fan_in, units = shape
                drawn[name] = initialiser.draw(random, (fan_in, units), units * uses)
        if initialiser.is_pytorch and "bias" in self.parameters:
            drawn["bias"] = initialiser.draw_biases(random, fan_in, units)
        return drawn

    def keras(self, export: Export) -> list[Line]:
        raise InputError(f"a {type(self).__name__} cannot be exported to Keras")

    def torch(self, export: Export) -> list[Call]:
        raise InputError(f"a {type(self).__name__} cannot be exported to PyTorch")
