"""The page on a phone, under real touch events."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_views import chart
from tests.layout_faults import layout_faults

SCROLLED = "scrollY + document.querySelector('main').scrollTop"
# A touch at its top and at its bottom would reach it.
UNCOVERED = """(element) => {
    const { x, width, top, bottom } = element.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => element.contains(document.elementFromPoint(x + width / 2, y)));
}"""

WITH_A_LONG_COUNT = """() => {
    const counter = document.querySelector(".counter");
    counter.querySelector("b").textContent = "12,345,678";
    counter.querySelector(".epoch span").textContent = "246,913";
    const isOnScreen = counter.getBoundingClientRect().right <= document.documentElement.clientWidth;
    return [isOnScreen && counter.scrollWidth <= counter.clientWidth, counter.closest("header").offsetHeight];
}"""


@pytest.fixture
def phone(visit):
    return visit(width=390, height=844, has_touch=True, is_mobile=True)


def swipe(tab, element, right, down):
    box = element.bounding_box()
    touch(tab, box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, right, down)


def touch(tab, x, y, right, down):
    """The finger rests before it lifts, so the page does not glide on."""
    session = tab.context.new_cdp_session(tab.page)
    for n in range(10):
        point = {"x": x + right * min(n / 8, 1), "y": y + down * min(n / 8, 1)}
        tab.page.wait_for_timeout(150 * (n == 9))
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


def test_the_header_holds_a_long_step_count_on_any_screen(phone):
    phone.open({}, 5)
    for width, rows in {320: 2, 360: 2, 390: 2, 820: 2, 1133: 1, 1280: 1}.items():
        phone.page.set_viewport_size({"width": width, "height": 800})
        fits, height = phone.page.evaluate(WITH_A_LONG_COUNT)
        assert fits, width
        assert height < 55 * rows, width


@pytest.mark.parametrize(("width", "height"), [(390, 720), (820, 1180)])
@pytest.mark.long
def test_pause_the_boundary_and_the_control_in_use_are_on_screen_together(visit, width, height):
    tab = visit(width=width, height=height, has_touch=True, is_mobile=True)
    tab.crawl()  # a new sentence in the status line could move a control from under the finger
    page, middle = tab.page, tab.page.locator("#controls")

    def is_uncovered(element):
        return element.evaluate(UNCOVERED)

    def swipe_to(element):
        for _ in range(12):
            if is_uncovered(element):
                break
            touch(tab, middle.bounding_box()["x"] + 30, 0.8 * height, 0, -0.2 * height)
        for each in (element, page.get_by_role("button", name="Pause"), page.get_by_test_id("boundary")):
            assert is_uncovered(each), each

    def tap(element, share=0.5):
        swipe_to(element)
        box = element.bounding_box()
        page.touchscreen.tap(box["x"] + share * box["width"], box["y"] + box["height"] / 2)

    tap(page.locator("[data-key='train.lr'] [type=range]"), 0.3)
    tab.until("state.outline.settings['train.lr'] < 0.01")
    swipe_to(page.get_by_label("Activation", exact=True))
    tap(page.get_by_role("button", name="Vanishing gradients"))
    tab.until("state.outline.layers.length === 11")
    tap(page.get_by_text("All settings"))
    gain = page.locator("#controls [data-key='model.init_gain'] [type=range]")
    tap(gain, 0.7)
    tab.until("state.outline.settings['model.init_gain'] > 1")

    # A swipe that starts on a slider scrolls too, and leaves the setting alone.
    before, top = tab.read("state.outline.flags.length"), gain.bounding_box()["y"]
    swipe(tab, gain, 0, -60)
    page.wait_for_function(
        "([gain, top]) => gain.getBoundingClientRect().y < top - 20", arg=[gain.element_handle(), top]
    )
    tab.send("ping")  # any change would have arrived before this
    assert tab.read("state.outline.flags.length") == before
    swipe_to(gain)
    swipe(tab, gain, -40, 0)
    tab.until("state.outline.settings['model.init_gain'] < 1")
    tap(page.get_by_role("button", name="Pause"))
    tab.until("!state.clock.playing")
    assert layout_faults(tab) == []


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
