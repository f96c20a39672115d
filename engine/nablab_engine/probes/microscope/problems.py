"""Fresh problems, with numbers that are kind to mental arithmetic."""

import numpy as np

from nablab_engine.probes.microscope.example import Example
from nablab_engine.randomness import Stream
from nablab_engine.training.run import Run

# No 0 and no 1, which would let a forgotten term or factor go unnoticed.
WEIGHTS, INPUTS, TARGETS = (-2, -1.5, -0.5, 0.5, 1.5, 2), (-2, 0.5, 2), (-2, -1, 1, 2, 3)
LARGEST_ERROR = 3


def problem(seed: int, units: int) -> Run:
    """One input, some ReLU units, one output, half the squared error, and SGD at a rate of 0.1."""
    random = Stream(seed, "problem").at()
    while True:
        point = [float(random.choice(values)) for values in (INPUTS, TARGETS)]
        weights = [random.choice(WEIGHTS, shape).tolist() for shape in ((2, units), (units + 1, 1))]
        recipe = {
            "data": {"name": "points", "points": [point], "standardize": False},
            "model": {"hidden": [units], "weights": weights},
            "train": {"loss": "half_mse", "optimizer": "sgd", "lr": 0.1},
        }
        run = Run(recipe, dtype=np.float64)
        hidden, output = Example(run).network.stages
        # Some gradient must get through, and ReLU has no slope to ask for at exactly 0.
        if hidden.y.value.any() and hidden.sums.value.all() and 0 < abs(output.sums.grad.item()) <= LARGEST_ERROR:
            return run
