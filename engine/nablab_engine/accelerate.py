"""Apple's Accelerate, which is NumPy's BLAS on macOS 14 and later, and which threadpoolctl cannot limit."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

FRAMEWORK = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
SINGLE_THREADED = 1  # BLAS_THREADING_SINGLE_THREADED


@cache
def library() -> ctypes.CDLL | None:
    """Accelerate, if it can be told how many threads to use, which it can from macOS 15."""
    found = ctypes.CDLL(FRAMEWORK) if sys.platform == "darwin" else None
    return found if hasattr(found, "BLASSetThreading") else None


@contextmanager
def one_accelerate_thread() -> Iterator[None]:
    """The setting belongs to the calling thread, which gets its own back afterwards."""
    if not (accelerate := library()):
        yield
        return
    before = accelerate.BLASGetThreading()
    accelerate.BLASSetThreading(SINGLE_THREADED)
    try:
        yield
    finally:
        accelerate.BLASSetThreading(before)
