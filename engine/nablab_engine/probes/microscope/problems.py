"""This module makes practice problems, whose numbers are easy to work with by hand."""

import numpy as np

from nablab_engine.probes.microscope.example import Example
from nablab_engine.randomness import Stream
from nablab_engine.training.run import Run

# These leave out 0 and 1, which would let a forgotten term or factor go unnoticed.
WEIGHTS, INPUTS, TARGETS = (-2, -1.5, -0.5, 0.5, 1.5, 2), (-2, 0.5, 2), (-2, -1, 1, 2, 3)
LARGEST_ERROR = 3


def problem(seed: int, units: int) -> Run:
    """Make a run with one input, some ReLU units and one output. SGD lowers half the squared error."""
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
        if is_easy_by_hand(Example(run)):
            return run


def is_easy_by_hand(example: Example) -> bool:
    hidden, output = example.network.stages
    # Some gradient must get through. No sum may be exactly 0, because ReLU has no slope there.
    flows = hidden.y.value.any() and hidden.sums.value.all() and 0 < abs(output.sums.grad.item()) <= LARGEST_ERROR
    # A number that is used again must be exact to two decimal places, or its rounding would grow on the way.
    products = hidden.y.value * output.block.weights(example.weights)
    used_again = (hidden.sums.value, products, hidden.y.grad, example.gradient)
    return bool(flows) and not any((numbers * 100 % 1).any() for numbers in used_again)
