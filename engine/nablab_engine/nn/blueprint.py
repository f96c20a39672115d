"""A network's shape: its weight layers, and where each keeps its numbers in the flat vectors."""

from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from nablab_engine.arrays import Booleans, Floats
from nablab_engine.errors import InputError

if TYPE_CHECKING:
    from nablab_engine.recipe import Model

KERNEL = 3


@dataclass(frozen=True)
class Slot:
    """Where a matrix lies in a flat vector."""

    start: int
    rows: int
    columns: int

    @property
    def size(self) -> int:
        return self.rows * self.columns

    def of(self, flat: Floats) -> Floats:
        """The matrix, as a view."""
        return flat[self.start : self.start + self.size].reshape(self.rows, self.columns)


@dataclass(frozen=True)
class NormPlan:
    parameters: Slot  # γ and β, among the weights
    running: Slot  # mean and variance, among the statistics


@dataclass(frozen=True)
class LayerPlan:
    """One weight layer. Its slot has a row for each input and a last row of biases."""

    slot: Slot
    norm: NormPlan | None
    shape: tuple[int, ...]  # of its sums: (units,), or (filters, height, width) for a convolution

    @property
    def is_conv(self) -> bool:
        return len(self.shape) == 3

    @property
    def units(self) -> int:
        return self.slot.columns

    @property
    def fan_in(self) -> int:
        return self.slot.rows - 1

    @property
    def fan_out(self) -> int:
        return self.units * KERNEL**2 if self.is_conv else self.units

    @property
    def slots(self) -> list[Slot]:
        """All that it learns, with a column for each unit."""
        return [self.slot, self.norm.parameters] if self.norm else [self.slot]

    @property
    def parameters(self) -> int:
        return sum(slot.size for slot in self.slots)

    def weights(self, flat: Floats) -> Floats:
        return self.slot.of(flat)[:-1]

    def biases(self, flat: Floats) -> Floats:
        return self.slot.of(flat)[-1]


class Blueprint:
    """The plan of every weight layer, from the input to the output."""

    def __init__(self, model: "Model", input_shape: tuple[int, ...], outputs: int) -> None:
        self.input_shape = input_shape
        self.parameters = 0
        self.statistics = 0
        self.layers: list[LayerPlan] = []
        self.input_norm = self._add_norm(input_shape[0]) if model.input_norm else None

        inputs = self._add_convolutions(model) if model.conv else prod(input_shape)
        for units in model.hidden:
            self._add_layer(inputs, (units,), normed=model.norm != "none")
            inputs = units
        self._add_layer(inputs, (outputs,), normed=False)

        # The cost of one example's forward pass, in arithmetic and in memory.
        self.multiplications = sum(layer.slot.rows * prod(layer.shape) for layer in self.layers)
        self.values = prod(input_shape) + sum(prod(layer.shape) for layer in self.layers)

    @property
    def norms(self) -> list[NormPlan]:
        return [norm for norm in (self.input_norm, *(layer.norm for layer in self.layers)) if norm]

    def weight_mask(self) -> Booleans:
        """Which parameters are weights, as opposed to biases and the norms' γ and β."""
        mask = np.zeros(self.parameters)
        for layer in self.layers:
            layer.weights(mask).fill(1)
        return mask > 0

    def _add_convolutions(self, model: "Model") -> int:
        """Plan the convolution blocks, and return how many values they hand to the dense layers."""
        if len(self.input_shape) != 3:
            raise InputError("model.conv: convolutions need images")
        channels, height, width = self.input_shape
        for block, filters in enumerate(model.conv, 1):
            self._add_layer(channels * KERNEL**2, (filters, height, width), normed=model.norm != "none")
            channels = filters
            if model.pool != "none":
                if min(height, width) < 2:
                    raise InputError(f"model.conv: block {block} gets {height}×{width} pixels, too few to pool")
                height, width = height // 2, width // 2
        return channels * height * width if model.global_pool == "none" else channels

    def _add_layer(self, inputs: int, shape: tuple[int, ...], normed: bool) -> None:
        slot = Slot(self.parameters, inputs + 1, shape[0])
        self.parameters += slot.size
        self.layers.append(LayerPlan(slot, self._add_norm(shape[0]) if normed else None, shape))

    def _add_norm(self, units: int) -> NormPlan:
        plan = NormPlan(Slot(self.parameters, 2, units), Slot(self.statistics, 2, units))
        self.parameters += 2 * units
        self.statistics += 2 * units
        return plan
