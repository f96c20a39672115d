"""The panels that take the boundary's place for sequences."""

import numpy as np
from playwright.sync_api import expect

from nablab_engine import Run
from nablab_engine.probes import sequences

NAMES = {"data": {"name": "names", "split": [0.2, 0.02, 0.78]}, "model": {"blocks": 1, "embedding": 8}}
LSTM = {"data": {"name": "recall", "samples": 300}, "model": {"recurrent": "lstm", "hidden": [6], "forget_bias": 3}}


def panel(tab, name):
    return tab.page.locator(f"[data-panel={name}]")


def numbers(tab, name):
    """The rows of a panel's CSV file, without the headings."""
    script = """async (name) => {
        const { findPanel } = await import(new URL("static/js/panels/registry.js", document.baseURI));
        return findPanel(name).numbers();
    }"""
    return tab.page.evaluate(script, name)[1:]


def expect_samples(tab, run, **options):
    lines = sequences.samples(run, 15, **options)
    shown = [options.get("start", "") + (line[:-1] if line.endswith("\n") else f"{line}…") for line in lines]
    expect(tab.page.get_by_test_id("samples").locator("li")).to_have_text(shown)


def test_samples_follow_the_temperature_the_start_a_rewind_and_a_reload(tab):
    tab.open(NAMES, step=30)
    run = Run(NAMES).seek(30)
    expect(tab.page.get_by_test_id("boundary")).to_be_hidden()
    expect_samples(tab, run)
    tab.control("Temperature").fill("0.5")
    tab.control("Start of each sample").fill("ma")
    expect_samples(tab, run, temperature=0.5, start="ma")
    tab.go_to(5)
    expect_samples(tab, run.seek(5), temperature=0.5, start="ma")
    tab.page.reload()
    tab.ready()
    expect_samples(tab, run, temperature=0.5, start="ma")
    tab.open({})
    expect(tab.page.get_by_test_id("boundary")).to_be_visible()
    expect(tab.page.get_by_role("tab", name="Sequence")).to_be_hidden()


def test_a_typed_example_reaches_every_panel_and_a_bad_one_is_named(tab):
    tab.open(NAMES, step=30)
    run = Run(NAMES).seek(30)
    tab.show("Sequence")
    box = panel(tab, "attention").get_by_label("Example", exact=True)
    box.fill("<b>")
    expect(panel(tab, "prediction").get_by_role("alert")).to_contain_text("never seen the symbol '<'")
    expect(panel(tab, "attention").locator("canvas")).to_be_hidden()

    box.fill("emm")
    expect(panel(tab, "attention").locator("canvas")).to_be_visible()
    expect(tab.page.get_by_test_id("strip").locator("b")).to_have_text(list("↵emm"))
    expect(panel(tab, "prediction").get_by_label("Example", exact=True)).to_have_value("emm")
    np.testing.assert_allclose(numbers(tab, "prediction")[-1][2:], run.predict(["emm"])[0], atol=1e-4)
    shares = [row[-1] for row in numbers(tab, "attention")]
    np.testing.assert_allclose(shares, sequences.attention_maps(run, "emm")[0].ravel(), atol=1e-4)
    tab.page.get_by_test_id("strip").locator("label").nth(1).click()
    expect(tab.page.get_by_test_id("prediction")).to_contain_text("After position 2")
    assert tab.serious_findings() == []


def test_a_recurrent_network_shows_its_gates_on_a_phone_and_backprop_says_why_it_has_no_graph(visit):
    tab = visit(width=390, height=800, color_scheme="dark")
    tab.open(LSTM, step=5)
    expect(tab.button("Attention")).to_be_hidden()
    tab.button("Gates").click()
    canvas = panel(tab, "gates").locator("canvas")
    expect(panel(tab, "gates")).to_contain_text("Each row is a unit")
    canvas.hover(position={"x": 5, "y": 0.32 * canvas.bounding_box()["height"] + 7})
    expect(panel(tab, "gates")).to_contain_text("forget gate is 9")
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 390

    sizes = sequences.gradient_by_position(Run(LSTM).seek(5))
    tab.button("Gradient").click()
    expect(tab.page.get_by_test_id("reach")).to_contain_text(f"7 places back gets {sizes[0] / sizes[-1]:.2g} times")
    tab.show("Backprop")
    expect(tab.page.get_by_test_id("no-graph")).to_be_visible()
