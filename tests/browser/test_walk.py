"""A short random walk. `python -m tests.walk` runs long ones."""

from tests.moves import MOVES
from tests.walk import DISTURBANCES, Walk


def test_the_screen_outlasts_each_kind_of_disturbance_and_a_link_opens_it(browser):
    with Walk(browser, seed=1) as walk:
        walk.round(9, "drop", is_midway=True)
        walk.round(15, "restart", is_midway=False)
        walk.round(2, "reload", is_midway=False)
    assert walk.made.keys() == {*MOVES, *DISTURBANCES}
