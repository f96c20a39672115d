"""A server that was started with --parts."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.test_sweep_page import start
from tests.registering import PARTS_FILE
from tests.servers import Server


@pytest.mark.only("server")
def test_own_parts_are_in_the_menus_the_microscope_and_sweeps(visit, tmp_path):
    with Server(tmp_path, "--parts", PARTS_FILE) as server:
        tab = visit(server.url)
        tab.open({"data": {"name": "moons", "samples": 100}, "model": {"hidden": [2]}})
        for label, name in (("Activation", "mish"), ("Optimiser", "my_adam"), ("Initialisation", "my_he")):
            tab.control(label).select_option(name)
        tab.until("state.outline.applied === 3")
        tab.show("Backprop")
        expect(tab.page.get_by_text("mish", exact=True).filter(visible=True).first).to_be_visible()
        cells = start(tab, 10, ("train.loss", "my_mse, my_entropy"), ("train.lr", "0.01")).get_by_role("button")
        expect(cells).to_have_text([re.compile("%")] * 2)
        tab.button("Export").click()
        tab.button("Show the Keras code").click()
        expect(tab.page.get_by_text(re.compile("does not translate your own code"))).to_be_visible()
        tab.context.close()
        assert "Traceback" not in server.log()
