"""The page when a request for one of its parts is lost."""

import pytest
from playwright.sync_api import expect


def reload_losing(tab, pattern, times=None):
    lost = []

    def lose(route):
        lost.append(route.request.url)
        route.abort("aborted")

    tab.page.route(pattern, lose, times=times)
    tab.page.reload()
    return lost


@pytest.mark.parametrize("pattern", ["**/features/sweep.js*", "**/sweep/form.js*", "**/plotly-*"])
def test_a_lost_part_is_fetched_again(tab, pattern):
    tab.until("window.Plotly")
    lost = reload_losing(tab, pattern, times=1)
    tab.ready()
    tab.show("Sweep")
    expect(tab.button("Test rates")).to_be_visible()
    tab.until("window.Plotly")
    assert len(lost) == 1


def test_a_part_that_never_comes_is_reported_and_the_charts_are_still_drawn(tab):
    tab.page.clock.install()
    reload_losing(tab, "**/features/sweep.js*")
    notice = tab.page.get_by_text("Part of the page did not load. Reload to try again.")
    expect(notice).to_be_visible()
    expect(tab.page.get_by_test_id("loss-chart").locator(".trace").first).to_be_attached()
    tab.page.clock.fast_forward(20_000)
    assert notice.is_visible()
    tab.page.goto("about:blank")
    assert all("sweep.js" in problem for problem in tab.problems)
    tab.problems.clear()
