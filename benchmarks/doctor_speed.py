"""How long the doctor and the tuner take on the default net, through a real server and browser."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from nablab.hosting.store import Store
from nablab.workspace.frames import Views
from nablab.workspace.workspace import Workspace
from nablab_engine import Recipe, Run
from tests.browsers import Tab, launched
from tests.servers import Server

FAULTS = {
    "rate 1": {"train": {"lr": 1}},
    "rate 1e-6": {"train": {"lr": 1e-6}},
    "biases of −5": {"model": {"bias": -5}},
    "linear from step 400": {"changes": [{"step": 400, "set": {"model.activation": "linear"}}]},
    "rate 1 from step 300 to 350": {
        "changes": [{"step": 300, "set": {"train.lr": 1}}, {"step": 350, "set": {"train.lr": 0.01}}]
    },
}
WATCHED = {"healthy": {}, "healthy, on noisy data": {"data": {"name": "gauss"}}, "ailing": FAULTS["rate 1e-6"]}
VIEW = '["diagnosis", {}]'
WATCH_SECONDS, SLICE_SECONDS = 4, 0.03


def seconds_of(click: Callable[[], None], done: Callable[[], None]) -> float:
    started = time.perf_counter()
    click()
    done()
    return time.perf_counter() - started


def time_cause(tab: Tab, recipe: dict[str, object]) -> float:
    """Count from when the symptom shows. Only a cause's sentence says what a trial got."""
    tab.open(recipe, step=600)
    tab.page.locator("#status-actions").get_by_role("button", name="Try fixes").wait_for()
    return seconds_of(lambda: None, tab.page.get_by_test_id("status").get_by_text("the run gets").wait_for)


def time_fixes(tab: Tab) -> float:
    seconds = seconds_of(tab.button("Try fixes").click, tab.button("Apply").first.wait_for)
    tab.page.keyboard.press("Escape")
    return seconds


def time_map(tab: Tab) -> float:
    tab.open({})
    tab.show("Sweep")
    return seconds_of(tab.button("Run the sweep").click, tab.page.get_by_text("Click to open a run").wait_for)


def cost_of_watching(recipe: dict[str, object], store: Store) -> float:
    """The share of a full-speed worker's time that goes to the doctor, asked after every slice."""
    workspace, views, watching = Workspace("", store.storage("")), Views(), 0.0
    workspace.replace(Run(Recipe.check(recipe)))
    workspace.pace.speed = "max"
    started = time.process_time()
    while (before := time.process_time()) < started + WATCH_SECONDS:
        views.draw(workspace, [VIEW], hurry=False)
        watching += time.process_time() - before
        workspace.advance(SLICE_SECONDS)
    return watching / WATCH_SECONDS


def main() -> None:
    print("| What | Measured | Target |\n|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        with Server(folder) as server, launched() as browser:
            tab = Tab(browser, server.url)
            for number, (name, recipe) in enumerate(FAULTS.items()):
                cold = "" if number else ", with the workers' start-up"
                print(f"| Cause shown: {name}{cold} | {time_cause(tab, recipe):.1f} s | 3 s |")
                print(f"| Fixes ranked: {name} | {time_fixes(tab):.1f} s | 3 s |")
            print(f"| 8×8 failure map filled | {time_map(tab):.1f} s | 10 s |")
        for name, recipe in WATCHED.items():
            print(f"| Cost of watching a run: {name} | {cost_of_watching(recipe, Store(Path(folder))):.1%} | 3% |")


if __name__ == "__main__":
    main()
