"""To take a batch from a data set or a generator would use it up, so this overhears those that `fit` takes."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import keras
import numpy as np

from nablab.watch.recorder.intercepting import Undo, listen
from nablab.watch.recorder.keras.probing import LARGEST_PROBE, array

# By backend: the module, class and function that give each batch. These names are private, so they are tested.
SOURCES = {
    "jax": ("keras.src.backend.jax.trainer", "", "_data_to_jax_arrays_on_devices"),
    "tensorflow": ("tensorflow.python.data.ops.optional_ops", "_OptionalImpl", "get_value"),
    "torch": ("keras.src.trainers.epoch_iterator", "EpochIterator", "__next__"),
}


def has_arrays(x: Any, y: Any) -> bool:
    return y is not None and all(hasattr(part, "shape") for part in keras.tree.flatten((x, y)))


def can_overhear(model: Any) -> bool:
    """Several steps in one execution take their batches unseen. A `train_step` of the script's may do anything."""
    is_plain = type(model).train_step is keras.Model.train_step and model.steps_per_execution == 1
    return is_plain and keras.backend.backend() in SOURCES


def overhear(on_batch: Callable[[Any], None]) -> Undo:
    module, owner, name = SOURCES[backend := keras.backend.backend()]
    source = import_module(module)

    def after(result: Any, *_: Any, **__: Any) -> None:
        if result is not None:
            on_batch(result[-1][0] if backend == "torch" else result)  # that one gives two steps and a list

    return listen(getattr(source, owner) if owner else source, name, after=after)


def rows_of(batch: Any) -> tuple[Any, Any, Any]:
    """Copy the first rows of a batch: the inputs, the targets, and their weights if it has any."""

    def some(part: Any) -> Any:
        rows = array(part[:LARGEST_PROBE])
        return rows.astype(np.float32 if rows.dtype.kind in "fb" else rows.dtype)

    return keras.utils.unpack_x_y_sample_weight(keras.tree.map_structure(some, batch, none_is_leaf=False))
