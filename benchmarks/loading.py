"""Time and memory to read a table and make it ready to train on, from 100,000 rows to a million."""

import csv
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from nablab_engine import Run
from nablab_engine.data.loading import load_source
from nablab_engine.recipe import Data

SIZES = (100_000, 300_000, 1_000_000)
BLOCK = 10_000


def numbers(random: np.random.Generator, start: int) -> dict[str, np.ndarray]:
    """Eleven measurements and a class."""
    values = random.normal(50, 10, (11, BLOCK)).round(3)
    return {f"x{at}": column for at, column in enumerate(values)} | {"label": random.integers(2, size=BLOCK)}


def mixed(random: np.random.Generator, start: int) -> dict[str, np.ndarray]:
    """An id, a time, free text, categories, and numbers with decimal commas and gaps."""
    rows = np.arange(start, start + BLOCK)
    values = np.strings.replace(random.normal(50, 10, (4, BLOCK)).round(2).astype(str), ".", ",")
    values[random.random(values.shape) < 0.05] = "NA"
    return {
        "id": rows,
        "time": np.datetime64("2020-01-01T00:00") + rows,
        "name": np.strings.add("Item; no. ", random.integers(10**7, size=BLOCK).astype(str)),
        "city": random.choice(["Oslo", "Zürich", "Lima", "Pune"], BLOCK),
        **{f"x{at}": column for at, column in enumerate(values)},
        "label": random.choice(["yes", "no"], BLOCK),
    }


TABLES = {"12 columns of numbers": (numbers, ","), "9 mixed columns": (mixed, ";")}


def write(path: Path, table: str, rows: int) -> None:
    make, separator = TABLES[table]
    random = np.random.default_rng(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(make(random, 0))
        for start in range(0, rows, BLOCK):
            writer.writerows(zip(*(column.tolist() for column in make(random, start).values()), strict=True))


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(path: Path) -> tuple[float, float, float]:
    """Processor seconds to read and then to prepare, and the memory added at the peak."""
    before, started = peak_megabytes(), time.process_time()
    source = load_source(Data(file=str(path)), 0)
    read = time.process_time()
    Run({}, source)
    return read - started, time.process_time() - read, peak_megabytes() - before


def main() -> None:
    print("| Table | Rows | File, MB | Read, s | Split and encode, s | Peak memory, MB |\n|---|" + "--:|" * 5)
    # A new process for each, so that each has its own peak.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for table in TABLES:
            for rows in SIZES:
                write(path, table, rows)
                read, prepare, memory = pool.submit(measure, path).result()
                size = path.stat().st_size / 1e6
                print(
                    f"| {table} | {rows:,} | {size:.0f} | {read:.2f} | {prepare:.2f} | {memory:.0f} |", flush=True
                )


if __name__ == "__main__":
    main()
