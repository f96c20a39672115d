"""Predict on a table or on pictures with a saved run."""

import argparse
import sys
from pathlib import Path

from nablab.cli.terminal import add_set_argument, printable, settings_in, tell
from nablab_engine import InputError, Recipe, load
from nablab_engine.files import check_destination, explaining, writing
from nablab_engine.training.predicting import OF_A_NEW_FILE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("saved", metavar="RUN.nablab", help="a run saved by the page or by nablab train --save")
    parser.add_argument("file", metavar="FILE", type=Path, help="a table, or a picture, a folder or a zip of them")
    parser.add_argument("--out", metavar="OUT.csv", help="where to write the result, in place of standard output")
    add_set_argument(parser, "how FILE was saved, such as data.encoding=cp1251 or data.sheet=March")


def run(arguments: argparse.Namespace) -> int:
    given, allowed = settings_in(arguments.set), [f"data.{name}" for name in OF_A_NEW_FILE]
    if fixed := [key for key in given if key not in allowed]:
        raise InputError(f"{fixed[0]:.60} cannot be set for a new file; these can: {', '.join(allowed)}")
    settings = Recipe().updated(given).data.model_dump(include=set(OF_A_NEW_FILE))
    if arguments.out:
        check_destination(arguments.out, ".csv")
        if Path(arguments.out).resolve() == arguments.file.resolve():
            raise InputError(f"{arguments.out} is the file to predict on, so it is not replaced")
    saved = load(arguments.saved)
    with explaining("read", arguments.file):
        result = saved.predict_file(arguments.file, **settings)
    if arguments.out:
        with writing(arguments.out) as file:
            file.write(result.csv.encode("utf-8-sig"))  # the mark tells Excel that it is UTF-8
    elif sys.stdout.isatty():
        print("\n".join(map(printable, result.csv.expandtabs().splitlines())))
    else:
        sys.stdout.buffer.write(result.csv.encode())
    for note in (result.summary(saved.step), *result.notes):
        tell(note)
    return 0
