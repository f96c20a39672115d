import pytest

from tests.servers import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for all the tests that do it no harm. Anything in its log is a fault."""
    with Server(tmp_path_factory.mktemp("store")) as server:
        yield server
        assert "Traceback" not in server.log()
