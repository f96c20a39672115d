"""Write nablab as static files, which run in the browser with no server."""

import argparse
import os
from pathlib import Path

from platformdirs import user_cache_path

from nablab.cli.terminal import tell
from nablab.lessons.library import published_lessons
from nablab.site.builder import build
from nablab.web.routes.lessons import resources
from nablab_engine.files import explaining


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", type=Path, help="a new or empty folder, or that of an earlier build")
    parser.add_argument("--lessons", metavar="DIR", type=Path, help="a folder of your own lesson files, to publish")
    parser.add_argument(
        "--cache",
        metavar="DIR",
        type=Path,
        default=os.environ.get("NABLAB_CACHE") or user_cache_path("nablab"),
        help="where fetched packages are kept [NABLAB_CACHE]",
    )


def run(arguments: argparse.Namespace) -> int:
    published = published_lessons(arguments.lessons)
    with explaining("write", arguments.out):
        files = build(arguments.out, resources(published), arguments.cache, tell)
    print(f"Wrote {len(files)} files, {sum(map(len, files.values())) / 1e6:.0f} MB, to {arguments.out}.")
    for name in published:
        print(f"Your lesson {name} is at the site's address with ?lesson={name}")
    print(f'To try it, run: python -m http.server --bind 127.0.0.1 --directory "{arguments.out}"')
    return 0
