"""Write a saved run as one HTML file, which opens offline and prints well."""

import argparse

from nablab.cli.parallel import in_parallel
from nablab.cli.terminal import split_pair, tell
from nablab.protocol.report import MOST_NOTES, ReportOptions, SweepResults
from nablab.report import write_report
from nablab.report.privacy import may_show_rows
from nablab_engine import InputError, Run, load
from nablab_engine.doctor.trials import fresh_recipe
from nablab_engine.files import check_destination, reading, text_of
from nablab_engine.links import portable
from nablab_engine.tuner import plan_sweep, train_one
from nablab_engine.tuner.axes import axes_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="RUN.nablab", help="a run saved by the page or by nablab train --save")
    parser.add_argument("out", metavar="OUT.html", help="where to write the report")
    parser.add_argument("--title", default="", help="the report's heading")
    parser.add_argument("--notes", metavar="FILE", help="a text file of your own notes, to put at the top")
    parser.add_argument("--rows", action="store_true", help="let it show rows of your own data, as in its mistakes")
    parser.add_argument("--test", action="store_true", help="score the test split too")
    parser.add_argument("--threshold", type=float, default=0.5, help="between two classes (default: 0.5)")
    parser.add_argument("--vary", metavar="KEY=V1,V2,...", action="append", help="add a sweep, as in nablab sweep")
    parser.add_argument("--seeds", metavar="N", type=int, default=1, help="the sweep's runs for each setting")
    address = ReportOptions.model_fields["address"].default
    parser.add_argument("--address", metavar="URL", default=address, help=f"of the link (default: {address})")


def run(arguments: argparse.Namespace) -> int:
    check_destination(arguments.out, ".html")
    options = {name: getattr(arguments, name) for name in ("title", "rows", "test", "threshold", "address")}
    options["notes"] = notes_in(arguments.notes) if arguments.notes else ""
    checked, saved = ReportOptions.check(options), load(arguments.file)
    write_report(saved, arguments.out, swept(saved, arguments) if arguments.vary else (), **options)
    print(f"Wrote a report on step {saved.step:,} to {arguments.out}.")
    if not may_show_rows(saved, checked):
        tell("Your rows are left out; --rows lets the report show some.")
    return 0


def notes_in(file: str) -> str:
    with reading(file) as opened:
        content = opened.read(4 * MOST_NOTES + 1)  # a character takes up to four bytes
        if len(content) > 4 * MOST_NOTES or len(text := text_of(content)) > MOST_NOTES:
            raise InputError(f"notes are limited to {MOST_NOTES:,} characters")
        if "\0" in text:
            raise InputError("notes should be plain text")
        return text


def swept(saved: Run, arguments: argparse.Namespace) -> SweepResults:
    """Each run starts from the saved run's present settings, and trains as long as it has."""
    recipe = fresh_recipe(saved.settings, saved.step)
    sweep = plan_sweep(recipe, axes_of(map(split_pair, arguments.vary)), arguments.seeds, None)
    with in_parallel(train_one, saved.own_data) as train_all:
        return SweepResults.of(sweep.results(train_all(sweep.recipes)), portable(recipe))
