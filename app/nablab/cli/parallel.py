"""Commands that train many runs use the same background workers as the server."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from tqdm import tqdm

from nablab.hosting.workers import CORES, Pool, Worker, WorkerLost, make_calls
from nablab.workspace.procedures import Calls, Place
from nablab_engine.data.source import Source

Train = Callable[[Any, Source | None], Any]
held: Source | None = None  # each worker holds one copy of the data


@contextmanager
def in_parallel(train: Train, data: Source | None) -> Iterator[Callable[[Sequence[Any]], list[Any]]]:
    """Gives a function that returns `train(item, data)` for each of its items, behind a progress bar."""

    def train_all(items: Sequence[Any]) -> list[Any]:
        results = [None] * len(items)

        def record(position: int, result: Any) -> None:
            results[position] = result
            bar.update()

        with tqdm(total=len(items), unit=" runs", leave=False, disable=None) as bar:
            calls = Calls(Place.BACKGROUND, with_data, [(train, item) for item in items], record)
            loop.run(make_calls(calls, pool.call))
        return results

    logging.getLogger("nablab").addHandler(logging.NullHandler())  # the error below is the only message
    with closing(Pool(CORES, partial(Worker, on_start=partial(hold, data)))) as pool, asyncio.Runner() as loop:
        try:
            yield train_all
        except WorkerLost:
            raise WorkerLost("a worker process stopped, perhaps for want of memory") from None


def hold(data: Source | None) -> None:
    global held
    held = data


def with_data(train: Train, item: Any) -> Any:
    return train(item, held)
