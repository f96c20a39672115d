"""Random legal recipes near the limits, and a workspace that is worked as a page works it, with its memory traced.

For more recipes than the tests take: python -m tests.heavy_runs --count 200
"""

import argparse
import gc
import itertools
import json
import random
import tempfile
import time
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nablab.hosting import host
from nablab.hosting.workers import Tier
from nablab.workspace.storage import Storage
from nablab.workspace.turns import TurnRequest
from nablab_engine import Run, limits
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.training.cost import SCRATCH_BYTES

MB = 1_000_000
NAMES = ["readings", "diagnosis", "diagram", "metrics", "activations", "gradient_sizes", "slopes", "microscope"]
NAMES += ["step_valley", "boundary", "thumbnail", "points", "data_summary", "predictions", "feature_maps"]
VIEWS = {json.dumps([name, {}]) for name in NAMES}
# One more example in the batch would pass the limit on a step's multiplications.
HEAVIEST = {
    "data": {"name": "fashion"},
    "model": {"conv": [64, 128, 128], "pool": "none", "global_pool": "average"},
    "train": {"batch_size": 57},
}


class Tab:
    """One tab's workspace in this process, asked for turns as the server asks."""

    def __init__(self, folder, memory=None):
        self.address, self._tickets = host.Address("tab", Storage(Path(folder))), itertools.count()
        self.commands, self.answers, self.longest_turn, self.footprint = {}, {}, 0.0, 0
        self._memory, self._creation = memory, host.Creation(None, Tier.HEAVIEST)
        self.send("pause")

    @property
    def workspace(self):
        return host.HOSTED[self.address].workspace

    def post(self, kind, **fields):
        self.commands[ticket := next(self._tickets)] = {"type": kind, **fields}
        return ticket

    def turn(self, views=frozenset()):
        started = time.thread_time()
        request = TurnRequest(dict(self.commands), 0.02, set(views), set(), True, True, False, False)
        reply, memory = host.take_turn(self.address, request, self._memory, self._creation)
        self.longest_turn = max(self.longest_turn, time.thread_time() - started)
        self._creation, self.footprint = None, max(self.footprint, memory)
        self.answers |= reply.answers
        self.commands = {ticket: message for ticket, message in self.commands.items() if ticket not in self.answers}
        return reply

    def send(self, kind, **fields):
        ticket = self.post(kind, **fields)
        while ticket not in self.answers:
            self.turn()
        return self.answers[ticket]

    def look(self, views):
        while self.turn(views).wait == 0:
            pass

    def close(self):
        host.HOSTED.pop(self.address).scheduler.drop()


def random_case(seed):
    """A recipe that is near one limit or several, and any table that it needs."""
    luck = random.Random(seed)
    pick, table = luck.choice, None
    model = {
        "activation": pick(list(ACTIVATIONS)),
        "norm": pick(["none", "none", "batch", "layer"]),
        "dropout": pick([0, 0, 0.2]),
        "residual": pick([0, 0, 0.5]),
        "hidden": pick(
            [[], [32], [256] * 3, [limits.UNITS] * pick([1, 2, 4]), [pick([8, 128])] * limits.HIDDEN_LAYERS]
        ),
    }
    split = pick([[0.8, 0.1, 0.1], [0.8, 0.1, 0.1], [0.3, 0.6, 0.1]])
    match pick(["plane", "table", "images", "images"]):
        case "plane":
            data = {"name": pick(["spiral", "sine"]), "samples": pick([1000, 20_000, limits.SAMPLES])}
        case "table":
            data, table = {}, (*pick([(300_000, 12), (20_000, 1000), (3000, limits.TABLE_COLUMNS)]), pick([2, 100]))
        case _:
            side = pick([8, 28, 64, 128, limits.IMAGE_SIDE])
            data = {"name": pick(["digits", "digits", "fashion"]), "resize": [side, side]}
            data |= {"augment_shift": pick([0, 0, 2]), "validation_shift": pick([0, 0, 2])}
            model["conv"] = [pick([2, 8, 32, limits.FILTERS]) for _ in range(pick([0, 1, 2, 3]))]
            model |= {"pool": pick(["max", "average", "none"]), "global_pool": pick(["none", "max", "average"])}
    train = {"optimizer": pick(list(OPTIMISERS)), "batch_size": pick([2, 4, 32, 32, 256, 4096, 50_000])}
    return {"seed": seed, "data": data | {"split": split}, "model": model, "train": train}, table


def upload(storage, rows, columns, classes):
    """The data settings that name a random table, once it is in a storage."""
    luck = np.random.default_rng(0)
    x, y = luck.standard_normal((rows, columns), np.float32), np.arange(rows) % classes
    run = Run({"model": {"hidden": []}, "data": {"task": "binary" if classes == 2 else "multiclass"}}, (x, y))
    storage.keep_source(run.recipe.data, run.dataset.source)
    return run.recipe.data.model_dump()


@dataclass
class Result:
    refusal: str | None
    peak: int  # bytes, as traced
    counted: int  # bytes, as the workspace counted them
    longest_turn: float
    seconds: float


def work_through(recipe, table, folder, quota):
    """Open a run, train it, change it, rewind it, look at every view and store it."""
    tab = Tab(folder, quota)
    if table:
        recipe = recipe | {"data": upload(tab.address.storage, *table) | recipe["data"]}
    gc.collect()
    tracemalloc.start()
    started = time.thread_time()
    try:
        refusal = tab.send("open", recipe=recipe, step=2).get("error")
        if not refusal:
            tab.send("set", values={"train.lr": 0.001})
            tab.look(VIEWS)
            for step in (4, 3, 4):
                tab.send("seek", step=step)
                tab.send("arrive")
            tab.workspace.active.unsaved_seconds = float("inf")
            tab.turn()
            # The doctor works hardest on a run that has overflowed.
            tab.send("set", values={"model.init_gain": 1e30})
            tab.send("step_once")
            tab.look(VIEWS)
        peak = tracemalloc.get_traced_memory()[1]
        return Result(refusal, peak, tab.footprint + SCRATCH_BYTES, tab.longest_turn, time.thread_time() - started)
    finally:
        tracemalloc.stop()
        tab.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--quota-mb", type=int, default=500)
    arguments = parser.parse_args()
    host.warm_up()
    for seed in range(arguments.first, arguments.first + arguments.count):
        with tempfile.TemporaryDirectory() as folder:
            found = work_through(*random_case(seed), folder, arguments.quota_mb * MB)
        sizes = f"{found.peak / MB:4.0f} MB of {found.counted / MB:4.0f} counted"
        times = f"longest turn {found.longest_turn:.2f} s of {found.seconds:5.1f}"
        print(f"{seed:4} {sizes}, {times} {found.refusal or '':.60}", flush=True)
        assert found.peak <= found.counted <= arguments.quota_mb * MB


if __name__ == "__main__":
    main()
