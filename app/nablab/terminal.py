"""What the subcommands share: the RECIPE and --set arguments, and JSON output."""

import argparse
import tomllib
from typing import Any

from pydantic_core import to_json

from nablab_engine import InputError, Recipe, Run
from nablab_engine.opening import open_run

DEFAULT_PORT = 8000


def add_recipe_arguments(parser: argparse.ArgumentParser, required: bool = False) -> None:
    about = "a recipe file, a saved run, a lesson's name, a nablab link or a TensorFlow Playground link"
    parser.add_argument("recipe", metavar="RECIPE", nargs=None if required else "?", help=about)
    parser.add_argument(
        "--set", metavar="KEY=VALUE", action="extend", nargs="+", default=[], help="such as train.lr=0.001"
    )


def run_from(arguments: argparse.Namespace) -> Run:
    """The run that RECIPE and --set describe."""
    settings = {key: typed(text) for key, text in map(split_pair, arguments.set)}
    return open_run(arguments.recipe, settings) if arguments.recipe else Run(Recipe().updated(settings))


def split_pair(pair: str) -> tuple[str, str]:
    key, equals, text = pair.partition("=")
    if not equals:
        raise InputError(f"expected KEY=VALUE; got {pair!r}")
    return key.strip(), text.strip()


def typed(text: str) -> Any:
    """A value as TOML would read it. Anything else is text, so names need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def print_json(result: object) -> None:
    """Strict JSON, with null for what is not finite."""
    print(to_json(result, indent=2, inf_nan_mode="null", ensure_ascii=True).decode())
