import pytest

from tests.browsers import Tab, launched


# Playwright holds an event loop while it is open, and other modules' tests start their own.
@pytest.fixture(scope="module")
def browser():
    with launched() as browser:
        yield browser


@pytest.fixture
def visit(browser, server):
    """Opens the page as a new visitor. The test fails on a console error or a request to another origin."""
    tabs = []

    def visit(url=None, **options):
        tabs.append(Tab(browser, url or server.url, **options))
        return tabs[-1]

    yield visit
    for tab in tabs:
        tab.context.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture
def tab(visit):
    return visit()
