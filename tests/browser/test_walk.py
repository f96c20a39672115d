"""A short random walk. `python -m tests.walk` runs long ones."""

from tests.moves import MOVES
from tests.walk import DISTURBANCES, Walk


def test_the_screen_outlasts_each_kind_of_disturbance_and_a_link_opens_it(browser):
    with Walk(browser, seed=1) as walk:
        for disturbance in DISTURBANCES:
            walk.round(9, disturbance, is_midway=disturbance == "drop")
    assert walk.made.keys() == {*MOVES, *DISTURBANCES}
