import pytest

from tests.browsers import Tab, launched
from tests.sites import SUB_PATH, FileHost, build_site


def pytest_addoption(parser):
    parser.addoption("--edition", choices=["server", "site"], default="server", help="what the page runs against")


def pytest_configure(config):
    config.addinivalue_line("markers", "only(edition): the test needs the server itself, or the site itself")


def pytest_collection_modifyitems(config, items):
    edition = config.getoption("edition", "server")
    others = [item for item in items if any(mark.args != (edition,) for mark in item.iter_markers("only"))]
    config.hook.pytest_deselected(items=others)
    items[:] = [item for item in items if item not in others]


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    build_site(root / SUB_PATH)
    with FileHost(root) as host:
        yield host


@pytest.fixture(scope="session")
def server(request):
    """Whatever gives the page: nablab's server, or a file host with the site."""
    return request.getfixturevalue(request.config.getoption("edition", "server"))


# Playwright holds an event loop while it is open, and other modules' tests start their own.
@pytest.fixture(scope="module")
def browser():
    with launched(light=True) as browser:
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
