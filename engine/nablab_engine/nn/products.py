"""Matrix products. In a browser NumPy has no BLAS, and its own `dot` is slow on large matrices."""

import sys
from collections.abc import Callable

import numpy as np

from nablab_engine.arrays import Floats

HAS_BLAS = sys.platform != "emscripten"
LONG_SUM = 100  # from this many terms, einsum is up to three times as quick as matmul
MANY_WEIGHTS = 400  # with fewer, choosing a method costs more than it saves


def product_without_blas(a: Floats, b: Floats, out: Floats | None = None) -> Floats:
    if a.shape[-1] < LONG_SUM:
        return np.matmul(a, b, out=out)
    # einsum adds several terms at once, if they are neighbours in memory.
    rows, columns = (each if each.strides[-1] == each.itemsize else each.copy() for each in (a, b.mT))
    return np.einsum("...ij,...kj->...ik", rows, columns, out=out)


matmul: Callable[..., Floats] = np.matmul if HAS_BLAS else product_without_blas


def quickest_product(weights: int) -> Callable[..., Floats]:
    """Return a function that does what `a.dot(b, out=out)` does, for a layer with this many weights."""
    return np.ndarray.dot if HAS_BLAS or weights < MANY_WEIGHTS else product_without_blas
