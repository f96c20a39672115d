"""Calling a user's function, so that it can neither spoil the run's arrays nor fail without saying where."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.errors import PartError


@dataclass(frozen=True)
class Guarded:
    title: str  # such as "the slope of your activation mish"
    function: Callable[..., Any]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise PartError(f"{self.title} should be a function; got {self.function!r:.60}")

    def __call__(self, *arrays: Floats) -> Floats:
        """Call a function that gives an array of the same shape and type as its first argument."""
        return self.as_array(self.result(*arrays), arrays[0].shape).astype(arrays[0].dtype, copy=False)

    def result(self, *arguments: object) -> Any:
        try:
            return self.function(*(each.copy() if isinstance(each, np.ndarray) else each for each in arguments))
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            file = getattr(getattr(self.function, "__code__", None), "co_filename", None)
            raise PartError(f"{self.title} raised {fault_in(error, file)}") from error

    def as_array(self, result: Any, shape: tuple[int, ...]) -> Floats:
        """A single number stands for an array that is full of it."""
        is_array = isinstance(result, np.ndarray | np.generic | int | float)
        if not is_array or (array := np.asarray(result)).dtype.kind not in "biuf":
            got = f"an array of {result.dtype}" if isinstance(result, np.ndarray) else f"{result!r:.60}"
            raise PartError(f"{self.title} should return a NumPy array of real numbers; got {got}")
        if array.ndim and array.shape != shape:
            raise PartError(f"{self.title} should return an array of shape {shape}; got {array.shape}")
        return array if array.ndim else np.full(shape, array)


def fault_in(error: BaseException, file: str | None) -> str:
    """Describe an exception by the last line that it passed in the user's file."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    where = f" at line {lines[-1]} of {Path(str(file)).name}" if lines else ""
    return f"{type(error).__name__}{where}: {error!s:.300}".removesuffix(": ")
