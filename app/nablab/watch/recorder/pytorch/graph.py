"""Reading a loss's autograd graph, just before the backward pass.

The graph shows what was computed, functional calls included, and holds the values that the backward pass needs.
So a look needs no hook on any module. The `_raw_saved` and `_input_metadata` names are private, so they are tested.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from operator import methodcaller
from typing import Any

from torch import Tensor

from nablab.watch.recorder.pytorch.tensors import is_plain

Node = Any
ACTIVATIONS = {
    "Relu": "relu", "Tanh": "tanh", "Sigmoid": "sigmoid", "Softmax": "softmax", "LogSoftmax": "log_softmax",
    "Gelu": "gelu", "Silu": "silu", "LeakyRelu": "leaky_relu", "Elu": "elu", "Softplus": "softplus", "Mish": "mish",
    "Hardtanh": "hardtanh", "Hardswish": "hardswish",
}  # fmt: skip
VIEWS = {
    "T", "Transpose", "Permute", "View", "UnsafeView", "ReshapeAlias", "Squeeze", "Unsqueeze", "Expand", "ToCopy",
    "Clone", "Select", "Slice", "Alias",
}  # fmt: skip
LINEAR = {*VIEWS, "Addmm", "Mm", "Add", "Mul", "Convolution", "NativeBatchNorm", "AccumulateGrad"}
HAS_NO_SLOPE = {"Round", "Sign", "Floor", "Ceil"}
LOSS_NODES = 12  # a loss that is written by hand is among this many last operations


def operation(node: Node) -> str:
    return type(node).__name__.partition("Backward")[0]


def saved(node: Node, *names: str) -> Tensor | None:
    """Return the first of these tensors that a node holds. To unpack a checkpointed one would recompute it."""
    for name in names:
        if (kept := getattr(node, f"_raw_saved_{name}", None)) is not None:
            return data if kept.unpack_hook is None and is_plain(data := kept.data) else None
    return None


def activation_of(node: Node | None) -> str:
    return ACTIVATIONS.get(operation(node), "") if node else ""


def last_function(node: Node | None) -> Node | None:
    """Return the node that last changed the values, rather than only their shape."""
    while node and operation(node) in VIEWS:
        node = node.next_functions[0][0]
    return node


def shape_of(node: Node, output: int = 0) -> tuple[int, ...]:
    return tuple(node._input_metadata[output].shape)


@dataclass
class Flow:
    """What comes out of one weight layer."""

    is_convolution: bool
    activation: str = ""
    outputs: Tensor | None = None  # after the activation, if there is one


class Graph:
    def __init__(self, roots: Collection[Tensor]) -> None:
        self.inputs: dict[Node, list[Node]] = {}
        self.leaves: dict[Node, Tensor] = {}
        waiting = [root.grad_fn for root in roots if root.grad_fn]
        while waiting:
            if type(node := waiting.pop()).__name__ == "AccumulateGrad":
                self.leaves[node] = node.variable
            elif node not in self.inputs:
                self.inputs[node] = inputs = [earlier for earlier, _ in node.next_functions if earlier]
                waiting += inputs
        self.nodes = sorted(self.inputs, key=methodcaller("_sequence_nr"))  # in the order of the forward pass

    def has(self, operations: Collection[str]) -> str | None:
        return next((name for node in self.nodes if (name := operation(node)) in operations), None)

    def has_penalty(self) -> bool:
        """Whether the loss takes the size of some weights."""
        sizes = [node for node in self.nodes if operation(node) in ("Pow", "Abs", "LinalgVectorNorm", "Norm")]
        return any(earlier in self.leaves for node in sizes for earlier in self.inputs[node])

    def repeats_softmax(self) -> bool:
        last = [node for node in self.nodes[-LOSS_NODES:] if activation_of(node).endswith("softmax")]
        return any(activation_of(last_function(self.inputs[node][0])) == "softmax" for node in last)

    def walk(self, layer_of: dict[int, str]) -> Iterator[tuple[Node, str | None, str | None]]:
        """Yield each operation, the layer whose weights it applies, and the last layer before it."""
        weights = {node: layer_of[id(leaf)] for node, leaf in self.leaves.items() if id(leaf) in layer_of}
        sources: dict[Node, tuple[int, str]] = {}
        for position, node in enumerate(self.nodes):
            inputs, layer, source = self.inputs[node], None, None
            for earlier in inputs:
                if earlier in weights:
                    layer = layer or weights[earlier]
                elif earlier in sources and (not source or sources[earlier] > source):
                    source = sources[earlier]
            if layer and len(inputs) == 1 and operation(node) in VIEWS:
                weights[node] = layer
                continue
            if found := (position, layer) if layer else source:
                sources[node] = found
            yield node, layer, source and source[1]

    def flows(self, layer_of: dict[int, str]) -> tuple[dict[str, Flow], Tensor | None]:
        """Return what comes out of each layer, and what goes into the first."""
        flows: dict[str, Flow] = {}
        first = None
        for node, layer, source in self.walk(layer_of):
            name = operation(node)
            if layer:
                flows.setdefault(layer, Flow(name == "Convolution"))
                if not source and first is None:
                    first = saved(node, "mat1", "input", "self")
                if source and source != layer and flows[source].outputs is None:
                    flows[source].outputs = saved(node, "mat1", "input", "self")
            elif source and name in ACTIVATIONS and not flows[source].activation and flows[source].outputs is None:
                flows[source].activation = ACTIVATIONS[name]
                flows[source].outputs = saved(node, "result") if name in ("Relu", "Tanh", "Sigmoid") else None
        return flows, first

    def broadcast(self) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
        """Find a column of outputs that a hand-written loss combines with a row of targets, and so makes square."""
        for node in self.nodes[-LOSS_NODES:]:
            if operation(node) in ("Sub", "Mul") and len(self.inputs[node]) == 1:
                own = next(shape_of(*edge) for edge in node.next_functions if edge[0])
                rows = max(own, default=0)
                if rows > 3 and own in ((rows,), (rows, 1)) and shape_of(node) == (rows, rows):
                    return own, shape_of(node)
        return None


def is_linear(node: Node | None) -> bool:
    """Whether nothing but linear operations lead to a node."""
    seen, waiting = set(), [node]
    while waiting:
        if (node := waiting.pop()) and node not in seen:
            if operation(node) not in LINEAR:
                return False
            seen.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    return True
