import pytest
from hypothesis import HealthCheck, settings

from tests.servers import Server

# Every machine gets the same examples, and may take as long as it needs.
settings.register_profile(
    "steady", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One real server for all the tests that do it no harm. Anything in its log is a fault."""
    with Server(tmp_path_factory.mktemp("store")) as server:
        yield server
        assert "Traceback" not in server.log()
