"""Save every panel as SVG, PNG and CSV, for each kind of data, and print what the files lack.

python -m scripts.save_panels FOLDER
"""

import sys
import tempfile
from pathlib import Path

from tests.browsers import Tab, launched
from tests.saved_panels import panel_names, reveal, saved_files
from tests.servers import Server

RECIPES = {
    "plane": {"model": {"hidden": [8, 8], "norm": "batch"}},
    "table": {"data": {"name": "wine"}},
    "images": {"data": {"name": "digits"}, "model": {"conv": [4]}},
    "recurrent": {"data": {"name": "recall"}, "model": {"recurrent": "lstm", "hidden": [8]}},
    "transformer": {"data": {"name": "names"}, "model": {"blocks": 1, "embedding": 8}},
}


def save_all(tab, folder):
    """A panel is saved for the first kind of data that it applies to."""
    done = set()
    for kind, recipe in RECIPES.items():
        tab.open(recipe, 60)
        tab.page.wait_for_timeout(1000)
        for name in panel_names(tab):
            if name in done or not reveal(tab, name):
                continue
            done.add(name)
            tab.page.wait_for_timeout(1500)
            files, faults = saved_files(tab, name)
            for ending, content in files.items():
                (folder / f"{kind} {name}.{ending}").write_bytes(content)
            yield from (f"{name}: {fault}" for fault in faults + ["it has no numbers"] * ("csv" not in files))
    yield from tab.problems


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as store, Server(store) as server, launched() as browser:
        for line in save_all(Tab(browser, server.url, 1366, 768), folder):
            print(line, flush=True)
