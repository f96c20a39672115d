"""The `nablab` command. Each module in `commands` is one subcommand."""

import argparse
import importlib
import pkgutil
import sys
from importlib.metadata import version

from nablab import commands
from nablab_engine import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def main(words: list[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    if not words or words[0] not in (*names, "-h", "--help", "--version"):
        words = ["serve", *words]

    parser = argparse.ArgumentParser("nablab", description="Watch a neural network train, break it, and fix it.")
    parser.add_argument("--version", action="version", version=version("nablab"))
    subcommands = parser.add_subparsers(metavar="COMMAND", required=True)
    # Only the command that runs is imported, so that training does not wait for the server's libraries.
    for name in [words[0]] if words[0] in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}")
        subparser = subcommands.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.set_defaults(run=command.run)
        command.add_arguments(subparser)

    arguments = parser.parse_args(words)
    try:
        return int(arguments.run(arguments))
    except InputError as error:
        print(f"nablab: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
