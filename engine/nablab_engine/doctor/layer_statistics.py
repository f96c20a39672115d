"""What one set of weights does to the signal on its way forward, and to the gradient on its way back."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nablab_engine.arrays import Booleans, Floats
from nablab_engine.training.inspection import Inspectable

ROWS = 128


@dataclass(frozen=True)
class LayerStatistics:
    """Each array has an entry for each weight layer, input first. The last three leave out the output layer."""

    loss: float
    rms: Floats  # the root mean square of the layer's sums
    spreads: Floats  # the standard deviation of the sums over the examples
    grad_norms: Floats
    weight_norms: Floats
    dead: Floats  # as a share of the layer's units
    saturated: Floats
    identical: Floats  # the share of units that have the same weights as the layer's first unit

    @classmethod
    def of(cls, run: Inspectable) -> Self:
        evaluation, next_step, x = run.evaluation(), run.next_step(), run.evaluator.sample.x
        network = next(run.evaluator.passes(x[:: 1 + len(x) // ROWS]))
        sums = [stage.sums.value.astype(np.float64) for stage in network.stages]
        hidden = [layer.weights(run.state.weights) for layer in run.setup.architecture.layers[:-1]]
        return cls(
            evaluation.train.loss,
            np.array([np.sqrt(np.square(z).mean()) for z in sums]),
            np.array([np.sqrt(z.var(axis=1).mean()) for z in sums]),
            next_step.grad_norms,
            next_step.weight_norms,
            shares(evaluation.dead),
            shares(evaluation.saturated),
            np.array([identical_share(weights) for weights in hidden]),
        )


def shares(flags: list[Booleans]) -> Floats:
    return np.array([layer.mean() for layer in flags])


def identical_share(weights: Floats) -> float:
    """The comparison has a tolerance, because rounding lets identical units drift a little apart."""
    first, others = weights[:, :1], weights[:, 1:]
    same = np.abs(others - first).max(axis=0) <= 1e-3 * np.abs(first).max()
    return float(same.mean()) if len(same) else 0.0
