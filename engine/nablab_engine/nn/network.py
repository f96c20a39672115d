"""A blueprint, wired up as layers for one size of batch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.activations import ACTIVATIONS, Activation
from nablab_engine.nn.blueprint import Blueprint, LayerPlan, NormPlan, Slot
from nablab_engine.nn.convolution import Convolution
from nablab_engine.nn.layer import Layer, Parameter, Signal
from nablab_engine.nn.layers import Dense, Dropout, Residual
from nablab_engine.nn.norms import BatchNorm, LayerNorm, Norm
from nablab_engine.nn.pooling import POOLS
from nablab_engine.yielding import yield_point

if TYPE_CHECKING:
    from nablab_engine.recipe import Model

WIDE_INPUT = 256
LONG_PASS = 4_000_000  # multiplications; a shorter pass has no yield points, which would slow it


@dataclass(frozen=True)
class Vectors:
    """The flat vectors that a network's layers are views of."""

    weights: Floats
    gradient: Floats
    statistics: Floats

    def parameter(self, slot: Slot) -> Parameter:
        return Parameter(slot.of(self.weights), slot.of(self.gradient))


@dataclass(frozen=True)
class Stage:
    """The signals around one weight layer, for whoever wants to look."""

    plan: LayerPlan
    x: Signal  # what it is given
    sums: Signal  # weights × x + bias
    norm: Norm | None
    activation: Activation | None  # its x is the pre-activation, after any norm; the output layer has none
    y: Signal  # what it hands on, after any pooling, dropout and residual connection


def activation_of(model: "Model", layer: int) -> type[Activation]:
    """The activation of a hidden layer, counted from 1."""
    return ACTIVATIONS[model.activations.get(layer, model.activation)]


class Network:
    """Layers with buffers of their own, so that evaluating never overwrites what training needs.

    With a generator for `dropout` it is in training mode; without, in evaluation mode.
    """

    def __init__(
        self,
        blueprint: Blueprint,
        model: "Model",
        vectors: Vectors,
        batch: int,
        dropout: np.random.Generator | None = None,
    ) -> None:
        self._model, self._vectors, self._dropout = model, vectors, dropout
        # Transposing a wide batch takes a fifth of a step, and a dense layer can read it as it comes.
        wide = not (model.conv or model.input_norm) and blueprint.layers[0].fan_in >= WIDE_INPUT
        self.input = self.output = Signal(blueprint.input_shape, batch, vectors.weights.dtype, "F" if wide else "C")
        self.input.needs_grad = False
        self.layers: list[Layer] = []
        self.stages: list[Stage] = []
        is_long = batch * blueprint.multiplications > LONG_PASS
        if blueprint.input_norm:
            self._add(self._norm(blueprint.input_norm, "batch"))
        for number, plan in enumerate(blueprint.layers, 1):
            self._add_stage(number, plan, hidden=number < len(blueprint.layers))
            if is_long:
                yield_point()

        self._examples = self.input.value.T
        self._forward = [layer.forward for layer in self.layers]
        self._backward = [layer.backward for layer in reversed(self.layers)]
        if is_long:
            self._forward = [call for forward in self._forward for call in (yield_point, forward)]
            self._backward = [call for backward in self._backward for call in (yield_point, backward)]

    def forward(self, x: Floats) -> Floats:
        """From a row per example to the output layer's sums, a column per example."""
        self._examples[...] = x
        for forward in self._forward:
            forward()
        return self.output.value

    def backward(self) -> None:
        """From `output.grad` to the gradient of every weight."""
        for backward in self._backward:
            backward()

    def _add_stage(self, number: int, plan: LayerPlan, hidden: bool) -> None:
        """Weights, norm, activation, pooling, dropout; and around them all, the residual connection."""
        model, dropout = self._model, self._dropout
        x, first = self.output, len(self.layers)
        weighted = Convolution if plan.is_conv else Dense
        sums = self._add(weighted(x, self._vectors.parameter(plan.slot)))
        norm = activation = None
        if hidden:
            if plan.norm:
                norm = self._norm(plan.norm, model.norm)
                self._add(norm)
            activation = activation_of(model, number)(self.output)
            self._add(activation)
            if plan.is_conv and model.pool != "none":
                self._add(POOLS[model.pool](self.output))
            if number == len(model.conv) and model.global_pool != "none":
                self._add(POOLS[model.global_pool](self.output, whole=True))
            if dropout and model.dropout:
                self._add(Dropout(self.output, model.dropout, dropout))
            if model.residual and number > 1 and not plan.is_conv and x.shape == self.output.shape:
                branch, self.layers = self.layers[first:], self.layers[:first]
                self._add(Residual(branch, model.residual))
        self.stages.append(Stage(plan, x, sums, norm, activation, self.output))

    def _norm(self, plan: NormPlan, kind: str) -> Norm:
        parameters = self._vectors.parameter(plan.parameters)
        if kind == "layer":
            return LayerNorm(self.output, parameters)
        running = plan.running.of(self._vectors.statistics)
        return BatchNorm(self.output, parameters, running, training=self._dropout is not None)

    def _add(self, layer: Layer) -> Signal:
        self.layers.append(layer)
        self.output = layer.y
        return layer.y
