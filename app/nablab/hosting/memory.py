"""These checks refuse a run that would not fit in this machine's memory, or in a visitor's share of it."""

import sys
from contextvars import ContextVar

import psutil

from nablab.hosting.config import MB
from nablab_engine import InputError, Run
from nablab_engine.training.cost import Cost, peak_bytes

OUT_OF_MEMORY = "this machine ran out of memory: try a smaller network, batch or image size"
# This is the quota of the visitor whom the present request is for. A worker holds every run of that request to it.
QUOTA: ContextVar[int | None] = ContextVar("quota", default=None)


def free_bytes() -> int:
    """Returns the bytes that this process can still take, within any cap that `ulimit` has set."""
    free = psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        used = process.memory_info()
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                free = min(free, cap - taken)
    return free


def check_machine(run: Run, cost: Cost, spare: int = 0) -> None:
    """A run that is being changed has much of its memory already, so only its growth is counted."""
    needed = peak_bytes([cost]) - (peak_bytes([run.cost]) if hasattr(run, "cost") else 0)
    if needed > 0 and needed > (free := max(free_bytes() - spare, 0)):
        raise InputError(
            f"this run needs up to {needed / MB:,.0f} MB of memory, and this machine has {free / MB:,.0f} MB "
            "free: try a smaller network, batch or image size"
        )


def check_quota(quota: int | None, run: Run, cost: Cost) -> None:
    if quota is not None and (needed := peak_bytes([cost])) > quota:
        raise InputError(
            f"this run would take {needed / MB:,.0f} MB, and this server leaves you {max(quota, 0) / MB:,.0f} MB "
            "for it (--memory-mb): remove some runs under Compare, or try a smaller network or batch"
        )
    check_machine(run, cost)
