"""Saving, loading, links, rewinding and export, in milliseconds of processor time (the best of three)."""

import io
import time
from collections.abc import Callable

import numpy as np

from nablab_engine import Recipe, Run, load, save
from nablab_engine.export import export_model
from nablab_engine.links import fragment_of, read_link


def milliseconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return 1000 * min(times)


def own_table(rows: int) -> Run:
    x = np.random.default_rng(0).normal(size=(rows, 10)).round(3)
    return Run({}, (x, x.sum(axis=1))).seek(100)


def many_changes() -> Run:
    changes = [{"step": step, "set": {"data.noise": step / 10_000}} for step in range(5000)]
    return Run(Recipe.check({"changes": changes})).seek(100)


RUNS: dict[str, Callable[[], Run]] = {
    "Default net, 100,000 steps": lambda: Run().seek(100_000),
    "784-128-10 on fashion, 2,000 steps": lambda: Run(
        {"data": {"name": "fashion"}, "model": {"hidden": [128]}}
    ).finish(),
    "Own table of 100,000 rows": lambda: own_table(100_000),
    "Own table of 1,000,000 rows": lambda: own_table(1_000_000),
    "5,000 changes of data": many_changes,
}


def row(run: Run) -> list[float]:
    file, end = io.BytesIO(), run.step
    save(run, file)
    checkpoints = [0, *(state.step for state in run.checkpoints), end]
    before_checkpoint = checkpoints[np.diff(checkpoints).argmax() + 1] - 1
    return [
        file.tell() / 1e6,
        milliseconds(lambda: save(run, io.BytesIO())),
        milliseconds(lambda: load(file)),
        milliseconds(lambda: read_link(fragment_of(run.recipe))),
        milliseconds(lambda: run.seek(before_checkpoint).seek(end)),
        milliseconds(lambda: export_model(run, io.BytesIO())),
    ]


if __name__ == "__main__":
    print("| Run | File, MB | Save | Load | Link, there and back | Longest rewind | Export |\n" + "|---" * 7 + "|")
    for name, make in RUNS.items():
        size, *times = row(make())
        print(f"| {name} | {size:.1f} | {' | '.join(f'{each:,.0f}' for each in times)} |", flush=True)
