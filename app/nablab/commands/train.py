"""Run a recipe without a browser."""

import argparse
import time
from dataclasses import asdict

from tqdm import tqdm

from nablab.terminal import DEFAULT_PORT, add_recipe_arguments, print_json, run_from
from nablab_engine import Run
from nablab_engine.links import fragment_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recipe_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    trained = run_from(arguments)
    seconds = train(trained)
    result = asdict(trained.measure(whole=True)) | {
        "status": "finished" if trained.status == "running" else trained.status,
        "divergence": trained.state.divergence,
        "parameters": trained.setup.blueprint.parameters,
        "seconds": seconds,
        "link": f"http://127.0.0.1:{DEFAULT_PORT}/#{fragment_of(trained.recipe, trained.recipe.steps)}",
    }
    print_json(result)
    return 0


def train(trained: Run) -> float:
    """Train to the recipe's last step behind a progress bar, and return the seconds that it took."""
    last = trained.recipe.steps
    with tqdm(total=last, initial=trained.step, unit=" steps", leave=False) as bar:
        started = time.perf_counter()
        while trained.step < last and trained.status == "running":
            bar.update(trained.seek(last, seconds=0.1).step - bar.n)
        return time.perf_counter() - started
