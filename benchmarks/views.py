"""Frames a second in each live view, while a network trains, and how long the slow views take to appear."""

import argparse
import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path

from benchmarks.tables import print_header, print_row
from tests.browsers import Tab, launched
from tests.servers import Server
from tests.sites import SUB_PATH, FileHost, build_site

SECONDS = 4
NETWORKS = {"2-8×6-1": [8] * 6, "2-64×20-1": [64] * 20}
# The tab, the button that unfolds the panel, and the server's name for what the panel shows.
VIEWS = [
    ("Network", None, "diagram"),
    ("Metrics", None, "metrics"),
    ("Backprop", None, "microscope"),
    ("Compare", None, "thumbnail"),
    ("Health", "Signal by depth", "activations"),
    ("Health", "Gradients and updates", "gradient_sizes"),
    ("Health", "Slopes and saturation", "slopes"),
    ("Health", "Neuron life", "readings"),  # the chart itself grows only when the run is evaluated
    ("Health", "The start", "activation_gradients"),
    ("Loss surface", None, "path_slice"),
    ("Two parameters", None, "descents"),  # it is animated, and has no new data
    ("Bias and variance", None, "refitted"),
]
# These need a network with batch norm and dropout.
MODES = [("Health", "Two modes", "batch_norm"), ("Network", None, "diagram")]
# The section, and what is on the page once its view is whole at step 2,000.
SLOW = {
    "A slice": ("Loss surface", "[data-panel=loss_slice] [data-last-step='2000']"),
    "The whole curve of sharpness": ("Loss surface", "[data-panel=sharpness][data-left='0']"),
    "Twenty fits": ("Bias and variance", "[data-panel=refits] [data-last-step='2000']"),
}
SEQUENCES = {
    "Names, two blocks": ({"data": {"name": "names"}}, "attention_maps"),
    "Recall over 40, LSTM": ({"data": {"name": "recall", "length": 40}, "model": {"recurrent": "lstm"}}, "gates"),
}
COUNT = """async ([view, seconds]) => {
    const counts = { frames: 0, fresh: 0 };
    let arrived = false;
    lab.on("view", ({ key }) => { arrived ||= JSON.parse(key)[0] === view; });
    const started = performance.now();
    while (performance.now() < started + 1000 * seconds) {
        await new Promise(requestAnimationFrame);
        counts.frames += 1;
        counts.fresh += arrived;
        arrived = false;
    }
    return Object.values(counts).map((count) => (1000 * count) / (performance.now() - started));
}"""
APPEAR = """async ([section, selector]) => {
    const started = performance.now();
    [...document.querySelectorAll("[role=tab]")].find((tab) => tab.textContent === section).click();
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
    return (performance.now() - started) / 1000;
}"""


def measure(tab, network, recipe, name, fold, view):
    tab.open(recipe)
    tab.show(name)
    if fold:
        tab.button(fold).click()
    tab.send("play")
    if view == "descents":
        tab.button("Animate").click()
    tab.page.wait_for_timeout(1500)
    frames, fresh = tab.page.evaluate(COUNT, [view, SECONDS])
    print_row(network, fold or name, f"{frames:.0f}", f"{fresh:.0f}")
    if fold:
        tab.button(fold).click()


def frame_rates(tab, only):
    print_header("Network", "View", "Frames/s", "With new data")
    cases = [(name, {"model": {"hidden": hidden}}, view) for name, hidden in NETWORKS.items() for view in VIEWS]
    for name, hidden in NETWORKS.items():
        model = {"hidden": hidden, "norm": "batch", "dropout": 0.2}
        cases += [(f"{name}, batch norm and dropout", {"model": model}, view) for view in MODES]
    cases = [(name, recipe | {"train": {"lr": 0.001}}, view) for name, recipe, view in cases]
    cases += [(name, recipe, ("Sequence", None, view)) for name, (recipe, view) in SEQUENCES.items()]
    for name, recipe, view in cases:
        is_refused = view[2] == "refitted" and "64" in name  # twenty networks of that size are past its limit
        if (not only or view[2] in only) and not is_refused:
            measure(tab, name, recipe, *view)


def delays(browser, url):
    """Each is timed in a new page, so nothing is cached."""
    print_header("The default net at step 2,000, paused", "Seconds until it appears")
    for name, wanted in SLOW.items():
        seconds = []
        for _ in range(3):
            tab = Tab(browser, url)
            tab.open({}, 2000)
            tab.page.wait_for_function("() => window.Plotly")
            seconds.append(tab.page.evaluate(APPEAR, wanted))
            tab.context.close()
        print_row(name, f"{statistics.median(seconds):.2f} (worst of 3: {max(seconds):.2f})")


@contextmanager
def hosted(is_site, root):
    with tempfile.TemporaryDirectory() as folder:
        if is_site and not root:
            build_site(Path(folder, SUB_PATH))
        with FileHost(root or Path(folder)) if is_site else Server(folder) as host:
            yield host.url


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", action="store_true", help="measure the browser edition")
    parser.add_argument("--root", type=Path, help=f"a folder that already has a build of it in {SUB_PATH}")
    parser.add_argument("views", nargs="*", help="measure only these, such as path_slice, or only the delays")
    arguments = parser.parse_args()
    with hosted(arguments.site, arguments.root) as url, launched() as browser:
        tab = Tab(browser, url)
        frame_rates(tab, arguments.views)
        tab.context.close()
        if not arguments.views or "delays" in arguments.views:
            delays(browser, url)


if __name__ == "__main__":
    main()
