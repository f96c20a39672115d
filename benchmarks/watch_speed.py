"""What `nablab.watch` costs a PyTorch script with its page open, beside TensorBoard's histograms.

    python -m benchmarks.watch_speed [--rounds N] [MODEL...]

Each round is a plain stretch and a watched stretch of the same training, on one thread. It needs `tensorboard`.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from unittest.mock import patch

import numpy as np
import psutil
import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

import nablab
from benchmarks.tables import print_header, print_row
from nablab.watch.recorder.attaching import Attachment
from nablab.watch.recorder.examiner import CHECK_EVERY
from nablab.watch.recorder.pytorch.listener import KEPT_STEPS
from tests.browsers import Tab, launched

SETTLING_SECONDS = 0.25  # the page takes this long to start or stop updating
STRETCH_SECONDS = 0.4  # two looks. A shared machine's speed drifts, so many short rounds are better than a few
BINS = ("tensorflow", 64)  # TensorBoard's default, and a quicker choice. The better one counts
Work = Callable[[], object]


def narrow_layers() -> Iterator[nn.Module]:
    for _ in range(24):
        nn.init.orthogonal_((layer := nn.Linear(16, 16)).weight)
        yield from (layer, nn.Tanh())


# By name: the layers, and the shape of a batch. Narrow layers are the hardest case, since each call does so little.
MODELS: dict[str, tuple[Callable[[], list[nn.Module]], tuple[int, ...]]] = {
    "dense": (
        lambda: [nn.Linear(784, 256), nn.ReLU(), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 10)],
        (96, 784),
    ),
    "narrow": (lambda: [*narrow_layers(), nn.Linear(16, 10)], (16, 16)),
    "convolutions": (
        lambda: [
            *(nn.Conv2d(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(16, 32, 3), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Flatten(), nn.Linear(800, 64), nn.ReLU(), nn.Linear(64, 10)),
        ],
        (32, 1, 28, 28),
    ),
    "transformer": (
        lambda: [
            *(nn.TransformerEncoderLayer(128, 4, 512, batch_first=True) for _ in range(3)),
            *(nn.Flatten(), nn.Linear(16 * 128, 10)),
        ],
        (16, 16, 128),
    ),
}


@contextmanager
def unwatched() -> Iterator[None]:
    """Take the recorder's wrappers and hooks out of PyTorch for a while. The monitor and the page stay open."""
    optimisers = import_module("torch.optim.optimizer")
    with ExitStack() as stack:
        for owner in (nn.Module, nn.functional, torch.autograd):
            for name, wrapper in list(vars(owner).items()):
                if hasattr(wrapper, "__prepare_scriptable__") and hasattr(wrapper, "__wrapped__"):
                    stack.enter_context(patch.object(owner, name, wrapper.__wrapped__))
        for hooks in (optimisers._global_optimizer_pre_hooks, optimisers._global_optimizer_post_hooks):
            stack.enter_context(patch.dict(hooks, clear=True))
        yield


def clocks() -> np.ndarray:
    """The clock on the wall, and the processor time of this thread and of the whole process."""
    return np.array([time.perf_counter(), time.thread_time(), time.process_time()])


def timed(*works: Work) -> np.ndarray:
    started = clocks()
    for work in works:
        work()
    return clocks() - started


def mean_step(step: Work, seconds: float) -> np.ndarray:
    started, steps = clocks(), 0
    while time.perf_counter() < started[0] + seconds:
        step()
        steps += 1
    return (clocks() - started) / steps


def mean_extra(work: Work, step: Work) -> np.ndarray:
    """Return what a step with more work adds. The next step counts too, since it finds the caches colder."""
    extras, deadline = [], time.perf_counter() + 2
    while not extras or time.perf_counter() < deadline:
        # Only one look in several repeats the checks, so each mean is over that many.
        extras.append(np.mean([timed(work, step) - timed(step, step) for _ in range(CHECK_EVERY)], axis=0))
    return np.median(extras, axis=0)


