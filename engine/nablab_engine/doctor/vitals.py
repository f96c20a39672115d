"""What one set of weights does to the signal on its way forward, and to the gradient on its way back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nablab_engine.arrays import Booleans, Floats
from nablab_engine.training.machine import Machine

ROWS = 128


@dataclass(frozen=True)
class Vitals:
    """Arrays have an entry for each weight layer, input first; those about units leave out the output layer."""

    loss: float
    sizes: Floats  # the root mean square of the layer's sums
    spreads: Floats  # how much those differ from one example to the next
    grad_norms: Floats
    update_ratios: Floats
    weight_norms: Floats
    dead: Floats  # shares of the layer's units
    saturated: Floats
    clones: Floats  # units with the same weights as the layer's first

    @classmethod
    def of(cls, machine: Machine) -> Self:
        found, coming, weights = machine.evaluation(), machine.next_step(), machine.state.weights
        x = machine.evaluator.sample.x
        network = next(machine.evaluator.passes(x[:: 1 + len(x) // ROWS]))
        sums = [stage.sums.value.astype(np.float64) for stage in network.stages]
        return cls(
            found.train.loss,
            np.array([np.sqrt(np.square(z).mean()) for z in sums]),
            np.array([np.sqrt(z.var(axis=1).mean()) for z in sums]),
            coming.grad_norms,
            coming.update_ratios,
            coming.weight_norms,
            shares(found.dead),
            shares(found.saturated),
            np.array([clones(layer.weights(weights)) for layer in machine.setup.blueprint.layers[:-1]]),
        )


def shares(flags: list[Booleans]) -> Floats:
    return np.array([layer.mean() for layer in flags])


def clones(weights: Floats) -> float:
    """The share of the other units that copy the first. Rounding lets true copies drift a little apart."""
    first, others = weights[:, :1], weights[:, 1:]
    same = np.abs(others - first).max(axis=0) <= 1e-3 * np.abs(first).max()
    return float(same.mean()) if len(same) else 0.0
