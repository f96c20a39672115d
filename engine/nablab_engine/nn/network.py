"""An architecture, built as layers for one size of batch."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.nn.activations import Activation
from nablab_engine.nn.architecture import Architecture, Block, Node
from nablab_engine.nn.layer import Layer, Tensor
from nablab_engine.nn.norms import Norm
from nablab_engine.nn.spec import Context
from nablab_engine.yielding import yield_point

LONG_PASS = 4_000_000  # multiplications; a shorter pass has no yield points, which would slow it


class Vectors(NamedTuple):
    """The flat vectors that a network's layers hold views of."""

    weights: Floats
    gradient: Floats
    statistics: Floats


class Stage:
    """It holds the layers and tensors of one block, so that probes can read them."""

    def __init__(self, block: Block, layers: list[Layer]) -> None:
        self.block, self.weighted = block, layers[0]
        self.x, self.sums = self.weighted.x, self.weighted.y
        self.norm = next((layer for layer in layers if isinstance(layer, Norm)), None)
        self.activation = next((layer for layer in layers if isinstance(layer, Activation)), None)
        self.y = layers[-1].y  # what it hands on, after any pooling, dropout and residual connection


class Network:
    """Each network has buffers of its own, so that evaluating never overwrites what training needs.

    In `training`, batch norm measures each batch, and dropout draws its masks from `random`, if that is given.
    """

    def __init__(
        self,
        architecture: Architecture,
        vectors: Vectors,
        batch: int,
        training: bool = False,
        random: np.random.Generator | None = None,
    ) -> None:
        self._blocks, self._vectors, self._training, self._random = architecture.layers, vectors, training, random
        self._is_long = batch * architecture.multiplications > LONG_PASS
        self.input = Tensor(
            architecture.input_shape, batch, vectors.weights.dtype, architecture.specs[0].input_order
        )
        self.input.needs_grad = False
        self._examples = self.input.value.T
        self.layers: dict[Node, Layer] = {}
        self.output = self._connect(architecture.chain, self.input)

        self._forward: list[Callable[[], None]] = []
        self._backward: list[Callable[[], None]] = []
        pause = [yield_point] if self._is_long else []
        for layer in self.layers.values():
            adding = [layer.y.add_gradients] if len(layer.y.reader_grads) > 1 else []
            self._forward += [*pause, layer.forward]
            self._backward += [layer.backward, *adding, *pause]
        self._backward.reverse()

    @cached_property
    def stages(self) -> list[Stage]:
        return [Stage(block, [self.layers[n] for n in block.nodes if n in self.layers]) for block in self._blocks]

    def forward(self, x: Floats) -> Floats:
        """Take a row for each example, and return the output layer's sums, with a column for each example."""
        self._examples[...] = x
        for forward in self._forward:
            forward()
        return self.output.value

    def backward(self) -> None:
        """Compute the gradient of every parameter from `output.grad`."""
        for backward in self._backward:
            backward()

    def _connect(self, chain: list[Node], x: Tensor) -> Tensor:
        """Build a chain of layers that starts at x, and return its last output."""
        for node in chain:
            branches = [self._connect(branch, x) for branch in node.branches] if node.branches else []
            context = Context(
                self._vectors, node.parameters, node.statistics, node.span, branches, self._training, self._random
            )
            if layer := node.spec.build(x, context):
                self.layers[node], x = layer, layer.y
            if self._is_long:
                yield_point()
        return x
