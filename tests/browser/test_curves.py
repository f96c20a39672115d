"""Stop at, the loss chart's choices, compared runs, and how the page writes numbers and messages."""

import re

import pytest
from playwright.sync_api import expect

from nablab_engine import Run
from tests.browser.test_panels import panel, registry
from tests.engine.runs import SMALL

MOONS = {"data": {"name": "moons", "samples": 100}, "model": {"hidden": [3]}}  # an epoch is 3 steps


def plot(name):
    return f"document.querySelector('[data-panel={name}] .chart')"


def line_end(tab, name):
    line = f"{plot('loss')}.data?.find((line) => line.name === '{name}')"
    tab.until(line)
    return tab.read(f"[{line}.x.at(-1), {line}.y.at(-1)]")


@pytest.mark.long
def test_thirty_epochs_with_and_without_batch_norm(tab):
    tab.open(MOONS)
    tab.button("Stop at…").click()
    tab.type("Stop at", "1.5")
    expect(tab.page.get_by_text("Should be a whole number from 1")).to_be_visible()
    tab.type("Stop at", "30")
    tab.until("state.clock.stop")
    tab.send("set_speed", speed="max")
    tab.send("play")
    tab.until("state.clock.step === 90 && !state.clock.playing")
    tab.send("set", values={"model.norm": "batch", "train.batch_size": 8})
    # A new workspace has only what the page remembers.
    tab.page.add_init_script(
        "for (const key in sessionStorage) if (/workspace$/.test(key)) delete sessionStorage[key]"
    )
    tab.page.reload()
    tab.ready()
    expect(tab.button("Stop at epoch 30")).to_be_visible()
    tab.button("Play").click()
    tab.until("state.clock.step > 0 && !state.clock.playing")
    assert tab.step == 300

    tab.control("Time axis").select_option("epoch")
    tab.control("Scale").select_option("linear")
    tab.control("Line for each batch").uncheck()
    tab.until(f"{plot('loss')}.layout?.yaxis.type === 'linear'")
    tab.until(f"!{plot('loss')}.data.some((line) => line.name === 'batch')")
    assert tab.read(f"{plot('loss')}.layout.xaxis.range") == [0, 30]
    tab.control("Measure").select_option("accuracy")
    tab.until(f"{plot('loss')}.layout.yaxis.title.text === 'accuracy'")
    run = Run(MOONS | {"model": {"hidden": [3], "norm": "batch"}, "train": {"batch_size": 8}}).seek(300)
    assert line_end(tab, "train") == [30, run.measure().train.accuracy]
    assert line_end(tab, "no norm, batch 32") == [30, Run(MOONS).seek(90).measure().validation.accuracy]

    registry(tab, "panels.revealPanel('histograms').name")
    expect(panel(tab, "histograms").locator(".annotation-text b, .annotation-text tspan tspan")).to_have_text(
        ["no norm, batch 32", "batch norm, batch 8"]
    )


@pytest.mark.long
def test_space_plays_after_a_click_and_presses_a_button_that_the_keyboard_reached(tab):
    tab.button("Dying ReLUs").click()
    tab.until("state.outline.runs.some((run) => run.title === 'Dying ReLUs') && state.clock.playing")
    run = tab.read("state.outline.active")
    tab.page.keyboard.press("Space")
    tab.until("!state.clock.playing")
    tab.control("Timeline").click()
    tab.send("arrive")
    tab.page.keyboard.press("Space")
    tab.until("state.clock.playing")
    assert tab.read("state.outline.active") == run

    tab.button("Dying ReLUs").focus()
    for key in ("Shift+Tab", "Tab", "Space"):
        tab.page.keyboard.press(key)
    tab.until(f"state.outline.active !== {run}")


WRITTEN = {
    "exact(0.00001)": "1e-5",
    "exact(0.00012345678)": "1.2345678e-4",
    "exact(4000000001)": "4000000001",
    "amount(58010, 4)": "58,010",
    "amount(626500, 4)": "626,500",
    "amount(-25e6)": "−25,000,000",
    "amount(1987)": "1987",
    "amount(5.4321)": "5.43",
    "sentence('model.hidden[0]: should be at least 1')": "Hidden layers, entry 1: should be at least 1.",
    "sentence('train.loss: cross_entropy needs probabilities')": "Loss: Cross-entropy needs probabilities.",
    "sentence('if it is a table, set data.encoding.')": "If it is a table, set Encoding.",
    "sentence('data.split.csv is empty')": "data.split.csv is empty.",
    "sentence('train.l: unknown key; did you mean train.lr?')": "train.l: unknown key; did you mean train.lr?",
}


def test_numbers_messages_and_sweeps_are_in_the_pages_own_terms(tab):
    written = tab.page.evaluate(f"""async () => {{
        const {{ amount, exact, sentence }} = await import(new URL("static/js/core/format.js", document.baseURI));
        return [{", ".join(WRITTEN)}];
    }}""")
    assert written == list(WRITTEN.values())

    tab.open(SMALL | {"train": {"lr": 1e-5}})
    expect(tab.control("Learning rate")).to_have_value("1e-5")
    tab.type("Width", "0")
    expect(tab.page.locator(".error:visible")).to_have_text(re.compile("^Should be"))
    tab.show("Sweep")
    setting = tab.control("Setting to vary").first
    expect(setting.locator("[value='data.noise']")).to_be_attached()
    expect(setting.locator("[value='model.conv']")).not_to_be_attached()
    setting.select_option("data.noise")
    tab.open({"data": {"name": "digits"}})
    offered = tab.page.locator(".sweep-axis:visible select")
    expect(offered).to_have_count(1)
    expect(offered.locator("[value='model.conv']")).to_be_attached()
    expect(offered.locator("[value='data.noise']")).not_to_be_attached()


def test_a_phones_time_axis_always_has_a_scale(visit):
    tab = visit(width=390, height=800)
    tab.open(MOONS)
    for end in (100, 150, 200, 300, 400, 500, 600, 800):
        tab.go_to(end - 20)
        tab.until(f"{plot('loss')}.layout?.xaxis.range[1] === {end}")
        assert tab.page.get_by_test_id("loss-chart").locator(".xtick").count() > 1, end
