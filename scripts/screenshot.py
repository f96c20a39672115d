"""Take pictures of the real page.

python -m scripts.screenshot               the README's picture
python -m scripts.screenshot FOLDER        every tab, size and theme, healthy and broken; it prints each fault
python -m scripts.screenshot FOLDER 390    the same, for only the widths that follow
"""

import itertools
import sys
import tempfile
from pathlib import Path

from tests.browsers import Tab, launched
from tests.layout_faults import layout_faults
from tests.servers import Server

HEIGHTS = {1366: 768, 1440: 900, 820: 1180, 390: 720}  # by width
TABS = "#tabs > :visible, .sections > [id]:not([hidden])"
# For each Break it button, or for none: the step at which to look.
RUNS = {None: 400, "Vanishing gradients": 200, "Exploding gradients": 5, "Dying ReLUs": 600}
# A test cannot ask this of every run: a wide table or a deep network has to scroll.
CRAMPED = """() => [...document.querySelectorAll("[data-panel]")].flatMap((panel) => {
    const parts = [...panel.querySelectorAll("*")].filter((each) => each.checkVisibility());
    const scrolls = (box) => getComputedStyle(box).overflowX === "auto" && box.scrollWidth > box.clientWidth + 1;
    const scale = ({ a, b }) => Math.hypot(a, b);
    const size = (text) => parseFloat(getComputedStyle(text).fontSize) * scale(text.getCTM());
    const isTiny = (each) => each.matches("text") && each.textContent && size(each) < 9.5;
    return [parts.some(scrolls) && "scrolls sideways", parts.some(isTiny) && "has tiny text"]
        .filter(Boolean).map((fault) => `${panel.dataset.panel} ${fault}`);
})"""


def readme_picture(browser, url):
    tab = Tab(browser, url, 1366, 768, device_scale_factor=1.5)
    tab.send("open_first_run")
    tab.send("pause")
    tab.go_to(720)
    tab.page.get_by_text("It has learnt").wait_for()
    tab.page.wait_for_timeout(2000)
    tab.page.screenshot(path=Path(__file__).parents[1] / "docs" / "screenshot.png")


def every_picture(browser, url, folder, widths):
    """Yield a line for each fault of layout or of accessibility."""
    for width in widths:
        tab = Tab(browser, url, width, HEIGHTS[width], has_touch=width < 1000, is_mobile=width < 1000)
        for button, step in RUNS.items():
            if button:
                before = tab.read("state.outline.active")
                tab.button(button).click()
                tab.until(f"state.outline.active !== {before}")
            tab.send("pause")
            tab.go_to(step)
            views = tab.page.locator(TABS).all_text_contents()
            for view, theme in itertools.product(views, ("light", "dark")):
                tab.page.emulate_media(color_scheme=theme)
                tab.show(view)
                tab.page.locator("#bar").evaluate("(bar) => bar.scrollIntoView()")
                tab.page.wait_for_timeout(800)
                name = f"{width} {button or 'Healthy'} {view} {theme}"
                # axe takes seconds, and a broken run changes the markup of only the first tab.
                faults = layout_faults(tab) + (tab.serious_findings() if not button or view == views[0] else [])
                faults += tab.page.evaluate(CRAMPED)
                tab.page.screenshot(path=folder / f"{name}.png")
                yield from (f"{name}: {fault}" for fault in faults)
        yield from tab.problems
        tab.context.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as store, Server(store) as server, launched() as browser:
        if len(sys.argv) < 2:
            readme_picture(browser, server.url)
        else:
            folder, widths = Path(sys.argv[1]), [int(width) for width in sys.argv[2:]]
            folder.mkdir(parents=True, exist_ok=True)
            for line in every_picture(browser, server.url, folder, widths or HEIGHTS):
                print(line, flush=True)
