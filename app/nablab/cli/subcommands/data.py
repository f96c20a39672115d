"""Show how a table, an image set or a text is understood."""

import argparse
from contextlib import suppress
from pathlib import Path

from nablab.cli.terminal import add_set_argument, print_json, printable, settings_in
from nablab_engine import InputError, Recipe
from nablab_engine.data.loading import read_file
from nablab_engine.data.report import FileReport, report_on
from nablab_engine.data.splitting import assign_splits, lacking_classes
from nablab_engine.files import reading

ABOUT_FILE = "CSV, TSV, xlsx, npz, HDF5, mat, or an archive of a table or of pictures"
SHOWN_SKIPS = 10
UNLISTED = ("kinds", "target", "task", "na_is_label", "rules")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help=ABOUT_FILE)
    parser.add_argument("--target", metavar="COLUMN", help="the column to predict: its name or its position from 0")
    add_set_argument(parser, "such as data.task=regression, or data.task=text")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(arguments: argparse.Namespace) -> int:
    data = Recipe().updated({"data.target": arguments.target} | settings_in(arguments.set)).data
    with reading(arguments.file):
        table = read_file(arguments.file, data)
    report = report_on(table)
    with suppress(InputError):  # the report is still wanted if the rows cannot be split
        splits = assign_splits(table.source, data.split, Recipe().seed, data.rules)
        report["notes"] = report["notes"] + lacking_classes(table.source, splits)
    if arguments.json:
        print_json(report)
    else:
        print("\n".join(map(printable, lines_of(report))))
    return 0


def lines_of_text(report: FileReport) -> list[str]:
    symbols, read = "".join(report["classes"] or ()), report["settings"]
    cut = "one on each line" if read["lines"] else "from running text"
    size = f"{report['rows']:,} sequences of at most {read['length']} characters, {cut}"
    return [f"{size}; target: {report['target']}", f"{len(symbols)} symbols: {symbols!r}", *report["notes"]]


def lines_of(report: FileReport) -> list[str]:
    if report["settings"]["task"] == "text":
        return lines_of_text(report)
    images, skipped = report["images"], report["skipped"]
    rows = f"images of {images['height']}x{images['width']}x{images['channels']}" if images else "rows"
    lines = [f"{report['rows']:,} {rows}; target: {report['target']} ({report['task']})"]
    if classes := report["classes"]:
        lines.append("Classes: " + ", ".join(f"{name} ({count:,})" for name, count in classes.items()))
    if columns := report["columns"]:
        settings = report["settings"].items()
        read = [f"{key}={value!r}" for key, value in settings if key not in UNLISTED and value is not None]
        lines.append("Read with: " + ", ".join(read))
        width = max(len("column"), *(len(column["name"]) for column in columns))
        lines += ["", f"{'column':{width}}  kind      missing"]
        for column in columns:
            remark = "the target" if column["name"] == report["target"] else column["reason"] or ""
            lines.append(f"{column['name']:{width}}  {column['kind']:8}  {column['missing']:7,}  {remark}".rstrip())
    remarks = report["notes"] + [f"  line {each['line']:,}: {each['reason']}" for each in skipped[:SHOWN_SKIPS]]
    if len(skipped) > SHOWN_SKIPS:
        remarks.append(f"  and {len(skipped) - SHOWN_SKIPS:,} more, which --json lists")
    return [*lines, "", *remarks] if remarks else lines
