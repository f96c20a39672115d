"""A run is a pure function of its recipe: every way of reaching a step gives the same bits."""

import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from nablab_engine import Change, Recipe, Run
from nablab_engine.links import fragment_of, read_link
from tests.engine.runs import SMALL, bits, curves, reloaded, sessions


def steered(start, moves, last_wait):
    """A run that was changed live, and the step that it was last sent to."""
    run = Run(Recipe().updated(start))
    for wait, change in moves:
        run.advance(wait)
        run.apply(Change.check({"step": run.step, **change}))
    end = run.step + last_wait
    return run.seek(end), end


def assert_every_road_agrees(live, end, stops):
    recipe, expected = live.recipe, (bits(live), curves(live))

    def assert_arrives(run):
        run.seek(end)
        assert (bits(run), curves(run)) == expected

    assert_arrives(Run(recipe))
    assert_arrives(Run(read_link(fragment_of(recipe, end))[0]))

    # In slices, watched on the way.
    sliced, seen = Run(recipe), {}
    for stop in sorted(stops):
        seen[stop] = bits(sliced.seek(stop))
        sliced.measure()
    halfway = reloaded(sliced)
    assert_arrives(sliced.fork())
    assert_arrives(sliced)
    assert_arrives(halfway)

    # Rewound in any order, saved there, and replayed step by step rather than by a jump to the end.
    for stop in stops:
        assert bits(live.seek(stop)) == seen[stop]
    rewound = reloaded(live)
    assert bits(rewound) == bits(live)
    assert_arrives(rewound)
    replayed = Run(recipe).resume(live.state).seek(end)
    assert bits(replayed) == expected[0]
    assert_arrives(live)

    # With a change taken out of the log, and then put back.
    for index in range(len(recipe.changes))[-2:]:
        others = recipe.changes[:index] + recipe.changes[index + 1 :]
        without = live.with_changes(others).seek(end)
        straight = Run(recipe.updated({"changes": others})).seek(end)
        assert (bits(without), curves(without)) == (bits(straight), curves(straight))
        assert_arrives(reloaded(without.with_changes(recipe.changes)))


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(sessions(), st.lists(st.floats(0, 1), min_size=1, max_size=3))
def test_every_road_to_a_step_gives_the_same_bits(session, shares):
    live, end = steered(*session)
    event(live.status)
    assert_every_road_agrees(live, end, [int(share * max(live.step - 1, 0)) for share in shares if live.step])


BASE = {"data.samples": 60, "train.batch_size": 8, "model.hidden": [4, 4], "model.dropout": 0.2}


@pytest.mark.parametrize(
    ("start", "cure", "halt"),
    [
        ({"train.patience": 1, "model.norm": "batch"}, {"action": "restore_best"}, "stopped_early"),
        ({"train.optimizer": "sgd", "train.lr": 30, "data.name": "sine"}, {"action": "redraw"}, "diverged"),
    ],
)
def test_a_run_that_halts_goes_on_and_halts_again_is_replayed_exactly(start, cure, halt):
    assert steered(BASE | start, [], 900)[0].status == halt
    live, end = steered(BASE | start, [(900, cure)], 900)
    assert live.status == halt
    assert 0 < live.recipe.changes[0].step < live.step
    assert_every_road_agrees(live, end, [live.step - 1, 1, live.recipe.changes[0].step])


def test_the_comparison_sees_one_changed_bit():
    run = Run(SMALL).advance(5)
    twin = run.fork()
    assert bits(twin) == bits(run)
    twin.state.moments.view("uint32")[1, 3] ^= 1
    assert bits(twin) != bits(run)


def test_slices_by_the_clock_end_where_one_call_does():
    run = Run(SMALL)
    while run.step < 300:
        run.seek(300, seconds=0)
    straight = Run(SMALL).seek(300)
    assert (bits(run), curves(run)) == (bits(straight), curves(straight))
