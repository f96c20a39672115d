"""What `nablab.watch` costs a PyTorch script with its page open, beside TensorBoard's histograms.

    python -m benchmarks.watch_speed [SECONDS] [ROUNDS]

Plain and watched stretches alternate in one process, on one thread. It needs the `tensorboard` package.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

import nablab
from benchmarks.tables import print_header, print_row
from nablab.watch.recorder.attaching import Attachment
from tests.browsers import Tab, launched

MODELS = {
    "784-256-128-10": (
        lambda: [nn.Flatten(), nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)],
        64,
    ),
    "Two convolutions": (
        lambda: [
            *(nn.Conv2d(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(16, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(800, 64), nn.ReLU(), nn.Linear(64, 10)),
        ],
        32,
    ),
}


def seconds_of(work: Callable[[], object]) -> float:
    started = time.thread_time()
    work()
    return time.thread_time() - started


def measure(name: str, browser, seconds: float, rounds: int) -> None:
    layers, batch = MODELS[name]
    model, y = nn.Sequential(*layers()), torch.arange(batch) % 10
    optimiser, x = torch.optim.SGD(model.parameters(), 0.05, momentum=0.9), torch.randn(batch, 1, 28, 28)

    def step() -> None:
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x), y, label_smoothing=0.1).backward()
        optimiser.step()

    def mean_step() -> np.ndarray:
        """Return a step's seconds on the clock, and of the processor."""
        started, used, steps = time.perf_counter(), time.process_time(), 0
        while time.perf_counter() < started + seconds:
            step()
            steps += 1
        return np.array([time.perf_counter() - started, time.process_time() - used]) / steps

    def step_with_look() -> None:
        Attachment.present.recorder.is_looking = True
        step()

    for _ in range(50):
        step()
    plain, watched, looks, updates = [], [], [], []
    for _ in range(rounds):
        plain.append(mean_step())
        watcher = nablab.watch(model, optimiser, browser=False)
        tab = Tab(browser, watcher.url, 1366, 768)
        tab.page.wait_for_function("() => Boolean(window.Plotly)")
        tab.page.evaluate(
            "() => { window.steps = new Set(); lab.on('clock', () => steps.add(lab.state.clock.step)); }"
        )
        watched.append(mean_step())
        updates.append(tab.page.evaluate("steps.size") / seconds)
        tab.context.close()
        looks += [seconds_of(step_with_look) - seconds_of(step) for _ in range(32)]
        watcher.close()

    with tempfile.TemporaryDirectory() as folder, SummaryWriter(folder) as writer:

        def histograms() -> None:
            for key, tensor in model.named_parameters():
                writer.add_histogram(key, tensor)
                writer.add_histogram(f"{key}.grad", tensor.grad)

        board = median(seconds_of(histograms) for _ in range(15))
    slower = (f"{each:.1%}" for each in np.median(np.divide(watched, plain), axis=0) - 1)
    look = median(looks)
    times = (f"{1000 * each:.2f}" for each in (np.median(plain, axis=0)[1], look, board))
    print_row(name, *slower, f"{median(updates):.1f}", *times, f"{look / board:.3f}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    print_header(
        "Model",
        "Slower by",
        "In processor time",
        "Updates a second",
        "Step, ms",
        "Look, ms",
        "TensorBoard, ms",
        "Look ÷ TensorBoard",
    )
    given = [*map(float, sys.argv[1:]), *(10, 5)[len(sys.argv) - 1 :]]
    with launched() as chromium:
        for model_name in MODELS:
            measure(model_name, chromium, given[0], int(given[1]))
