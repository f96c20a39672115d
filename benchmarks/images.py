"""What networks reach on images, and the memory that a large image file takes.

python -m benchmarks.images [SVHN_FILE] [--seeds N]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import h5py
import numpy as np

from nablab_engine import Recipe, Run

Values = dict[str, Any]

DENSE: Values = {
    "steps": 2400,
    "model.hidden": [256, 128],
    "train.optimizer": "sgd",
    "train.lr": 0.1,
    "train.batch_size": 100,
}
CNN: Values = {"steps": 2000, "model.hidden": [64], "train.lr": 0.003, "train.schedule": "cosine"}
CROP: Values = {"data.crop": [0, 32, 8, 24]}
SVHN = {
    "default settings": {},
    "256-128, raw": DENSE,
    "256-128, each pixel standardised": DENSE | {"data.standardize": True},
    "256-128, crop": DENSE | CROP,
    "256-128, crop and signed Sobel x": DENSE | CROP | {"data.filter": "sobel_x"},
    "256-128, crop and Sobel magnitude": DENSE | CROP | {"data.filter": "sobel"},
    "CNN 16-32 with batch norm, raw": CNN | {"model.conv": [16, 32], "model.norm": "batch"},
}
FASHION = {"default settings": {}, "CNN 8-16": CNN | {"model.conv": [8, 16]}}
LOOKS = 30  # one an epoch, for the dense networks on 8,000 images


def accuracies(values: Values, seed: int) -> tuple[float, float, float]:
    """Validation accuracy at the last step and at the best look, and the processor time taken."""
    run = Run(Recipe().updated(values | {"seed": seed}))
    started = time.process_time()
    steps = np.linspace(0, run.recipe.steps, LOOKS + 1, dtype=int)[1:].tolist()
    found = [run.seek(step).evaluator.score(run.dataset.validation).accuracy or 0 for step in steps]
    return found[-1], max(found), time.process_time() - started


def print_accuracies(cases: dict[str, Values], seeds: int) -> None:
    print("| Data and network | Last step: median (range) | Best look: median | CPU seconds |\n|---|---|---|---|")
    for name, values in cases.items():
        last, best, seconds = zip(*(accuracies(values, seed) for seed in range(seeds)), strict=True)
        spread = f"{median(last):.1%} ({min(last):.1%} to {max(last):.1%})"
        print(f"| {name} | {spread} | {median(best):.1%} | {median(seconds):.0f} |", flush=True)


def write_large_file(path: Path, overlapping: bool) -> None:
    """120,000 float32 images of 32×32. If `overlapping`, validation repeats training and test."""
    blocks = {"train": range(42), "test": range(42, 60), "val": range(60) if overlapping else range(60, 120)}
    with h5py.File(path, "w") as file:
        for split, seeds in blocks.items():
            images = file.create_dataset(f"X_{split}", (1000 * len(seeds), 32, 32), np.float32)
            file[f"y_{split}"] = np.arange(len(images)) % 10
            for block, seed in enumerate(seeds):
                images[1000 * block : 1000 * (block + 1)] = 255 * np.random.default_rng(seed).random((1000, 32, 32))


def peak_megabytes(path: Path) -> float:
    """The most memory that `nablab train` holds while it reads a file and trains on it."""
    settings = DENSE | {"steps": 200, "data.file": path, "data.filter": "sobel_x", "data.standardize": "true"}
    command = [
        sys.executable,
        "-m",
        "nablab",
        "train",
        *(f"--set={key}={value}" for key, value in settings.items()),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("nablab train failed")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def print_memory() -> None:
    print("| HDF5 file | Size | Peak memory |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.h5"
        for name, overlapping in {"splits overlap": True, "all images differ": False}.items():
            write_large_file(path, overlapping)
            print(f"| {name} | {path.stat().st_size / 1e6:.0f} MB | {peak_megabytes(path):.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("svhn", nargs="?", help="10,000 grey Street View House Numbers digits, as X and y")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()

    print_memory()  # first, since a child process starts with its parent's peak
    print()
    cases = {f"fashion, {name}": values | {"data.name": "fashion"} for name, values in FASHION.items()}
    if arguments.svhn:
        data = {"data.file": arguments.svhn, "data.split": [0.8, 0.2, 0]}
        cases |= {f"SVHN, {name}": values | data for name, values in SVHN.items()}
    print_accuracies(cases, arguments.seeds)


if __name__ == "__main__":
    main()
