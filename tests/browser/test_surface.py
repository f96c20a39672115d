"""The loss surface, the surfaces with two parameters, bias and variance, and drawing a curve."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from nablab_engine.probes.two_parameters import BETA, SURFACES, best_rate, descend
from nablab_engine.training.arithmetic import steady_arithmetic
from tests.browser.test_panels import from_menu, panel, registry

WAVE = {"data": {"name": "wave", "samples": 40}, "model": {"hidden": [6]}, "train": {"optimizer": "sgd", "lr": 0.1}}
NUMBERS = """import(new URL("static/js/panels/registry.js", document.baseURI))
    .then(({ findPanel }) => findPanel("two_parameters").numbers)"""
STARTS_NEAR = "([numbers, [x, y]]) => Math.hypot(numbers()[1][3] - x, numbers()[1][4] - y) < 0.03"


def rows(tab, name):
    return registry(tab, f"panels.findPanel('{name}').numbers()")[1:]


def drag(tab, box, *shares):
    places = [(box["x"] + x * box["width"], box["y"] + (1 - y) * box["height"]) for x, y in shares]
    tab.page.mouse.move(*places[0])
    tab.page.mouse.down()
    for place in places[1:]:
        tab.page.mouse.move(*place, steps=8)
    tab.page.mouse.up()


def test_the_slice_and_the_sharpness_follow_the_run_and_a_drawn_curve_is_refitted(tab):
    tab.open(WAVE, 40)
    tab.show("Loss surface")
    expect(panel(tab, "loss_slice").locator("[data-last-step='40']")).to_be_visible()
    sharpness = tab.computed(f"Run({WAVE}).seek(40).sharpness()")
    expect(panel(tab, "sharpness")).to_contain_text(f"{sharpness:.3g}, limit 20")
    assert rows(tab, "loss_slice")[-1][4] == pytest.approx(
        tab.computed(f"Run({WAVE}).seek(40).measure().train.loss")
    )
    tab.go_to(0)
    expect(panel(tab, "loss_slice")).to_contain_text("have not moved yet")
    with tab.page.expect_download():  # an empty picture can be saved too
        from_menu(tab, "loss_slice", "Save as SVG")
    tab.go_to(20)
    tab.control("Optimiser").select_option("adam")
    expect(panel(tab, "sharpness")).to_contain_text("does not hold for Adam")
    expect(panel(tab, "sharpness")).not_to_contain_text(", limit")

    tab.show("Bias and variance")
    expect(panel(tab, "refits")).to_contain_text("after 20 steps")
    parts = dict(rows(tab, "error_parts"))
    assert parts["bias"] + parts["variance"] + parts["noise"] == pytest.approx(parts["error"])
    tab.button("Draw your own curve").click()
    drag(tab, tab.page.get_by_test_id("boundary").bounding_box(), (0.1, 0.9), (0.5, 0.5), (0.9, 0.9))
    expect(panel(tab, "error_parts")).to_contain_text("Bias² and noise")
    x, y = np.transpose(tab.setting("data.points"))
    assert tab.read("state.outline.data.rows.train") == len(x) > 10
    assert y == pytest.approx(abs(x), abs=0.05)
    tab.button("Undo all drawing").click()
    tab.until("state.outline.data.rows.train === 32")


def test_the_start_moves_by_mouse_key_and_finger_and_each_optimiser_has_its_rate(visit):
    tab = visit(has_touch=True)
    step = tab.pause()
    tab.show("Two parameters")
    card, valley = panel(tab, "two_parameters"), SURFACES["valley"]
    handle, adam = card.locator(".start-handle"), card.get_by_role("row").filter(has_text="Adam")

    numbers = tab.page.evaluate_handle(NUMBERS)

    def check_adam(near):
        """Wait until the page shows the engine's path from near a place."""
        tab.page.wait_for_function(STARTS_NEAR, arg=[numbers, near])
        path = [row for row in rows(tab, "two_parameters") if row[0] == "adam"]
        with steady_arithmetic():
            expected = descend(valley, path[0][3:5], "adam", best_rate(valley, "adam", BETA), BETA)
        assert [row[5] for row in path[:30]] == pytest.approx(expected.losses[:30])

    expect(adam).to_contain_text(re.compile(r"in \d+ steps"))
    expect(handle).to_have_attribute("aria-label", re.compile("Start at −0.8, −2"))
    box = card.locator(".plane-pictures").bounding_box()
    drag(tab, box, (0.34, 0.1), (0.8, 0.7))
    check_adam([1.5, 1])
    for key in ("ArrowLeft", "ArrowLeft", "ArrowUp"):
        tab.page.keyboard.press(key)
    check_adam([1.3, 1.1])
    touch = tab.context.new_cdp_session(tab.page)
    for kind, shares in [
        ("touchStart", [(0.76, 0.72)]),
        ("touchMove", [(0.5, 0.5)]),
        ("touchMove", [(0.3, 0.3)]),
        ("touchEnd", []),
    ]:
        points = [{"x": box["x"] + x * box["width"], "y": box["y"] + (1 - y) * box["height"]} for x, y in shares]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    check_adam([-1, -1])
    assert tab.step == step

    tab.button("First rate for all").click()
    expect(tab.control("Adam's rate")).to_have_value(tab.control("SGD's rate").input_value())
    tab.type("SGD's rate", "fast")
    expect(card.get_by_role("alert")).to_contain_text("should be a number")
    tab.type("SGD's rate", "5")
    expect(card).to_contain_text("no: it explodes")
    tab.page.reload()
    tab.ready()
    expect(card).to_contain_text("no: it explodes")
    assert tab.serious_findings() == []