def error_of_median(values: np.ndarray) -> float:
    return float(np.median(np.random.default_rng(0).choice(values, (1000, len(values))), axis=1).std())


def others_seconds() -> float:
    """The processor time of the monitor and the browser."""
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children(recursive=True))


def slowing(step: Work, tab: Tab, rounds: int) -> list[str]:
    tab.page.wait_for_function("() => Boolean(window.Plotly)")
    tab.page.evaluate("() => { window.steps = new Set(); lab.on('clock', () => steps.add(lab.state.clock.step)); }")
    plain, watched, updates, others = [], [], 0, 0.0
    for _ in range(rounds):
        with unwatched():
            mean_step(step, SETTLING_SECONDS)
            plain.append(mean_step(step, STRETCH_SECONDS))
        updates, others = updates - tab.page.evaluate("steps.size"), others - others_seconds()
        mean_step(step, SETTLING_SECONDS)
        watched.append(mean_step(step, STRETCH_SECONDS))
        updates, others = updates + tab.page.evaluate("steps.size"), others + others_seconds()
    excess, seconds = (np.divide(watched, plain) - 1)[:, :2].T, rounds * (STRETCH_SECONDS + SETTLING_SECONDS)
    shares = (f"{np.median(each):.1%} ± {error_of_median(each):.1%}" for each in excess)
    return [
        f"{1000 * np.median(plain, axis=0)[1]:.2f}",
        *shares,
        f"{updates / seconds:.1f}",
        f"{others / seconds:.2f}",
    ]


def looking(step: Work, model: nn.Module) -> list[str]:
    def step_with(is_looking: bool) -> None:
        Attachment.present.recorder.is_looking = is_looking
        step()

    def step_with_histograms(bins: str | int) -> None:
        step()
        for key, tensor in model.named_parameters():
            writer.add_histogram(key, tensor, bins=bins)
            writer.add_histogram(f"{key}.grad", tensor.grad, bins=bins)
        writer.flush()  # TensorBoard's own thread does part of its work, in the script's process

    look = mean_extra(partial(step_with, True), partial(step_with, False))
    with unwatched(), tempfile.TemporaryDirectory() as folder, SummaryWriter(folder) as writer:
        board = np.min([mean_extra(partial(step_with_histograms, bins), step) for bins in BINS], axis=0)
    return [f"{1000 * look[2]:.2f}", f"{1000 * board[2]:.1f}", *(f"{each:.3f}" for each in (look / board)[:0:-1])]


def measure(name: str, browser: object, rounds: int) -> tuple[list[str], list[str]]:
    torch.manual_seed(0)
    layers, shape = MODELS[name]
    model, x, y = nn.Sequential(*layers()), torch.randn(shape), torch.arange(shape[0]) % 10
    optimiser = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)

    def step() -> None:
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x), y, label_smoothing=0.1).backward()
        optimiser.step()

    mean_step(step, SETTLING_SECONDS)
    plain, started = mean_step(step, SETTLING_SECONDS), time.perf_counter()
    watcher = nablab.watch(model, optimiser, browser=False)
    # The start is the wait for the monitor, and the extra work in the first steps.
    start = time.perf_counter() - started + (timed(*[step] * KEPT_STEPS) - KEPT_STEPS * plain)[1]
    tab = Tab(browser, watcher.url, 1366, 768)
    rows = [*slowing(step, tab, rounds), f"{start:.1f}"], looking(step, model)
    tab.context.close()
    watcher.close()
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=", ".join(MODELS))
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    with launched() as browser:
        results = {name: measure(name, browser, arguments.rounds) for name in arguments.models}
    tables = (
        ("Step, ms", "Slower by", "In processor time", "Updates a second", "Monitor and page, cores", "Start, s"),
        ("Look, ms", "TensorBoard, ms", "Look ÷ TensorBoard", "On the training thread alone"),
    )
    for at, headings in enumerate(tables):
        print_header("Model", *headings)
        for name, rows in results.items():
            print_row(name, *rows[at])


if __name__ == "__main__":
    main()
