"""The conditions that the engine computes under."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from nablab_engine.accelerate import one_accelerate_thread

blas = cache(ThreadpoolController)


@contextmanager
def steady_arithmetic() -> Iterator[None]:
    """Use one BLAS thread, so that sums round alike in every process. Let numbers overflow without a warning."""
    with blas().limit(limits=1, user_api="blas"), one_accelerate_thread(), np.errstate(all="ignore"):
        yield
