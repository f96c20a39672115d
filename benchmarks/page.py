"""The real page in headless Chromium against a real server: frames, delays, the step rate at Max, and memory."""

import argparse
import statistics
import tempfile
import time

import psutil

from benchmarks.headless import NETS, nablab, start
from benchmarks.tables import print_header, print_row
from nablab_engine import Recipe
from nablab_engine.links import portable
from tests.browsers import Tab, launched
from tests.servers import Server

WINDOW_SECONDS = 3

# A picture counts when the boundary is drawn for a step that it did not show before.
COUNT_PICTURES = """() => {
    window.pictures = [];
    new MutationObserver((changes) => {
        const { step } = changes[0].target.dataset;
        if (step !== pictures.at(-1)?.step) pictures.push({ step, at: performance.now() });
    }).observe(document, { subtree: true, attributeFilter: ["data-step"] });
}"""

# From an input event to the end of the frame that draws the step which `wanted` gives.
TIME_TO_PICTURE = """async ([selector, value, event, wanted]) => {
    const [input, started] = [document.querySelector(selector), performance.now()];
    const [before, shows] = [lab.state.outline.applied, () => Number(pictures.at(-1).step)];
    const done = {
        change: () => lab.state.outline.applied > before && shows() > lab.state.outline.flags.at(-1).step,
        step: () => shows() === Number(value),
    }[wanted];
    input.value = value;
    input.dispatchEvent(new Event(event, { bubbles: true }));
    while (!done()) await new Promise((next) => setTimeout(next, 2));
    return performance.now() - started;
}"""


def watched(browser, url):
    return Tab(browser, url, script=f"({COUNT_PICTURES})()")


def play(tab, settings, speed):
    tab.open(portable(Recipe().updated(settings)))
    tab.send("set_speed", speed=speed)
    tab.send("play")
    time.sleep(1)


def rates(tab):
    """Pictures and steps a second, over the next few seconds."""
    sample = "[performance.now() / 1000, pictures.length, state.clock.step]"
    before = tab.read(sample)
    time.sleep(WINDOW_SECONDS)
    seconds, pictures, steps = (now - then for now, then in zip(tab.read(sample), before, strict=True))
    return pictures / seconds, steps / seconds


def delays(tab, selector, values, event, wanted):
    times = []
    for value in values:
        times.append(tab.page.evaluate(TIME_TO_PICTURE, [selector, str(value), event, wanted]))
        time.sleep(0.3)
    return f"{statistics.median(times):.0f} ms (worst of {len(times)}: {max(times):.0f})"


def headless_rate(settings):
    train = nablab(start(settings))
    train(10_000)
    started = time.perf_counter()
    return train(50_000) / (time.perf_counter() - started)


def second_picture(tab):
    tab.page.wait_for_function("() => pictures.length > 1")
    return tab.page.evaluate("[pictures[1].at / 1000, (performance.timeOrigin + pictures[1].at) / 1000]")


def first_screen(browser, store):
    print_header("First screen", "Measured")
    typed = time.time()
    with Server(store) as server:
        tab = watched(browser, server.url)
        print_row("From typing `nablab` to a moving boundary", f"{second_picture(tab)[1] - typed:.2f} s")
        openings = []
        for _ in range(5):
            tab.context.close()
            time.sleep(1)
            tab = watched(browser, server.url)
            openings.append(second_picture(tab)[0])
        print_row("From opening the page, with an empty cache", f"{statistics.median(openings):.2f} s")

        play(tab, {}, 60)
        print_row("Frames/s at normal speed", f"{rates(tab)[0]:.0f}")
        rate_box, values = "[id='train.lr']", [0.01 + index / 10_000 for index in range(1, 11)]
        print_row("A new rate, to the first picture after it", delays(tab, rate_box, values, "change", "change"))
        tab.send("set_speed", speed="max")
        print_row("The same at Max", delays(tab, rate_box, [value / 10 for value in values], "change", "change"))

        for name in ("2-4-2-1, 10, SGD", "2-8×6-1, 10, SGD"):
            play(tab, NETS[name], "max")
            pictures, steps = rates(tab)
            tab.send("pause")
            share = f"{steps / headless_rate(NETS[name]):.0%} of headless"
            print_row(f"Steps/s at Max on {name}", f"{steps:,.0f} ({share}), at {pictures:.0f} frames/s")

        tab.open({}, step=100_000)
        steps = [(7919 * index**2) % 100_000 for index in range(1, 21)]
        print_row("A scrub within 100,000 steps", delays(tab, ".ruler input", steps, "input", "step"))
        tab.context.close()


def rate_by_processor_time(tab, server):
    def sample():
        return tab.step, sum(sum(worker.cpu_times()[:2]) for worker in server.workers())

    before = sample()
    time.sleep(3 * WINDOW_SECONDS)
    steps, seconds = (now - then for now, then in zip(sample(), before, strict=True))
    return steps / seconds


def endurance(browser, store):
    print_header(
        "Steps of the default net at Max",
        "Steps a second of the worker's time",
        "Server and workers, MB",
        "Page's heap, MB",
    )
    with Server(store) as server:
        tab = watched(browser, server.url)
        tools = tab.context.new_cdp_session(tab.page)
        play(tab, {}, "max")
        for steps in (1_000_000, 10_000_000, 30_000_000):
            while tab.step < steps:
                time.sleep(1)
                tab.page.evaluate("pictures.length = 0")
            tools.send("HeapProfiler.collectGarbage")
            heap = tools.send("Runtime.getHeapUsage")["usedSize"]
            memory = sum(p.memory_info().rss for p in [psutil.Process(server.process.pid), *server.workers()])
            print_row(
                f"{steps:,}",
                f"{rate_by_processor_time(tab, server):,.0f}",
                f"{memory / 1e6:.0f}",
                f"{heap / 1e6:.1f}",
            )
        tab.context.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--endurance", action="store_true", help="watch memory and speed for a quarter of an hour")
    table = endurance if parser.parse_args().endurance else first_screen
    with launched() as browser, tempfile.TemporaryDirectory() as store:
        table(browser, store)


if __name__ == "__main__":
    main()
