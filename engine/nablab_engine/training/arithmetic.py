"""The conditions that the engine computes under."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from nablab_engine.accelerate import one_accelerate_thread


@cache
def blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> AbstractContextManager[object]:
    """These contexts nest several deep in every frame, and looking is far quicker than setting the limit again."""
    is_limited = all(library.num_threads == 1 for library in blas().lib_controllers)
    return nullcontext() if is_limited else blas().limit(limits=1)


@contextmanager
def steady_arithmetic() -> Iterator[None]:
    """Use one BLAS thread, so that sums round alike in every process. Let numbers overflow without a warning."""
    with one_blas_thread(), one_accelerate_thread(), np.errstate(all="ignore"):
        yield
