"""Takes the README's picture of `nablab watch`: a script that has overflowed, and the cure that was tried."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.browsers import Tab, launched
from tests.dying_script import watched_script

with (
    tempfile.TemporaryDirectory() as folder,
    launched() as browser,
    watched_script(Path(folder), "--pause-on-nan") as (_, url),
):
    tab = Tab(browser, url, 1366, 640)
    tab.button("Try fixes").click()
    expect(tab.page.get_by_test_id("status")).to_contain_text("Tried on a copy")
    tab.page.wait_for_timeout(2000)
    tab.page.screenshot(path=Path(__file__).parents[1] / "docs" / "watch.png")
