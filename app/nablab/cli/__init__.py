"""The `nablab` command. Each module in `subcommands` is one subcommand."""

import argparse
import importlib
import io
import os
import pkgutil
import sys
from importlib.metadata import version
from typing import NoReturn

from nablab.cli import threads  # noqa: F401 (it must come before NumPy)

# isort: split
from nablab.cli import subcommands
from nablab.cli.terminal import tell
from nablab.hosting import part_files
from nablab.hosting.memory import OUT_OF_MEMORY, check_machine
from nablab_engine import InputError
from nablab_engine.training.cost import admitting

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
ABOUT_PARTS = "run this file first, to register your own activations, losses, initialisers or optimisers"
WITHOUT_PARTS = ("data", "site", "watch")  # these train no run of their own, and a site carries nobody's code


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def main(words: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a column's name may not fit the terminal's encoding
    try:
        arguments = parse(sys.argv[1:] if words is None else words)
        for path in arguments.parts:
            part_files.load(path)
        with admitting(check_machine):
            status = int(arguments.run(arguments))
        sys.stdout.flush()
    except (InputError, MemoryError) as error:
        tell(f"nablab: {OUT_OF_MEMORY if isinstance(error, MemoryError) else error}")
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return status


def parse(words: list[str]) -> argparse.Namespace:
    names = [module.name for module in pkgutil.iter_modules(subcommands.__path__)]
    if not words or words[0] not in (*names, "-h", "--help", "--version"):
        words = ["serve", *words]

    about = "Watch a neural network train, break it, and fix it. With no command, nablab serves."
    parser = Parser("nablab", description=about)
    parser.add_argument("--version", action="version", version=version("nablab"))
    choices = parser.add_subparsers(metavar="COMMAND", required=True)
    # Only the command that runs is imported, so that training does not wait for the server's libraries.
    for name in [words[0]] if words[0] in names else names:
        command = importlib.import_module(f"{subcommands.__name__}.{name}")
        subparser = choices.add_parser(name, help=command.__doc__, description=command.__doc__)
        subparser.set_defaults(run=command.run, parts=[])
        command.add_arguments(subparser)
        if name not in WITHOUT_PARTS:
            subparser.add_argument("--parts", metavar="FILE.py", action="append", help=ABOUT_PARTS)
    return parser.parse_args(words)
