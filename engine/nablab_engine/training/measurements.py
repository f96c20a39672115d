"""The readings that describe a run at one step."""

from dataclasses import dataclass

import numpy as np

from nablab_engine.training.evaluation import Score
from nablab_engine.training.machine import Machine


@dataclass(frozen=True)
class LayerReading:
    units: int
    grad_norm: float
    update_ratio: float
    dead: int
    saturated: int


@dataclass(frozen=True)
class BestReading:
    step: int
    loss: float


@dataclass(frozen=True)
class Measurements:
    step: int
    train: Score
    validation: Score
    best: BestReading | None  # none while no validation loss has been finite
    rate: float
    layers: list[LayerReading]  # one for each weight layer, input first


def measure(machine: Machine, whole: bool) -> Measurements:
    state, found, coming = machine.state, machine.evaluation(), machine.next_step()
    dead, saturated = ([*(int(flags.sum()) for flags in kind), 0] for kind in (found.dead, found.saturated))
    units = [layer.units for layer in machine.setup.blueprint.layers]
    readings = zip(units, coming.grad_norms.tolist(), coming.update_ratios.tolist(), dead, saturated, strict=True)

    # This step may fall between two scheduled evaluations, and be better than both.
    candidates = [BestReading(state.best.step, state.best.loss)] if state.best else []
    if np.isfinite(found.validation.loss):
        candidates.append(BestReading(state.step, found.validation.loss))
    best = min(candidates, key=lambda reading: reading.loss, default=None)

    train = machine.evaluator.score(machine.setup.dataset.train) if whole else found.train
    return Measurements(
        state.step, train, found.validation, best, coming.rate, [LayerReading(*r) for r in readings]
    )
