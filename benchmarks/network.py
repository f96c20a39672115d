"""How often the first screen redraws the network and the boundary, for networks of several shapes."""

import tempfile
import time

from benchmarks.tables import print_header, print_row
from nablab.workspace.first_run import FIRST_RUN
from tests.browsers import Tab, launched
from tests.servers import Server

SECONDS = 3
NETWORKS = {
    "The first run, 2×8": FIRST_RUN,
    "2×32": {},
    "10×32": {"model": {"hidden": [32] * 10}},
    "20×16": {"model": {"hidden": [16] * 20}},
    "Wine, 2×32": {"data": {"name": "wine"}},
    "Digits, 2×32": {"data": {"name": "digits"}},
}
# Each drawing of the network starts by clearing its canvas. It counts if the step has moved on.
COUNT = """() => {
    window.drawn = { network: new Set(), boundary: new Set() };
    const { clearRect } = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.clearRect = function (...box) {
        if (this.canvas.dataset.testid === "network") drawn.network.add(lab.state.clock.step);
        clearRect.apply(this, box);
    };
    const observer = new MutationObserver(([{ target }]) => drawn.boundary.add(target.dataset.step));
    observer.observe(document, { subtree: true, attributeFilter: ["data-step"] });
}"""
SAMPLE = "[performance.now() / 1000, drawn.network.size, drawn.boundary.size]"


def main():
    print_header("At 1366×768 and 60 steps/s", "The network, frames/s", "The boundary, frames/s")
    with launched() as browser, tempfile.TemporaryDirectory() as store, Server(store) as server:
        tab = Tab(browser, server.url, 1366, 768)
        tab.page.evaluate(COUNT)
        for name, recipe in NETWORKS.items():
            tab.send("open", recipe=recipe)
            time.sleep(2)
            tab.read("Object.values(drawn).forEach((steps) => steps.clear())")
            before = tab.read(SAMPLE)
            time.sleep(SECONDS)
            seconds, *counts = (now - then for now, then in zip(tab.read(SAMPLE), before, strict=True))
            print_row(name, *(f"{count / seconds:.0f}" if count else "none" for count in counts))


if __name__ == "__main__":
    main()
