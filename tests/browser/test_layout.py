"""What a beginner sees, and the ways to everything else: folds, search and Present."""

import numpy as np
import pytest
from playwright.sync_api import expect

from nablab.workspace.first_run import FIRST_RUN
from nablab_engine import Run
from tests.browser.test_first_screen import plotted
from tests.guides import reach, reload
from tests.layout_faults import layout_faults, visible_controls

READINGS = ("network", "boundary", "loss-chart", "gradient-chart", "dead-chart", "status")
# For each of 20 stretches from left to right: how much violet the diagram's gradient band has there.
BAND = """(canvas) => {
    const { data, width } = canvas.getContext("2d").getImageData(60, canvas.height - 34, canvas.width - 80, 20);
    const sums = Array(20).fill(0);
    for (let at = 0; at < data.length / 4; at++) sums[Math.floor(20 * (at % width) / width)] += data[4 * at + 3];
    return sums;
}"""
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter((each) => each.checkVisibility() && !each.closest(".unseen, body > svg"))
    .filter((each) => [...each.childNodes].some((node) => node.nodeType === 3 && node.data.trim()))
    .map((each) => parseFloat(getComputedStyle(each).fontSize) * each.currentCSSZoom))"""


def search(tab, words):
    box = tab.control("Search nablab")
    box.fill(words)
    box.press("Enter")


def presented(tab):
    return tab.page.locator("#only h2")


def test_the_first_run_solves_its_problem_in_ten_seconds():
    now = Run(FIRST_RUN).advance(600).measure()
    assert now.validation.accuracy >= 0.9


def test_the_first_screen_has_every_reading_and_few_controls_and_looks_healthy(visit):
    tab = visit(width=1366, height=768)
    tab.go_to(2000)
    tab.send("pause")
    status = tab.page.get_by_test_id("status")
    expect(status).to_contain_text("It has learnt the pattern")
    expect(status).to_contain_text(f"{int(sum(tab.read('curve(`stuck`).columns.map((c) => c.at(-1))')))} of 16")
    expect(status).to_contain_text("which is normal. Now try")
    for name in READINGS:
        expect(tab.page.get_by_test_id(name)).to_be_in_viewport(ratio=1)
    plotted(tab, "dead-chart", "true")
    assert layout_faults(tab) == []
    controls = visible_controls(tab)
    assert len(controls) <= 40, controls
    assert not {"Try fixes", "Class"} & set(controls)

    ruler, slider = (tab.page.locator(part).bounding_box() for part in (".ruler", ".ruler input"))
    assert slider["width"] < 0.85 * ruler["width"]

    tab.page.get_by_text("All settings").click()
    expect(tab.page.get_by_label("Depth", exact=True)).to_be_in_viewport()
    unexplained = "(all) => all.filter((each) => !each.textContent).map((each) => each.id)"
    assert tab.page.locator("#controls .control > .note").evaluate_all(unexplained) == []
    reload(tab)
    expect(tab.page.get_by_label("Depth", exact=True)).to_be_visible()

    planted = "h2 { width: 20px; overflow: hidden } #tabs button { margin-right: -30px }"
    tab.page.add_style_tag(content=planted)
    # The page would draw the chart itself again, so an empty copy takes its place.
    tab.page.get_by_test_id("loss-chart").evaluate("(chart) => chart.replaceWith(chart.cloneNode())")
    found = " ".join(layout_faults(tab))
    assert all(words in found for words in ("is cut off", "overlaps", "is empty"))


def test_the_network_shows_a_vanishing_gradient_and_dead_units(visit):
    tab = visit(width=1280, height=720)
    diagram = tab.page.get_by_test_id("network")
    tab.crawl()
    tab.button("Vanishing gradients").click()
    tab.until("state.outline.layers.length === 11")
    tab.go_to(200)
    expect(tab.page.get_by_text("units of each are shown")).to_be_visible()
    fades = f"(canvas) => ({BAND})(canvas)[2] * 20 < ({BAND})(canvas)[18]"
    tab.page.wait_for_function(fades, arg=diagram.element_handle())
    assert np.all(np.diff(diagram.evaluate(BAND)[1:18:2]) > 0)
    plotted(tab, "dead-chart", "data[0].y.length === 10")
    assert layout_faults(tab) == []

    # A change of theme must not blank the diagram while its tab is hidden.
    tab.show("Data")
    tab.button("Switch theme").click()
    tab.show("Network")
    tab.page.wait_for_function(fades, arg=diagram.element_handle())

    recipe = {"model": {"hidden": [16] * 20, "bias": -0.05}}
    tab.open(recipe, 5)
    dead = [f"×{layer.dead}" for layer in tab.trained(Run(recipe), 5).measure().layers if layer.dead]
    expect(tab.page.locator(".captions .note", has_text="×")).to_have_text(dead)
    assert len(dead) > 10
    assert tab.page.locator(".diagram").evaluate("(box) => box.scrollWidth <= box.clientWidth")


def test_search_finds_settings_views_lessons_and_terms(tab):
    tab.open({}, 5)
    tab.page.keyboard.press("/")
    tab.page.keyboard.type("batchnorm")
    expect(tab.page.locator("#search-results b").first).to_have_text("Normalisation")
    assert tab.serious_findings() == []
    tab.page.keyboard.press("Enter")
    expect(tab.page.get_by_label("Normalisation", exact=True)).to_be_focused()

    search(tab, "update ratio")
    expect(tab.page.locator("[data-panel=updates]")).to_be_in_viewport()
    search(tab, "Global pooling")
    expect(tab.page.locator("#notices")).to_contain_text("does not apply")
    search(tab, "autograd")
    expect(tab.page.get_by_role("term").first).to_have_text("Autograd")
    tab.button("Close").click()
    search(tab, "<b>zzz")
    expect(tab.page.locator("#search-results")).to_contain_text("No setting")
    search(tab, "ten sigmoids")
    reach(tab, "predict")


def test_search_finds_every_setting_and_panel_by_its_name(tab):
    tab.open({}, 1)
    missed = tab.page.evaluate(
        """async () => {
            const load = (path) => import(new URL(`static/js/${path}.js`, document.baseURI));
            const { matching } = await load("search/matching");
            const entries = await (await load("search/entries")).allEntries();
            const titles = document.querySelectorAll(`#controls .control > label, #layers-now h2, #metrics-view
                .panel:not([hidden]) h2, #deeper .panel:not([hidden]) h2, [role=tab]:not([hidden])`);
            const isFound = (name) => matching(entries, name).slice(0, 3).some((entry) => entry.name === name);
            return [titles.length, [...titles].map((each) => each.textContent).filter((name) => !isFound(name))];
        }"""
    )
    assert missed[0] > 70
    assert missed[1] == []


def test_present_keeps_the_panels_that_the_teacher_chose(visit):
    tab = visit(width=1280, height=720)
    tab.open(FIRST_RUN, 100)
    tab.button("Present").click()
    expect(presented(tab)).to_have_text(["Network", "Decision boundary", "Loss"])
    tab.button("Panels").click()
    menu = tab.page.locator("#present")
    menu.get_by_label("Network", exact=True).uncheck()
    menu.get_by_label("Confusion matrix").check()
    tab.page.keyboard.press("Escape")
    chosen = ["Decision boundary", "Loss", "Confusion matrix"]
    expect(presented(tab)).to_have_text(chosen)
    expect(tab.page.get_by_test_id("confusion").locator("td").last).to_be_in_viewport()
    plotted(tab, "loss-chart", "true")
    assert tab.page.evaluate(SMALLEST_TEXT) >= 20
    assert layout_faults(tab) == []

    reload(tab)
    expect(presented(tab)).to_have_text(chosen)
    tab.open({"data": {"name": "digits"}})
    expect(presented(tab)).to_have_text(["Worst mistakes first", *chosen[1:]])
    tab.page.keyboard.press("Escape")
    expect(tab.page.get_by_test_id("network")).to_be_visible()


@pytest.mark.long
def test_a_drill_hides_its_settings_from_search(tab):
    tab.button("Drills").click()
    reach(tab, "diagnose")
    tab.control("Search nablab").fill("optimiser")
    kinds = tab.page.locator("#search-results [role=option] > span")
    expect(kinds.first).to_be_visible()
    assert set(kinds.all_inner_texts()) <= {"Term", "Lesson"}
