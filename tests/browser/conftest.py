import pytest

from tests.browsers import Tab, launched
from tests.sites import SUB_PATH, FileHost, build_site


class PatientTab(Tab):
    """After a jump it waits for the page too, which may still show an earlier run, or a step on the way."""

    def open(self, recipe, step=1):
        super().open(recipe, step)
        self.painted()

    def go_to(self, step):
        super().go_to(step)
        self.painted()

    def show(self, tab):
        """A panel takes keys only once it has been laid out."""
        super().show(tab)
        self.painted()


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
        tabs.append(PatientTab(browser, url or server.url, **options))
        return tabs[-1]

    yield visit
    for tab in tabs:
        tab.context.close()
    assert [problem for tab in tabs for problem in tab.problems] == []


@pytest.fixture
def tab(visit):
    """Its first run has taken a step. Otherwise that run would be kept on a slow machine and not on a fast one."""
    tab = visit()
    tab.until("state.clock.step > 0")
    return tab
