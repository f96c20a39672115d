"""Reading tensors without changing them."""

from collections.abc import Callable, Iterator, Mapping
from math import sqrt
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nablab.watch.recorder.samples import MEASURED_VALUES, Array, stride

MOST_VALUES = 100_000


def is_at_hand(tensor: Tensor) -> bool:
    """Whether reading it is free. Reading a tensor on an accelerator waits for the work that is queued there."""
    return bool(tensor.is_cpu)


def is_plain(tensor: Tensor) -> bool:
    """A subclass may do anything when it is read. To read a sharded tensor on one rank alone would hang."""
    return type(tensor) in (Tensor, torch.nn.Parameter)


def array(tensor: Tensor) -> Array:
    """The result may share the tensor's memory, and PyTorch then refuses to enlarge that tensor."""
    if tensor.dtype in (torch.bfloat16, torch.float16):
        tensor = tensor.detach().float()
    return tensor.numpy(force=True)


def copied(tensor: Tensor) -> Array:
    """Read a tensor of the script's data, which the script may refill or resize."""
    return array(on_processor(tensor))


def readable(tensor: Tensor) -> Any:
    """Return an array if that needs no copy, since NumPy's small operations cost less. If not, return a tensor."""
    if tensor.is_sparse:
        tensor = tensor.coalesce().values()
    return tensor.data.numpy() if tensor.is_cpu and tensor.dtype is torch.float32 else tensor.detach()


def fetched(values: Array | Tensor) -> Array:
    return values if isinstance(values, np.ndarray) else array(values)


def sample(values: Array | Tensor, count: int = MEASURED_VALUES) -> Array:
    """Copy some values. A tensor of the same size always gives the same places."""
    flat = (values if isinstance(values, np.ndarray) else readable(values)).ravel()
    return fetched(flat[:: stride(len(flat), count)]).copy()


def some_rows(tensor: Tensor) -> Tensor:
    return tensor.detach()[:: 1 + tensor.numel() // MOST_VALUES] if tensor.dim() else tensor.detach()


def norm(values: Array | Tensor) -> float:
    """The values are `readable`."""
    if isinstance(values, np.ndarray):
        return sqrt((flat := values.ravel("K")).dot(flat))
    return float(torch.linalg.vector_norm(values))


def is_finite(tensor: Tensor) -> bool:
    return bool(tensor.detach().isfinite().all())


def tensors_in(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from tensors_in(item)


def mapped(function: Callable[[Tensor], Any], value: Any) -> Any:
    """Apply a function to each tensor in plain lists, tuples and dictionaries."""
    if isinstance(value, Tensor):
        return function(value)
    if type(value) is dict:
        return {key: mapped(function, item) for key, item in value.items()}
    return type(value)(mapped(function, item) for item in value) if type(value) in (list, tuple) else value


def on_processor(tensor: Tensor) -> Tensor:
    """Copies are kept in main memory, so that they take nothing from an accelerator."""
    return tensor.detach().to("cpu", copy=True)
