"""Frames a second in each live view, while a network trains."""

import tempfile

from tests.browsers import Tab, launched
from tests.servers import Server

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
]
SEQUENCES = {
    "Names, two blocks": ({"data": {"name": "names"}}, "attention_maps"),
    "Recall over 40, LSTM": ({"data": {"name": "recall", "length": 40}, "model": {"recurrent": "lstm"}}, "gates"),
}
COUNT = """async ([view, seconds]) => {
    const counts = { frames: 0, fresh: 0, charts: 0 };
    let arrived = false;
    lab.on("view", ({ key }) => { arrived ||= JSON.parse(key)[0] === view; });
    const charts = [...document.querySelectorAll("#deeper .chart, #metrics-view .chart, #sequence-view .chart")];
    const shown = charts.filter((chart) => chart.on && chart.checkVisibility());
    for (const chart of shown) chart.on("plotly_react", () => { counts.charts += 1 / shown.length; });
    const started = performance.now();
    while (performance.now() < started + 1000 * seconds) {
        await new Promise(requestAnimationFrame);
        counts.frames += 1;
        counts.fresh += arrived;
        arrived = false;
    }
    return Object.values(counts).map((count) => (1000 * count) / (performance.now() - started));
}"""


def measure(tab, network, recipe, name, fold, view):
    tab.open(recipe)
    tab.show(name)
    if fold:
        tab.button(fold).click()
    tab.send("play")
    tab.page.wait_for_timeout(1500)
    frames, fresh, charts = tab.page.evaluate(COUNT, [view, SECONDS])
    redraws = f"{charts:.0f}" if charts else "canvas"
    print(f"| {network} | {fold or name} | {frames:.0f} | {fresh:.0f} | {redraws} |", flush=True)
    if fold:
        tab.button(fold).click()


def main():
    print("| Network | View | Frames/s | With new data | Redraws/s of each chart |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, launched() as browser:
        tab = Tab(browser, server.url)
        for network, hidden in NETWORKS.items():
            for view in VIEWS:
                measure(tab, network, {"model": {"hidden": hidden}, "train": {"lr": 0.001}}, *view)
        for network, (recipe, view) in SEQUENCES.items():
            measure(tab, network, recipe, "Sequence", None, view)


if __name__ == "__main__":
    main()
