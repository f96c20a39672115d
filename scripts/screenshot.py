"""Takes the README's picture of the real page: ten sigmoid layers, cured by a switch to ReLU."""

import tempfile
from pathlib import Path

from tests.browsers import Tab, launched
from tests.servers import Server

with tempfile.TemporaryDirectory() as store, Server(store) as server, launched() as browser:
    tab = Tab(browser, server.url)
    tab.send("open_set_up", lesson="vanishing-gradients")
    tab.go_to(200)
    tab.send("set", values={"model.activation": "relu"})
    tab.go_to(560)
    tab.page.wait_for_timeout(2000)
    tab.page.screenshot(path=Path(__file__).parents[1] / "docs" / "screenshot.png")
