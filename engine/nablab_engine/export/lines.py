"""Each spec writes its own lines for a framework. This module asks them in turn, branches first."""

from collections.abc import Callable, Sequence

from nablab_engine.nn.architecture import Node
from nablab_engine.nn.source import Line
from nablab_engine.nn.spec import Export
from nablab_engine.training.run import Run

# A writer returns one node's lines. Its last argument says whether the node's layer is frozen.
Writer = Callable[[Node, Export, bool], Sequence[Line]]


def lines_of(run: Run, chain: list[Node], write: Writer) -> list[Line]:
    layers, lines = run.setup.architecture.layers, list[Line]()
    for node in chain:
        arrays = {name: slot.of(run.state.weights) for name, slot in node.parameters.items()}
        arrays |= {name: slot.of(run.state.statistics) for name, slot in node.statistics.items()}
        branches = [lines_of(run, branch, write) for branch in node.branches]
        frozen = any(node in layers[number - 1].nodes for number in run.settings.train.frozen)
        lines += write(node, Export(arrays, branches, {}), frozen and bool(node.parameters))
    return lines
