"""The page on a phone, under real touch events."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_views import chart

SCROLLED = "scrollY + document.querySelector('main').scrollTop"


@pytest.fixture
def phone(visit):
    return visit(width=390, height=844, has_touch=True, is_mobile=True)


def swipe(tab, element, right, down):
    box, session = element.bounding_box(), tab.context.new_cdp_session(tab.page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for n in range(9):
        point = {"x": x + right * n / 8, "y": y + down * n / 8}
        session.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if n else "touchStart", "touchPoints": [point]}
        )
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_swipe_on_a_chart_scrolls_the_page(phone):
    phone.open({}, 100)
    loss, axes = phone.page.get_by_test_id("loss-chart"), "[layout.xaxis.range, layout.yaxis.range]"
    ranges, before = (
        chart(phone, "loss", axes, "data.some((trace) => trace.x.at(-1) === 100)"),
        phone.read(SCROLLED),
    )
    swipe(phone, loss, 40, -120)
    phone.until(f"{SCROLLED} > {before} + 50")
    assert chart(phone, "loss", axes) == ranges
    expect(phone.button("Zoom out")).to_have_count(0)


def test_a_zoom_stays_with_its_run(tab):
    tab.open({}, 100)
    chart(tab, "loss", "true")
    box = tab.page.get_by_test_id("loss-chart").bounding_box()
    tab.page.mouse.move(box["x"] + 100, box["y"] + 50)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + 200, box["y"] + 120, steps=4)
    tab.page.mouse.up()
    expect(tab.button("Zoom out")).to_be_visible()
    tab.open({"seed": 1}, 100)
    expect(tab.button("Zoom out")).to_be_hidden()
    assert chart(tab, "loss", "layout.xaxis.range[0]", "layout.xaxis.range[1] >= 100") <= 0


def test_taps_reach_every_unit_of_a_wide_layer(phone):
    phone.open({"model": {"hidden": [100]}})
    phone.show("Network")
    expect(phone.page.get_by_test_id("edge-scale")).to_contain_text("to")
    turn, heading = phone.button("Show the next units of layer 1"), phone.page.locator(".inspector h3")
    turn.tap()
    phone.until("state.picked.neuron?.[1] > 8")
    first = phone.read("state.picked.neuron[1]")
    phone.button("Next unit").tap()
    expect(heading).to_have_text(f"Layer 1, unit {first + 1}")

    slider = phone.page.get_by_role("slider", name="Unit")
    box = slider.bounding_box()
    slider.tap(position={"x": box["width"] - 1, "y": box["height"] / 2})
    expect(heading).to_have_text("Layer 1, unit 100")
    phone.button("Previous unit").tap()
    expect(heading).to_have_text("Layer 1, unit 99")
    assert phone.serious_findings() == []
