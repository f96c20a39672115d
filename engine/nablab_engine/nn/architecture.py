"""A list of specs, with a place for each of their arrays in the flat vectors."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import prod

import numpy as np

from nablab_engine.arrays import Booleans, Floats
from nablab_engine.nn.activations import ActivationSpec, Linear
from nablab_engine.nn.spec import Array, Slot, Spec

LOSS_ARRAYS = 8  # the targets and the loss take this many arrays of the output's size
INPUT_ARRAYS = 3  # the batch as it comes, its copy in the network, and that copy's gradient


class Node:
    """One spec, with the slots of its arrays by name."""

    def __init__(
        self, spec: Spec, branches: list[list["Node"]], positions: int, weights_at: int, statistics_at: int
    ) -> None:
        self.spec, self.branches, self.positions = spec, branches, positions  # its output's columns for an example
        self.parameters, self.span = end_to_end(spec.parameters, weights_at)
        self.statistics, self.statistics_span = end_to_end(spec.statistics, statistics_at)
        self.matrices = [slot for slot in self.parameters.values() if slot.array.start is None]


class Block:
    """This is what users call a layer: a node with a weight matrix, and the nodes before the next such node."""

    def __init__(self, nodes: list[Node]) -> None:
        self.nodes, self.first, self.spec = nodes, nodes[0], nodes[0].spec
        self.shape, matrix, span = self.spec.output_shape, self.first.matrices[0].array, self.first.span
        self.units, self.fan_in, self.fan_out = self.shape[0], matrix.shape[0], matrix.shape[1] * matrix.uses
        kinds = [node.spec.kind for node in nodes if type(node.spec) is ActivationSpec]
        self.activation, self.has_activation = kinds[0] if kinds else Linear, bool(kinds)
        self.slots = [slot for node in nodes for slot in node.parameters.values()]
        self.parameters = sum(slot.size for slot in self.slots)
        size = span.stop - span.start
        # This is the first node's parameters as one matrix, with a row for each input and a last row of biases.
        self.slot = Slot(span.start, size, Array((size // matrix.shape[1], matrix.shape[1])))

    def weights(self, flat: Floats) -> Floats:
        return self.first.matrices[0].of(flat)

    def biases(self, flat: Floats) -> Floats:
        return self.first.parameters["bias"].of(flat)


class Architecture:
    """It holds all that is known about a network before the network has any numbers."""

    def __init__(self, specs: Sequence[Spec]) -> None:
        self.specs, self.input_shape = specs, specs[0].input_shape
        self.parameters = self.statistics = 0  # the lengths of the flat vectors
        self.positions = 1  # how many columns the output has for each example
        self.chain = [self._place(spec) for spec in specs]
        self.nodes = list(in_order(self.chain))
        starts = [index for index, node in enumerate(self.nodes) if node.matrices]
        self.layers = [Block(self.nodes[start:stop]) for start, stop in pairwise([*starts, len(self.nodes)])]

        # These two measure one example's forward pass: its arithmetic, and its inputs and weighted sums.
        self.multiplications = sum(node.spec.cost.multiplications * node.positions for node in self.nodes)
        self.values = prod(self.input_shape) + sum(prod(b.shape) * b.first.positions for b in self.layers)
        self.values += sum(node.spec.cost.inner_values * node.positions for node in self.nodes)
        self.floats_per_example = floats_per_example(self.nodes)
        self.is_random = any(node.spec.is_random for node in self.nodes)

    def weight_mask(self) -> Booleans:
        """Mark the parameters that are weights, as opposed to biases and the norms' γ and β."""
        slots = [slot for node in self.nodes for slot in node.parameters.values()]
        return np.repeat([slot.array.start is None for slot in slots], [slot.size for slot in slots])

    def _place(self, spec: Spec) -> Node:
        branches = [[self._place(inner) for inner in branch] for branch in spec.branches]
        self.positions = spec.positions or self.positions
        node = Node(spec, branches, self.positions, self.parameters, self.statistics)
        self.parameters, self.statistics = node.span.stop, node.statistics_span.stop
        return node


def end_to_end(arrays: Mapping[str, Array], start: int) -> tuple[dict[str, Slot], slice]:
    """Give each array the next slot. Return the slots, and the span that they cover."""
    slots, stop = {}, start
    for name, array in arrays.items():
        slots[name] = Slot(stop, size := prod(array.shape), array)
        stop += size
    return slots, slice(start, stop)


def in_order(chain: Sequence[Node]) -> Iterator[Node]:
    """Yield a chain and all its branches, in the order of the forward pass."""
    for node in chain:
        for branch in node.branches:
            yield from in_order(branch)
        yield node


def floats_per_example(nodes: Sequence[Node]) -> int:
    """Count what a network in training holds for each example. Only one layer at a time has temporaries."""
    kept: float = INPUT_ARRAYS * prod(nodes[0].spec.input_shape)
    temporary: float = LOSS_ARRAYS * prod(nodes[-1].spec.output_shape) * nodes[-1].positions
    for index, node in enumerate(nodes):
        cost, size = node.spec.cost, prod(node.spec.output_shape)
        kept += (2 * size + cost.kept + (cost.kept_for_input_grad if index else 0)) * node.positions
        temporary = max(temporary, cost.temporary * node.positions)
    return int(kept + temporary)
