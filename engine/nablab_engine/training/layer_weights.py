"""A run's flat vector of weights, cut into named arrays for a person to look at."""

from nablab_engine.arrays import Floats
from nablab_engine.training.measurements import describe_layers
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State


def weights_by_layer(setup: Setup, state: State) -> dict[str, dict[str, Floats]]:
    """A norm's arrays are listed with the layer before it, or as "inputs" if there is none."""
    architecture = setup.architecture
    groups = {"inputs": architecture.nodes[: architecture.nodes.index(architecture.layers[0].first)]}
    groups |= {
        info.name: block.nodes for info, block in zip(describe_layers(setup), architecture.layers, strict=True)
    }
    found: dict[str, dict[str, Floats]] = {}
    for layer, nodes in groups.items():
        norms = 0
        for node in (node for node in nodes if node.parameters):
            norms += not node.matrices
            prefix = "" if node.matrices else "norm_" if norms == 1 else f"norm{norms}_"
            arrays = {prefix + name: slot.of(state.weights).copy() for name, slot in node.parameters.items()}
            found.setdefault(layer, {}).update(arrays)
    return found
