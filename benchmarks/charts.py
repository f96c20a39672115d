"""How often each chart on screen moves while a network trains at normal speed."""

import argparse
import tempfile

from benchmarks.page import watched
from benchmarks.tables import print_header, print_row
from nablab.workspace.first_run import FIRST_RUN
from tests.browsers import launched
from tests.servers import Server

SECONDS = 3
TARGET = 20  # moves a second
# The tab, and the button that unfolds the charts.
DENSE = [
    ("Network", None),
    ("Metrics", None),
    ("Health", None),
    ("Health", "Signal by depth"),
    ("Health", "Gradients and updates"),
    ("Health", "Slopes and saturation"),
    ("Health", "Neuron life"),
    ("Loss surface", None),
]
NETWORKS = {
    "The first run": (FIRST_RUN, DENSE),
    "2-32×6-1": ({"model": {"hidden": [32] * 6}}, DENSE),
    "Names, two blocks": ({"data": {"name": "names"}}, [("Sequence", None)]),
    "Recall, LSTM": ({"data": {"name": "recall"}, "model": {"recurrent": "lstm"}}, [("Sequence", None)]),
}
# A move counts when a chart is drawn from new traces, by Plotly or on its canvas.
COUNT = """async (seconds) => {
    const isInSight = (chart) => {
        const { x, y, width, height } = chart.getBoundingClientRect();
        return chart.data && chart.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    };
    const charts = [...document.querySelectorAll(".chart")].filter(isInSight);
    const [drawn, moves] = [charts.map(({ data }) => data), charts.map(() => 0)];
    const [started, before] = [performance.now(), pictures.length];
    while (performance.now() < started + 1000 * seconds) {
        await new Promise(requestAnimationFrame);
        charts.forEach(({ data }, at) => {
            moves[at] += data !== drawn[at];
            drawn[at] = data;
        });
    }
    const rate = (count) => Math.round((1000 * count) / (performance.now() - started));
    return [rate(pictures.length - before), charts.map((chart, at) => [rate(moves[at]), chart.ariaLabel.slice(7)])];
}"""


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    print_header("Network", "Screen", "Boundary, frames/s", "Charts", "Moves/s of the slowest", "Under 20")
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, launched() as browser:
        tab = watched(browser, server.url)
        for network, (recipe, screens) in NETWORKS.items():
            for name, fold in screens:
                tab.open(recipe, 1000)
                tab.show(name)
                if fold:
                    tab.button(fold).click()
                tab.page.mouse.move(0, 0)
                tab.send("play")
                tab.page.wait_for_timeout(500)
                frames, charts = tab.page.evaluate(COUNT, SECONDS)
                slow = ", ".join(title for moves, title in charts if moves < TARGET)
                print_row(network, fold or name, str(frames), str(len(charts)), str(min(charts)[0]), slow)
                if fold:
                    tab.button(fold).click()


if __name__ == "__main__":
    main()
