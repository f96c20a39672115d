"""While a run trains, a canvas stands in for a chart's lines and bars. Plotly's own picture is the reference."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy.ndimage import maximum_filter, minimum_filter

from tests.layout_faults import SETTLE

# The run stays paused, so both pictures are of the same numbers.
PRETEND = """async (playing) => {
    lab.state.clock = { ...lab.state.clock, playing };
    lab.emit("timeAxis");
}"""
RECIPE = {"model": {"hidden": [8, 8, 8]}, "changes": [{"step": 150, "set": {"train.lr": 0.1}}]}
FOLDS = ("Signal by depth", "Gradients and updates", "Slopes and saturation")


def pixels(chart):
    return np.asarray(Image.open(io.BytesIO(chart.screenshot())).convert("RGB"), int)


def unmatched(picture, reference):
    """Count the pixels of either whose colour the other does not have within one pixel."""
    return sum(
        ((a > maximum_filter(b, (3, 3, 1)) + 70) | (a < minimum_filter(b, (3, 3, 1)) - 70)).any(axis=2).sum()
        for a, b in [(picture, reference), (reference, picture)]
    )


def test_a_moving_chart_looks_as_plotly_draws_it(visit):
    tab = visit(width=1366, height=2400)
    tab.open(RECIPE, 400)
    tab.show("Health")
    for fold in FOLDS:
        tab.button(fold).click()
    tab.page.mouse.move(0, 0)
    charts = tab.page.locator(".chart").locator("visible=true")
    expect(charts.filter(has_not=tab.page.locator(".trace"))).to_have_count(0)
    tab.page.evaluate(SETTLE)
    references = [pixels(chart) for chart in charts.all()]
    assert len(references) > 10

    tab.page.evaluate(PRETEND, True)
    expect(tab.page.locator(".chart.moving")).to_have_count(len(references))
    for chart, reference in zip(charts.all(), references, strict=True):
        picture = pixels(chart)
        assert unmatched(picture, reference) < 20, chart.get_attribute("data-testid")

    loss = tab.page.get_by_test_id("loss-chart")
    tab.page.add_style_tag(content=".marks { translate: 0 3px }")
    assert unmatched(pixels(loss), references[-1]) > 100
    loss.hover()
    expect(loss.locator(".marks")).to_have_count(0)
    tab.go_to(401)
    expect(tab.page.locator(".marks")).to_have_count(0)


def test_a_moving_line_does_not_run_through_a_label(visit):
    tab = visit(width=1366, height=768)
    tab.open({"data": {"name": "moons"}}, 360)
    tab.page.evaluate(SETTLE)
    chart = tab.page.get_by_test_id("loss-chart")
    box = chart.get_by_text("best").bounding_box()

    def label():
        return np.asarray(Image.open(io.BytesIO(tab.page.screenshot(clip=box))).convert("RGB"), int)

    def coloured(picture):
        return (np.ptp(picture, axis=2) > 60).sum()

    at_rest = coloured(label())
    tab.page.add_style_tag(content=".textpoint text { stroke: none !important }")
    crossed = coloured(label())
    assert crossed > at_rest + 10
    tab.page.evaluate(PRETEND, True)
    expect(chart).to_contain_class("moving")
    assert coloured(label()) < (at_rest + crossed) / 2
