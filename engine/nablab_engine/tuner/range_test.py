"""The learning-rate range test: what each rate would do to the loss, from the present weights.

The usual test raises the rate within one run, so each rate inherits the work of those before it.
Here every rate starts from the same weights and sees the same batches.
"""

from dataclasses import dataclass
from math import inf

import numpy as np

from nablab_engine.doctor.budget import affordable_steps
from nablab_engine.probes.observed import TriesSteps
from nablab_engine.training.arithmetic import steady_arithmetic

# Under these settings, every step uses the learning rate exactly as it is given.
STEADY_RATE = {"train.schedule": "constant", "train.warmup": 0}
RATES = [float(f"{digits}e{power}") for power in range(-6, 2) for digits in (1, 2, 5)]
LEAST_GAIN = 0.01  # the share of the loss that a rate must remove to be worth suggesting


@dataclass(frozen=True)
class RangeTest:
    step: int
    steps: int  # taken at each rate
    start: float  # the training loss before them
    rates: list[float]
    losses: list[float]  # infinite where the rate overflowed
    suggested: float | None  # none if no rate lowers the loss


@steady_arithmetic()
def range_test(run: TriesSteps) -> RangeTest:
    steps = affordable_steps(run, 2e8, least=5, most=100)
    losses = [run.loss_after(STEADY_RATE | {"train.lr": rate}, steps) for rate in RATES]
    start = run.measure().train.loss
    return RangeTest(run.step, steps, start, RATES, losses, suggestion(start, losses))


def suggestion(start: float, losses: list[float]) -> float | None:
    """Pick the best rate with a safety margin. Each rate is judged by the worse of its loss and the next rate's."""
    cautious = np.maximum(losses, [*losses[1:], inf])
    best = int(cautious.argmin())
    return RATES[best] if cautious[best] < (1 - LEAST_GAIN) * start else None
