"""The page on a real PyTorch script, under the real command."""

import re
from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

from tests.dying_script import watched_script

pytestmark = [
    pytest.mark.only("server"),
    pytest.mark.long,
    pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed"),
]


def test_a_script_dies_and_then_learns_after_going_back_with_a_lower_rate(visit, tmp_path):
    with watched_script(tmp_path) as (script, url):
        tab = visit(url)
        status = tab.page.get_by_test_id("status")
        expect(status).to_contain_text(
            re.compile(r"Diverged at step \d+: the .* of layer \w+ was the first to be NaN")
        )
        tab.button("Try fixes").click()
        expect(status).to_contain_text("The learning rate is too high.")
        expect(status).to_contain_text("Tried on a copy: a rate of")

        size = tab.page.viewport_size
        tab.page.set_viewport_size({"width": 390, "height": 800})
        header = tab.page.locator("body > header").bounding_box()
        for part in tab.page.locator("#steering :is(button, input, select), .counter").all():
            box = part.bounding_box()
            assert box["y"] + box["height"] <= header["height"]
            assert 0 <= box["x"] <= 390 - box["width"] < 360
        tab.page.set_viewport_size(size)

        tab.control("Earlier copy").select_option("0")
        tab.button("Go back").click()
        expect(status).to_contain_text("The training of train.py is paused at step 0")
        tab.page.locator("#script-rate").fill("0.05")
        tab.page.locator("#script-rate").press("Enter")
        tab.button("Step").click()
        expect(status).to_contain_text("is paused at step 1,")
        tab.until("Math.abs(curve('rate').columns[0].at(-1) - 0.05) < 1e-7")
        expect(tab.page.get_by_test_id("script-boundary")).to_be_visible()
        tab.button("Play").click()

        assert script.stdout.readline() == "It has learnt.\n"
        expect(status).to_contain_text(re.compile(r"has ended at step .* No fault has been found\."))
        tab.until("curve('train_loss').columns[0].at(-1) / curve('train_loss').columns[0][0] < 0.2")
        tab.show("Script")
        expect(tab.page.get_by_test_id("modules").locator("tbody th")).to_have_text(["first", "second", "head"])
        expect(tab.page.get_by_role("heading", name="largest error")).to_be_visible()
        assert tab.serious_findings() == []
        tab.page.close()
        assert script.wait() == 0
