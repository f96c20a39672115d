"""Export a saved run as Keras and PyTorch scripts with weights."""

import argparse

from nablab.cli.terminal import tell
from nablab_engine import load
from nablab_engine.export import export_model
from nablab_engine.files import check_destination


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE.nablab", help="a run saved by the page or by nablab train --save")
    parser.add_argument("out", metavar="OUT.zip", help="where to write the scripts, weights and curves")
    parser.add_argument("--rows", action="store_true", help="include the rows of your own data, to retrain on")


def run(arguments: argparse.Namespace) -> int:
    check_destination(arguments.out, ".zip")
    saved = load(arguments.file)
    export_model(saved, arguments.out, arguments.rows)
    print(f"Exported step {saved.step:,} to {arguments.out}; its README.md says how to use it.")
    if saved.recipe.data.digest:
        tell(
            "It includes the rows of your data." if arguments.rows else "Your rows are left out; --rows adds them."
        )
    return 0
