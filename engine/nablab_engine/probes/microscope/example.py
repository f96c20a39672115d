"""This module sends one training example forward and back through the run's own layers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nablab_engine.errors import InputError
from nablab_engine.nn.layer import Tensor
from nablab_engine.nn.network import Network, Vectors
from nablab_engine.probes.modes import in_mode
from nablab_engine.recipe.changes import Change
from nablab_engine.training.actions import position_of_weight
from nablab_engine.training.run import Run
from nablab_engine.training.setup import Setup


class Weight(NamedTuple):
    """The three numbers count from 1. Input 0 stands for the unit's bias."""

    layer: int
    unit: int
    input: int

    def position(self, setup: Setup) -> int:
        """Return its index in the flat vector of weights."""
        named = {"layer": self.layer, "unit": self.unit, "input": self.input or None}
        return position_of_weight(setup, Change.check({"step": 0, "action": "weight", "value": 0, **named}))


@dataclass(frozen=True)
class Nudge:
    """It holds the values that result when one weight is raised by `size`."""

    size: float
    sum: float | None  # the weighted sum of the weight's unit; None if the unit has many, as a filter does
    output: float | None  # the last layer's sum; None if the network has several outputs
    loss: float
    loss_below: float  # the loss when the weight is lowered by `size` instead
    one_sided: float  # (L(w + size) − L(w)) / size
    central: float  # (L(w + size) − L(w − size)) / 2 size


class Example:
    """It uses float64, so that a small nudge shows, and evaluation mode, so that no other example matters."""

    def __init__(self, run: Run, number: int = 1) -> None:
        self.setup = setup = in_mode(run).setup
        train = setup.dataset.train
        if setup.dataset.source.is_sequences:
            raise InputError("a sequence model uses each weight at many positions, so no one path can be followed")
        if not 1 <= number <= len(train):
            raise InputError(f"a training example is from 1 to {len(train):,}; got {number}")
        self.x, y = train.x[number - 1 : number], train.y[number - 1 : number]
        self.label = float(y[0])
        self.targets = setup.objective.targets(y).astype(np.float64)
        self.importance = float(setup.objective.importance(y)[0])

        self.weights = run.state.weights.astype(np.float64)
        self.gradient = np.zeros_like(self.weights)
        vectors = Vectors(self.weights, self.gradient, run.state.statistics.astype(np.float64))
        self.network = Network(setup.architecture, vectors, batch=1, training=False)
        self.loss = self._forward()
        self._backward()

    def steepest(self, layer: int) -> Weight:
        """Return the weight that has the largest gradient in a layer."""
        sizes = np.abs(self.setup.architecture.layers[layer - 1].weights(self.gradient))
        row, unit = divmod(int(sizes.argmax()), sizes.shape[1])
        return Weight(layer, unit + 1, row + 1)

    def slopes(
        self, of: Tensor, indices: list[int], by: Tensor, at: int, backward: Callable[[], None]
    ) -> list[float]:
        """Return ∂of[index]/∂by[at] for each index. Each one is found by sending back a gradient of 1."""
        found = []
        for index in indices:
            of.grad.fill(0)
            of.grad[index] = 1
            backward()
            found.append(by.grad.item(at))
        self._backward()
        return found

    def nudge(self, weight: Weight, size: float) -> Nudge:
        """Estimate the gradient from forward passes alone."""
        position, network = weight.position(self.setup), self.network
        stage, before = network.stages[weight.layer - 1], self.weights.item(position)
        self.weights[position] = before - size
        below = self._forward()
        self.weights[position] = before + size
        above = self._forward()
        total = None if stage.block.spec.makes_maps else stage.sums.value.item(weight.unit - 1)
        output = network.output.value.item() if network.output.value.size == 1 else None
        self.weights[position] = before
        self._forward()
        one_sided, central = (above - self.loss) / size, (above - below) / (2 * size)
        return Nudge(size, total, output, above, below, one_sided, central)

    def _forward(self) -> float:
        return self.importance * self.setup.objective.loss.value(self.network.forward(self.x), self.targets).item()

    def _backward(self) -> None:
        output = self.network.output
        gradient = self.setup.objective.loss.gradient(output.value, self.targets, out=output.grad)
        output.grad[...] = self.importance * gradient
        self.network.backward()
