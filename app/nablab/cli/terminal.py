"""The subcommands share these arguments, and these ways to print."""

import argparse
import difflib
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import to_json

from nablab.hosting.config import DEFAULT_PORT
from nablab_engine import InputError, Recipe, Run, open_run
from nablab_engine.files import from_home, is_file
from nablab_engine.links import fragment_of
from nablab_engine.recipe.typed_values import typed

ABOUT_RECIPE = "a .toml, .json or .nablab file, a lesson's name, or a link from nablab or TensorFlow Playground"


def add_recipe_arguments(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.set_defaults(recipe=None, recipe_required=required)
    parser.add_argument("recipe", metavar="RECIPE", nargs="?", default=argparse.SUPPRESS, help=ABOUT_RECIPE)
    add_set_argument(parser, "override settings, such as train.lr=0.001 model.hidden=8,8 steps=500", Pairs)


def add_set_argument(parser: argparse.ArgumentParser, about: str, action: Any = "extend") -> None:
    parser.add_argument("--set", metavar="KEY=VALUE", action=action, nargs="+", default=[], help=about)


class Pairs(argparse.Action):
    """Collects KEY=VALUE words. argparse also hands it a RECIPE that follows them, which it sets aside."""

    def __call__(self, parser: Any, arguments: argparse.Namespace, words: Any, option: Any = None) -> None:
        if len(words) > 1 and arguments.recipe is None and not re.match(r"[\w. -]+=", words[-1]):
            *words, arguments.recipe = words
        arguments.set = [*arguments.set, *words]


def run_from(arguments: argparse.Namespace) -> Run:
    """Build the run that RECIPE and --set describe."""
    what = arguments.recipe
    if what is None and arguments.recipe_required:
        raise InputError(f"RECIPE is required: {ABOUT_RECIPE}")
    return open_run(Recipe() if what is None else lesson_or(what), settings_in(arguments.set), note=tell)


def settings_in(pairs: Sequence[str]) -> dict[str, Any]:
    settings = {key: typed(text, key) for key, text in map(split_pair, pairs)}
    if settings.get("data.file"):
        settings["data.file"] = from_home(settings["data.file"])  # a shell leaves the ~ after KEY= as it is
    return settings


def lesson_or(what: str) -> Recipe | str:
    """A bare word that names no file is taken as a lesson's name."""
    if is_file(what) or not re.fullmatch(r"[\w -]*", what):
        return what
    from nablab.lessons.library import FILES, lesson_named

    if what in FILES:
        return lesson_named(what).broken
    near = difflib.get_close_matches(what.lower(), FILES, n=1)
    hint = f"did you mean {near[0]}?" if near else "see nablab --help"
    raise InputError(f"there is no file, lesson or command named {what!r:.60}; {hint}")


def split_pair(pair: str) -> tuple[str, str]:
    key, equals, text = pair.partition("=")
    if not equals:
        raise InputError(f"expected KEY=VALUE; got {pair!r:.60}")
    return key.strip(), text.strip() or text


def link_to(recipe: Recipe, step: int | None = None) -> str | None:
    """Returns a link to a server on the default port, or None if the recipe is too large for a link."""
    with suppress(InputError):
        return f"http://127.0.0.1:{DEFAULT_PORT}/#{fragment_of(recipe, step)}"
    return None


def printable(line: str) -> str:
    """Text from a file must not send control codes to the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def tell(text: str) -> None:
    """Print to standard error, so that the note does not get into a pipe."""
    print(printable(text), file=sys.stderr)


def print_json(result: object) -> None:
    """Print strict JSON, with null for any number that is not finite."""
    print(to_json(result, indent=2, inf_nan_mode="null", ensure_ascii=True).decode())


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Align the first column to the left, and the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for first, *others in cells:
        print("  ".join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]).rstrip())
