"""For commands that train many runs: spawned processes that each hold one copy of the data."""

import multiprocessing
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from typing import Self, TypeVar

from tqdm import tqdm

from nablab.hosting.memory import check_machine
from nablab.hosting.workers import CORES, WorkerLost, die_with_parent
from nablab_engine.data.source import Source
from nablab_engine.training.cost import admitting

Item = TypeVar("Item")
Result = TypeVar("Result")
Task = Callable[[Item, Source | None], Result]

held: Source | None = None  # in a worker


class Pool:
    def __init__(self, data: Source | None) -> None:
        self._executor = ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn"), start_worker, (data,))

    def map(self, task: Task[Item, Result], items: Sequence[Item]) -> list[Result]:
        """Each item's result, in order, behind a progress bar."""
        try:
            results = self._executor.map(partial(with_data, task), items)
            return list(tqdm(results, total=len(items), unit=" runs", leave=False, disable=None))
        except BrokenExecutor:
            raise WorkerLost("a worker process stopped, perhaps for want of memory") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        # After Ctrl-C, nobody wants to wait for the runs that are under way.
        for process in multiprocessing.active_children():
            process.kill()
        self._executor.shutdown()


def start_worker(data: Source | None) -> None:
    global held
    held = data
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=die_with_parent, daemon=True).start()


def with_data(task: Task[Item, Result], item: Item) -> Result:
    with admitting(check_machine):
        return task(item, held)
