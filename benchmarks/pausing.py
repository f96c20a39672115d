"""How long Pause waits on the heaviest legal runs, each alone on a server for one person."""

import argparse
import random
import tempfile
import time

from benchmarks.tables import print_header, print_row
from nablab.hosting.store import Store
from tests.heavy_runs import HEAVIEST, VIEWS, upload
from tests.servers import Server
from tests.sockets import Visitor

LARGE_DIGITS = {"name": "digits", "resize": [256, 256], "split": [0.01, 0.005, 0.985]}
UNPOOLED = {"pool": "none", "global_pool": "max"}
SLOWEST = {"activation": "gelu", "norm": "batch", "dropout": 0.2}
CHANGES = [{"step": 1 + number // 60, "set": {"data.noise": number / 5000}} for number in range(4990)]
# Each is a recipe, and the rows, columns and classes of any table that it is on.
CASES = {
    "Fashion, convolutions 64-128-128, batch 57": (HEAVIEST, None),
    "Digits at 256×256, convolutions 64-64, batch 3": (
        {"data": LARGE_DIGITS, "model": {"conv": [64, 64], **UNPOOLED}, "train": {"batch_size": 3}},
        None,
    ),
    "One convolution of 25 million values, GELU and batch norm": (
        {"data": LARGE_DIGITS, "model": {"conv": [128], **UNPOOLED, **SLOWEST}, "train": {"batch_size": 3}},
        None,
    ),
    "5 layers of 1,024, batch 2,300": (
        {"data": {"samples": 100_000}, "model": {"hidden": [1024] * 5}, "train": {"batch_size": 2300}},
        None,
    ),
    "100,000 points and 4,990 changes to them": ({"data": {"samples": 100_000}, "changes": CHANGES}, None),
    "1,000,000 rows of 100 classes, half in validation": (
        {"data": {"split": [0.4, 0.5, 0.1]}, "train": {"batch_size": 150_000}},
        (1_000_000, 20, 100),
    ),
    "50,000 rows of 2,000 columns": ({"model": {"hidden": [1024] * 3}}, (50_000, 2000, 2)),
}


def waits(recipe, table, seconds):
    """The page opens the run and plays it at Max, with every view in turn and none, and keeps asking for Pause."""
    with tempfile.TemporaryDirectory() as store, Server(store) as server, Visitor(server.url) as visitor:
        if table:
            storage = Store(server.store).storage(visitor.http.cookies["nablab_visitor"])
            recipe = recipe | {"data": upload(storage, *table) | recipe.get("data", {})}
        page, found = visitor.page(), []
        page.send("set_speed", speed="max")
        opening, deadline = page.post("open", recipe=recipe), None
        while not deadline or time.monotonic() < deadline:
            page.watch(sorted(VIEWS) if len(found) // 10 % 2 else [])
            time.sleep(random.uniform(0, 0.5))
            started = time.perf_counter()
            page.send("pause")
            found.append(time.perf_counter() - started)
            page.send("play")
            if opening in page.answers:
                page.answer(opening)
                deadline = time.monotonic() + seconds
        return found, page.step


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=20, help="how long each run plays, once it is open")
    parser.add_argument("--case", type=int, choices=range(1, len(CASES) + 1), help="only this one")
    arguments = parser.parse_args()
    print_header("Run", "Pauses", "Median wait", "Longest wait", "Steps taken")
    for number, (label, case) in enumerate(CASES.items(), 1):
        if arguments.case in (None, number):
            found, step = waits(*case, arguments.seconds)
            print_row(
                label, str(len(found)), f"{sorted(found)[len(found) // 2]:.2f} s", f"{max(found):.2f} s", str(step)
            )


if __name__ == "__main__":
    main()
