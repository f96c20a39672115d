"""Training steps a second without a browser, beside other frameworks.

nablab goes through `Run.advance`, so shuffling, validation, history and checkpoints all count.
Everything runs on one core, in turns, and the best turn counts, by the processor time that it took.
"""

import argparse
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from threadpoolctl import threadpool_info

from benchmarks.peers import PEERS, Train, pytorch_eager
from benchmarks.tables import print_header, print_row
from nablab_engine import Recipe, Run
from nablab_engine.training.setup import Setup

TURNS, TURN_SECONDS = 5, 0.4
FASHION = {"data.name": "fashion"}


def net(hidden: list[int], batch: int, optimiser: str, more: dict[str, Any] | None = None) -> dict[str, Any]:
    train = {
        "train.batch_size": batch,
        "train.optimizer": optimiser,
        "train.lr": 0.03 if optimiser == "sgd" else 1e-3,
    }
    return {"model.hidden": hidden, **train, **(more or {})}


NETS = {
    "2-4-2-1, 10, SGD": net([4, 2], 10, "sgd"),
    "2-8×6-1, 10, SGD": net([8] * 6, 10, "sgd"),
    "2-32×3-1, 32, Adam": net([32] * 3, 32, "adam"),
    "2-64×20-1, 64, Adam": net([64] * 20, 64, "adam"),
    "784-128-10, 64, Adam": net([128], 64, "adam", FASHION),
    "1024-256-128-10, 100, SGD": net([256, 128], 100, "sgd", {**FASHION, "data.pad": 2}),
    "28×28, conv 8, conv 16, 32, SGD": net([], 32, "sgd", {**FASHION, "model.conv": [8, 16]}),
}
RECALL = {"data.name": "recall", "data.length": 40, "model.embedding": 16}
# Each has 32 units or a width of 32, and takes batches of 32 with Adam. Only PyTorch stands beside them.
SEQUENCE_NETS = {
    **{f"recall over 40, {name.upper()}": RECALL | {"model.recurrent": name} for name in ("rnn", "gru", "lstm")},
    "reverse, one block": {"data.name": "reverse", "model.blocks": 1},
    "reverse, six blocks": {"data.name": "reverse", "model.blocks": 6},
    "names, two blocks": {"data.name": "names", "model.blocks": 2},
}


def start(settings: dict[str, Any]) -> Run:
    return Run(Recipe().updated(settings))


def nablab(run: Run) -> Train:
    def train(steps: int) -> int:
        if run.advance(steps).status != "running":
            raise RuntimeError(f"the run has halted: {run.status}")
        return steps

    return train


def rate_of(train: Train, steps: int) -> float:
    started = time.process_time()
    return train(steps) / (time.process_time() - started)


def best_rates(trainers: dict[str, Train], turns: int, seconds: float) -> dict[str, float]:
    """Each one's best rate, after a few steps to compile and to find out how many fill a turn."""
    for train in trainers.values():
        train(2)
    latest = {name: rate_of(train, 20) for name, train in trainers.items()}
    best = dict.fromkeys(trainers, 0.0)
    for _ in range(turns):
        for name, train in trainers.items():
            latest[name] = rate_of(train, 1 + int(latest[name] * seconds))
            best[name] = max(best[name], latest[name])
    return best


def compare_with_peers(nets: dict[str, dict[str, Any]], peers: dict[str, Callable[[Setup], Train]]) -> None:
    print_header("Net, batch, optimiser", "nablab", *(f"{name} (nablab ÷ it)" for name in peers))
    for label, settings in nets.items():
        run = start(settings)
        trainers = {"nablab": nablab(run)}
        for name, build in peers.items():
            with suppress(ModuleNotFoundError):
                trainers[name] = build(run.setup)
        rates = best_rates(trainers, TURNS, TURN_SECONDS)
        cells = {name: f"{rate:,.0f} ({rates['nablab'] / rate:.2f}×)" for name, rate in rates.items()}
        print_row(label, f"{rates['nablab']:,.0f}", *(cells.get(name, "not installed") for name in peers))


def time_to_learn_names(seeds: int = 20, goal: float = 2.1) -> None:
    """Each seed also has its own split. The loss is read from the run's curve, as the page shows it."""
    steps, seconds = [], []
    for seed in range(seeds):
        started, run = time.process_time(), start(SEQUENCE_NETS["names, two blocks"] | {"seed": seed})
        while run.history["validation_loss"].values[-1] >= goal and run.step < 5000:
            run.advance(32)
        if run.step < 5000:
            steps.append(run.step)
            seconds.append(time.process_time() - started)
    print(
        f"\nOn names, two blocks reach a validation loss under {goal} on {len(steps)} of {seeds} seeds, "
        f"in {min(steps):,} to {max(steps):,} steps and at most {max(seconds):.1f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["sequences", "others"], help="only these networks")
    part = parser.parse_args().part
    os.environ.setdefault("KERAS_BACKEND", "jax")
    os.environ["JAX_PLATFORMS"] = "cpu"
    if hasattr(os, "sched_setaffinity"):  # JAX takes a thread for every core that it may use
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    kernels = {pool.get("architecture", pool["internal_api"]) for pool in threadpool_info()}
    print(f"Training steps a second on one thread. NumPy's BLAS kernel: {', '.join(sorted(kernels))}.")
    if part != "sequences":
        compare_with_peers(NETS, PEERS)
    if part != "others":
        compare_with_peers(SEQUENCE_NETS, {"PyTorch eager": pytorch_eager})
        time_to_learn_names()


if __name__ == "__main__":
    main()
