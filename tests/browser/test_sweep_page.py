"""Typing a sweep's values, and keeping its results."""

import json
import re

import pytest
from playwright.sync_api import expect

from nablab_engine import Recipe
from nablab_engine.tuner import plan_sweep, train_one
from nablab_engine.tuner.axes import axes_of
from tests.browser.test_doctor import SMALL

READ = [
    ("train.lr", "0,1", [0.1]),
    ("train.lr", "0,1, 0,003, 1,5", [0.1, 0.003, 1.5]),
    ("train.lr", "1,5; 2,5", [1.5, 2.5]),
    ("train.lr", "0.1 0.2,0.3", [0.1, 0.2, 0.3]),
    ("train.lr", "0,0.1", [0, 0.1]),
    ("model.init_gain", "0, 1", [0, 1]),
    ("model.init_gain", "0,1,10", [0, 1, 10]),
    ("model.bias", "−1, −0,5", [-1, -0.5]),
    ("data.samples", "500, 1,000, 2,500", [500, 1000, 2500]),
    ("train.batch_size", "8,32", [8, 32]),
    ("model.init", "He, Normal (0, 1), uniform ±1, zeros", ["he", "normal", "uniform", "zeros"]),
    ("model.activation", "Leaky ReLU, ReLU, tanh", ["leaky_relu", "relu", "tanh"]),
    ("data.features", "[x₁, x₂], [x₁², sin x₂]", [["x1", "x2"], ["x1_squared", "sin_x2"]]),
    ("data.standardize", "On, off", [True, False]),
    ("model.hidden", "[8,8], []", [[8, 8], []]),
]
UNCLEAR = [("train.lr", "1,5"), ("train.lr", "0,1,0,3"), ("train.lr", "0,001,0,01"), ("train.batch_size", "32,128")]
PLAIN_VALUES = """async (typed) => {
    const { plainValues } = await import("./static/js/sweep/values.js");
    return typed.map(([key, text]) => {
        try { return plainValues(key, text); } catch (error) { return error.message; }
    });
}"""
# It notes each sweep that the page asks for, and cuts the first two off as soon as they have a new result.
INTERRUPTIONS = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) {
    const { name, fields } = JSON.parse(text);
    if (name === "sweep") {
        const asked = [...JSON.parse(sessionStorage.asked ?? "[]"), fields.known];
        sessionStorage.asked = JSON.stringify(asked);
        const interrupt = [() => this.close(), () => location.reload()][asked.length - 1];
        const observer = new MutationObserver(() => {
            if (document.querySelectorAll(".failure-map button:enabled").length <= fields.known.length) return;
            observer.disconnect();
            interrupt?.();
        });
        observer.observe(document.querySelector(".sweep"), { subtree: true, attributes: true });
    }
    send.call(this, text);
};"""


def start(tab, steps, *axes):
    tab.show("Sweep")
    for at, (key, values) in enumerate(axes):
        tab.control("Setting to vary").nth(at).select_option(key)
        tab.control("Values to try").nth(at).fill(values)
    tab.control("Steps").fill(str(steps))
    tab.button("Run the sweep").click()
    return tab.page.get_by_test_id("failure-map")


def test_values_are_read_as_the_rest_of_the_page_writes_them(tab):
    plain = tab.page.evaluate(PLAIN_VALUES, [*READ, ("train.lr", "0,001 .. 1")])
    for (key, text, values), read in zip(READ, plain, strict=False):
        assert axes_of([(key, read)]) == {key: values}, text
    assert plain[-1] == "0.001..1"
    for message in tab.page.evaluate(PLAIN_VALUES, UNCLEAR):
        assert re.match("(Learning rate|Batch size): write .*, or put a space after each comma", message)


def test_a_map_shows_each_value_once_and_is_folded_away_on_other_data(tab):
    tab.open(SMALL)
    tab.show("Sweep")
    tab.control("Seeds").fill("2")
    failure_map = start(tab, 30, ("train.optimizer", "SGD, SGD, Adam"), ("train.lr", "0,1, 0,01, 0,1"))
    cells = failure_map.get_by_role("button")
    expect(cells).to_have_text([re.compile("%")] * 4)
    expect(failure_map.locator("th")).to_have_text(["Learning rate", "Optimiser", "0.1", "0.01", "SGD", "Adam"])
    results = cells.all_inner_texts()

    cells.first.click()
    tab.until("state.clock.step === 30")
    tab.send("set", values={"seed": 1})
    expect(failure_map).to_be_visible()
    tab.send("set", values={"data.name": "moons"})
    expect(failure_map).to_be_hidden()
    tab.page.reload()
    tab.ready()
    expect(tab.control("Values to try").first).to_have_value("SGD, SGD, Adam")
    tab.page.get_by_text("The last sweep was made with other settings (Data set: Circles)").click()
    expect(cells).to_have_text(results, use_inner_text=True)
    assert tab.serious_findings() == []


@pytest.mark.only("server")
def test_a_sweep_goes_on_after_a_dropped_socket_and_a_reload(visit):
    tab, gains, rates = visit(script=INTERRUPTIONS), [0, 0.1, 1, 3], [1e-5, 1e-4, 0.001, 0.1]
    tab.open(SMALL)
    failure_map = start(tab, 1500, ("model.init_gain", str(gains)[1:-1]), ("train.lr", str(rates)[1:-1]))
    plan = plan_sweep(Recipe.check(SMALL | {"steps": 1500}), {"model.init_gain": gains, "train.lr": rates})
    words = [point.words for point in plan.results(map(train_one, plan.recipes))]

    expect(tab.page.locator(".sweep")).to_contain_text("Validation accuracy after 1,500 steps")
    titles = failure_map.locator("button").evaluate_all("(cells) => cells.map((cell) => cell.title)")
    assert [title.split(". ")[0] for title in titles] == words
    first, *later = json.loads(tab.page.evaluate("sessionStorage.asked"))
    assert first == []
    assert all(later)


def test_depth_and_width_make_a_map_that_stays_when_a_cell_is_opened(tab):
    tab.open(SMALL)
    failure_map = start(tab, 10, ("model.depth", "1, 3"), ("model.width", "2, 5"))
    cells = failure_map.get_by_role("button")
    expect(cells).to_have_text([re.compile("%")] * 4)
    expect(failure_map.locator("th")).to_have_text(["Width", "Depth", "2", "5", "1", "3"])
    cells.last.click()
    tab.until("state.clock.step === 10")
    assert tab.setting("model.hidden") == [5, 5, 5]
    expect(failure_map).to_be_visible()
