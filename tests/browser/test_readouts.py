"""While a run trains, a quantity that is written in several places has one value in them all, or names its step."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_assignment_page import give_name

# Small batches make the gradients jump, and a high rate kills units.
RECIPE = {"model": {"hidden": [32, 32]}, "train": {"batch_size": 4, "lr": 0.05}}
# This keeps the text that each canvas shows.
CANVAS_TEXT = """{
    const { clearRect, fillText } = CanvasRenderingContext2D.prototype;
    Object.assign(CanvasRenderingContext2D.prototype, {
        clearRect(...args) { this.canvas.texts = []; clearRect.apply(this, args); },
        fillText(...args) { this.canvas.texts?.push(args[0]); fillText.apply(this, args); },
    });
}"""
# This reads the page after each frame, until the step counter has changed often enough. Plotly's own drawing waits
# for its turn, so a chart's labels count only in a frame that drew it.
FRAMES = """async (selectors) => {
    const [frames, steps, drawn] = [[], new Set(), new Map()];
    const textOf = (element) => {
        if (!element.data) return element.texts?.join(" ") ?? element.textContent;
        const isNew = drawn.has(element) && drawn.get(element) !== element.data;
        drawn.set(element, element.data);
        return isNew ? element.data[0].text.join(" ") : null;
    };
    while (steps.size < 12) {
        await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
        frames.push(selectors.map((selector) => textOf(document.querySelector(selector))));
        steps.add(document.querySelector("[data-testid=step]").textContent);
    }
    return frames;
}"""


@pytest.fixture
def tab(visit):
    tab = visit(width=1366, height=768, script=CANVAS_TEXT)
    tab.open(RECIPE, 5)
    return tab


def note_of(chart):
    return f".panel:has([data-testid={chart}-chart]) .note"


def frames_of(tab, *selectors):
    tab.send("play")
    return tab.page.evaluate(FRAMES, selectors)


def numbers(text):
    return [float(number) for number in re.findall(r"\d[\d.]*(?:e-?\d+)?", text)]


def validation_at(tab, words, score):
    (step,) = numbers(words.replace(",", ""))
    return tab.computed(f"Run({RECIPE}).seek({step:.0f}).measure().validation.{score}")


def test_gradient_norms_agree(tab):
    expect(tab.page.get_by_test_id("gradient-chart").locator(".bartext")).to_have_count(3)
    frames = frames_of(tab, note_of("gradient"), "[data-testid=network]", "[data-testid=gradient-chart]")
    assert any(labels for *_, labels in frames)
    for note, band, labels in frames:
        first, _, last = numbers(note)
        norms = numbers(band)[:3]
        assert [first, last] == norms[::2]
        assert labels is None or numbers(labels) == norms


def test_dead_units_agree(tab):
    expect(tab.page.get_by_test_id("dead-chart").locator(".bartext")).to_have_count(2)
    expect(tab.page.get_by_test_id("status")).to_contain_text("of 64 units")
    frames = frames_of(tab, note_of("dead"), "#status", ".captions", "[data-testid=dead-chart]")
    assert any(labels for *_, labels in frames)
    for note, status, captions, labels in frames:
        total = numbers(note)[0]
        assert sum(map(int, re.findall(r"(\d+) dead", captions))) == total
        assert all(int(count) == total for count in re.findall(r"; (\d+) of 64 units", status))
        assert labels is None or sum(numbers(labels)[::2]) == total


def test_a_table_that_is_measured_apart_names_its_step(tab):
    tab.show("Health")
    tab.button("Two modes").click()
    expect(tab.page.get_by_test_id("mode-scores")).to_contain_text("Evaluation mode")
    frames = frames_of(tab, "[data-panel=modes] .note", "[data-testid=mode-scores] td")
    tab.pause()
    for note, loss in set(map(tuple, frames)):
        assert numbers(loss) == [float(f"{validation_at(tab, note, 'loss'):.3g}")]

    tab.show("Metrics")
    expect(tab.page.get_by_test_id("scores")).to_contain_text(f"Step {tab.step:,}")
    frames = frames_of(tab, "[data-testid=scores] thead", "[data-testid=scores] tbody td")
    tab.pause()
    for heading, accuracy in set(map(tuple, frames)):
        assert numbers(accuracy) == pytest.approx([100 * validation_at(tab, heading, "accuracy")], abs=0.051)


def test_an_assignments_step_is_the_counters(visit, server):
    tab = visit(f"{server.url}?lesson=eight-layers")
    give_name(tab, "Ada")
    expect(tab.page.get_by_test_id("budget")).to_be_visible()
    tab.go_to(5)
    for counter, budget in frames_of(tab, "[data-testid=step]", "[data-testid=budget]"):
        assert budget == ("All 2,000 steps are used." if counter == "2,000" else f"Step {counter} of 2,000.")
