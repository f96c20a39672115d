"""A short random walk. `python -m tests.walk` runs long ones."""

import pytest

from tests.moves import MOVES
from tests.walk import Walk


@pytest.mark.long
@pytest.mark.only("server")
def test_the_screen_outlasts_each_kind_of_disturbance_and_a_link_opens_it(browser):
    with Walk(browser, seed=1) as walk:
        walk.round(9, "drop", is_midway=True)
        while missing := MOVES.keys() - walk.made.keys():
            assert walk.made.total() < 80, f"the page never offers {missing}"
            walk.come_to_rest()
            walk.move()
        walk.round(0, "restart", is_midway=False)
        walk.round(0, "reload", is_midway=False)
