"""A run's curves in a file: an array of steps and an array of values for each."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab_engine.saves.archive import Archive, Damaged
from nablab_engine.training.curves import CAPACITY, Curve
from nablab_engine.training.history import History


def arrays_of(history: History) -> dict[str, NDArray[Any]]:
    steps = {f"steps/{name}.npy": curve.steps for name, curve in history.items()}
    return steps | {f"values/{name}.npy": curve.values for name, curve in history.items()}


def read_history(archive: Archive, fresh: History, furthest: int) -> History:
    """Read the curves in a file. Each must be of the kind that a fresh run of the same recipe records."""
    history, kinds = fresh.until(-1), fresh.until(-1)
    kinds.add_batch_losses(0, np.empty(0))
    for name in archive.names("steps"):
        if name not in kinds:
            raise Damaged(f"its recipe records no curve named {name:.40}")
        like = kinds[name].values
        steps = archive.array(f"steps/{name}.npy", CAPACITY * 4)
        values = archive.array(f"values/{name}.npy", CAPACITY * prod(like.shape[1:]) * like.itemsize)
        if (
            steps.ndim != 1
            or steps.dtype != np.uint32
            or np.any(steps[1:] < steps[:-1])
            or np.any(steps > furthest)
        ):
            raise Damaged(f"the steps of its curve {name} are out of order")
        if (values.shape, values.dtype) != ((len(steps), *like.shape[1:]), like.dtype):
            raise Damaged(f"its curve {name} does not fit its recipe")
        history[name] = Curve(steps, values)
    return history
