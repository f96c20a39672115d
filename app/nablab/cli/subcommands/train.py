"""Run a recipe without a browser."""

import argparse
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from math import prod
from threading import Event
from typing import Any

from tqdm import tqdm

from nablab.cli.terminal import add_recipe_arguments, link_to, print_json, print_table, printable, run_from, tell
from nablab_engine import Run, save
from nablab_engine.files import check_destination

SLICE_SECONDS = 0.1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser)
    parser.add_argument(
        "--save", metavar="FILE.nablab", help="save the run, with the rows of your own data; Ctrl-C saves it too"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    if arguments.save is not None:
        check_destination(arguments.save, ".nablab")
    trained = run_from(arguments)
    for note in trained.dataset.notes:
        tell(note)
    with interruption() as interrupted:
        seconds = train(trained, interrupted)
        if interrupted.is_set():
            tell(f"Interrupted at step {trained.step:,}.")
        if arguments.save:
            save(trained, arguments.save)
            rows = ", with the rows of your data." if trained.recipe.data.digest else ""
            tell(f"Saved {arguments.save}{rows}")
    if interrupted.is_set():
        raise KeyboardInterrupt
    result = result_of(trained, seconds)
    if arguments.json:
        print_json(result)
    else:
        print_summary(trained, result)
    return 0


@contextmanager
def interruption() -> Iterator[Event]:
    """Turns Ctrl-C into a flag, since a step that is cut short would leave the weights half updated."""
    flag = Event()
    before = {number: signal.signal(number, lambda *_: flag.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield flag
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def train(trained: Run, interrupted: Event) -> float:
    """Go to the recipe's last step behind a progress bar, and return the seconds that it took."""
    last = trained.recipe.steps
    with tqdm(total=last, initial=min(trained.step, last), unit=" steps", leave=False, disable=None) as bar:
        started = time.perf_counter()
        while not interrupted.is_set():
            bar.update(trained.seek(last, SLICE_SECONDS).step - bar.n)
            if trained.step == last or trained.status != "running":
                break
        return time.perf_counter() - started


def result_of(trained: Run, seconds: float) -> dict[str, Any]:
    return {
        "step": trained.step,
        "status": "finished" if trained.status == "running" else trained.status,
        "divergence": trained.state.divergence,
        "epoch": trained.state.epoch,
        "task": trained.dataset.task,
        "parameters": trained.setup.architecture.parameters,
        "seconds": seconds,
        **asdict(trained.measure(whole=True)),
        "link": link_to(trained.recipe, trained.recipe.steps),
    }


def print_summary(trained: Run, result: dict[str, Any]) -> None:
    dataset, data, architecture = trained.dataset, trained.settings.data, trained.setup.architecture
    task = f"{len(dataset.classes)} classes" if dataset.classes else "regression"
    target = "" if dataset.source.generated or dataset.source.is_images else f" ({dataset.source.target})"
    name = "your own" if data.digest else data.name
    print(printable(f"Data     {name}, {len(dataset.train):,} training rows, {task}{target}"))
    print(f"Network  {prod(architecture.input_shape):,} inputs, {architecture.parameters:,} parameters")
    print(f"Result   {outcome(trained)}, after {result['epoch']:,} epochs and {result['seconds']:.2f} s\n")

    scores = [("", "loss", "accuracy" if dataset.classes else "")]
    for split in ("train", "validation"):
        loss, accuracy = result[split]["loss"], result[split]["accuracy"]
        scores.append((split, f"{loss:.4g}", "" if accuracy is None else f"{accuracy:.1%}"))
    if best := result["best"]:
        scores.append((f"best validation, step {best['step']:,}", f"{best['loss']:.4g}", ""))
    print_table(scores)
    print()
    layers = [
        (number, layer["units"], f"{layer['grad_norm']:.2e}", layer["dead"], layer["saturated"])
        for number, layer in enumerate(result["layers"], 1)
    ]
    print_table([("layer", "units", "gradient norm", "dead", "saturated"), *layers])
    if result["link"]:
        print(f"\nTo watch it, start nablab and open\n{result['link']}")


def outcome(trained: Run) -> str:
    if failure := trained.state.divergence:
        return f"diverged at step {failure.step:,} (overflow in the {failure.quantity} of layer {failure.layer})"
    return f"{'stopped early' if trained.state.stopped_early else 'finished'} at step {trained.step:,}"
