"""The browser edition in headless Chromium, from a plain file host under a sub-path."""

import argparse
import gzip
import json
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.headless import NETS
from benchmarks.page import COUNT_PICTURES, play, rates, watched
from benchmarks.tables import print_header, print_row
from nablab.lessons.library import FILES, lesson_named
from tests.browsers import launched
from tests.guides import guide, reach, revealed
from tests.sites import SUB_PATH, FileHost, build_site

VISITS = 3
CHECK_CLAIMS = """
import json
from nablab.lessons.checking import check
from nablab.lessons.library import lesson_named
json.dumps([verdict.passed for verdict in check(lesson_named({name!r}))])
"""


def compressed_size(host, path):
    """Returns what a host that gzips its files would send."""
    file = host.root / urlsplit(path).path.lstrip("/")
    content = (file / "index.html" if file.is_dir() else file).read_bytes()
    return min(len(content), len(gzip.compress(content, 6)))


def first_visit(browser, host):
    """Returns the seconds to the first picture and to the second, and the paths that were asked for by then."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.add_init_script(f"({COUNT_PICTURES})()")
        page, since = context.new_page(), len(host.requests)
        page.goto(host.url)
        page.wait_for_function("() => pictures.length > 1", polling=5)
        paths = [path for _, path, _ in host.requests[since:]]
        return *page.evaluate("pictures.slice(0, 2).map(({ at }) => at / 1000)"), paths


def start_and_speed(browser, host):
    print_header("The browser edition", "Measured")
    firsts, seconds, paths = zip(*(first_visit(browser, host) for _ in range(VISITS)), strict=True)
    print_row("First picture, with an empty cache", f"{statistics.median(firsts):.2f} s")
    print_row("The boundary moves", f"{statistics.median(seconds):.2f} s")
    print_row(
        "Fetched by then, compressed", f"{sum(compressed_size(host, path) for path in paths[0]) / 1e6:.1f} MB"
    )

    tab = watched(browser, host.url)
    time.sleep(2)
    print_row("Frames/s at normal speed", f"{rates(tab)[0]:.0f}")
    for name in ("2-4-2-1, 10, SGD", "2-8×6-1, 10, SGD"):
        play(tab, NETS[name], "max")
        pictures, steps = rates(tab)
        print_row(f"Steps/s at Max on {name}", f"{steps:,.0f}, at {pictures:.0f} frames/s")
    play(tab, {}, 60)
    tab.read("void lab.startJob('sweep', { vary: [['train.lr', '0.01, 0.1']], steps: 100000 })")
    time.sleep(3)
    print_row("Frames/s during a sweep", f"{rates(tab)[0]:.0f}")
    tab.context.close()


def lessons(browser, host, names):
    print_header("Lesson", "From Run it to the symptom, s", "Claims that hold")
    for name in names or FILES:
        tab = watched(browser, f"{host.url}?lesson={name}")
        reach(tab, "predict")
        tab.button(lesson_named(name).choices[0]).click()
        started = time.perf_counter()
        guide(tab).locator(".primary").click()
        revealed(tab, 0)
        seconds = time.perf_counter() - started
        passed = json.loads(tab.python(CHECK_CLAIMS.format(name=name)))
        print_row(name, f"{seconds:.1f}", f"{sum(passed)} of {len(passed)}")
        tab.context.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lessons", nargs="*", metavar="NAME", help="time these lessons, or all, and check them")
    parser.add_argument("--root", type=Path, help=f"a folder that already has a build in {SUB_PATH}")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not arguments.root:
            build_site(Path(folder, SUB_PATH))
        with FileHost(arguments.root or Path(folder)) as host, launched() as browser:
            if arguments.lessons is None:
                start_and_speed(browser, host)
            else:
                lessons(browser, host, arguments.lessons)


if __name__ == "__main__":
    main()
