"""A bench's runs: fair comparisons, and work that is never lost."""

import csv
import io
import json

import pytest

from nablab.bench.bench import MOST_RUNS, Bench
from nablab.bench.commands import Command
from nablab.bench.outline import outline
from nablab.bench.recovery import Saver, memento
from nablab.bench.shelf import MOST_SHELVED
from nablab.plugins import parse
from nablab.run_files import shown_curves
from nablab.store import Locker
from nablab_engine import InputError, Recipe, Run
from nablab_engine.links import fragment_of
from tests.sockets import Visitor

SMALL = {"data": {"samples": 100}, "model": {"hidden": [4]}}
SPIKE = {"step": 30, "set": {"train.lr": 2}}
EXPLODING = {"model": {"hidden": [32] * 8, "init": "normal"}, "train": {"optimizer": "sgd", "lr": 1}}


@pytest.fixture
def bench(tmp_path):
    return Bench("a" * 32, Locker(tmp_path))


def do(bench, command, **fields):
    """Give a command, and let every run arrive. Nothing plays on."""
    result = parse(Command, command, fields).apply(bench)
    playing, bench.pace.playing = bench.pace.playing, False
    while bench.is_catching_up:
        bench.advance(1)
    bench.pace.playing = playing
    return result


def restarted(bench, name=None):
    again = Bench(name or bench.name, bench.locker)
    bench.untouched = False
    do(again, "restore", **memento(bench), origin=bench.name)
    return again


def weights(run):
    return run.state.weights.tobytes()


def steer_and_restart(bench, rate):
    do(bench, "seek", step=3)
    do(bench, "set", values={"train.lr": rate})
    do(bench, "reset")


def test_a_race_of_initialisations_starts_every_run_from_step_0(bench):
    do(bench, "open", recipe=SMALL, step=200)
    trained = bench.active
    do(bench, "race", rivals=[{"model.init": "xavier"}, {"model.init": "normal"}])
    do(bench, "seek", step=10)
    fresh = [Run(SMALL).restarted({"model.init": name}).seek(10) for name in ("he", "xavier", "normal")]
    assert [weights(entry.run) for entry in bench.charted] == list(map(weights, fresh))
    assert trained in bench.entries
    assert trained.run.step == 200


def test_no_run_in_a_race_has_a_later_change(bench):
    do(bench, "open", recipe=SMALL | {"changes": [SPIKE]}, step=50)
    do(bench, "seek", step=10)
    do(bench, "race", rivals=[{"train.optimizer": "sgd"}])
    do(bench, "seek", step=50)
    assert [(entry.run.step, entry.run.settings.train.lr) for entry in bench.charted] == [(50, 0.01)] * 2


def test_every_seed_gets_every_change_even_in_the_past_or_undone(bench):
    def assert_alike(rates):
        do(bench, "seek", step=60)
        recipe, band = bench.run.recipe, [bench.active, *bench.seeds_of(bench.active)]
        assert [change.set["train.lr"] for change in recipe.changes] == rates
        expected = [Run(recipe.updated({"seed": seed})).seek(60) for seed in range(3)]
        assert [weights(entry.run) for entry in band] == list(map(weights, expected))
        assert set(band) <= set(bench.charted)

    do(bench, "open", recipe=SMALL, step=20)
    do(bench, "seeds", count=3)
    do(bench, "set", values={"train.lr": 3})
    assert_alike([3])
    do(bench, "seek", step=40)
    do(bench, "set", values={"train.lr": 0.1})
    assert_alike([3, 0.1])
    do(bench, "undo")
    assert_alike([3])


def test_a_seed_that_is_changed_by_itself_leaves_the_band(bench):
    do(bench, "open", recipe=SMALL, step=20)
    leader = bench.active
    do(bench, "seeds", count=3)
    changed, other = bench.seeds_of(leader)
    do(bench, "select", run=changed.label.id)
    do(bench, "set", values={"train.lr": 3})
    assert bench.seeds_of(leader) == [other]


def test_a_steered_run_outlasts_any_number_of_restarts_and_undo_reaches_it(bench):
    do(bench, "open", recipe=SMALL, step=20)
    do(bench, "set", values={"train.lr": 0.5})
    steered = bench.active
    for width in range(5, 20):
        do(bench, "set", values={"model.hidden": [width]})
        do(bench, "seek", step=2)
    for _ in range(MOST_RUNS - 1):
        do(bench, "undo")
    assert bench.active is steered


def test_on_a_full_bench_a_steered_run_is_put_away_and_comes_back_after_a_restart(bench):
    do(bench, "open", recipe=SMALL, step=20)
    do(bench, "set", values={"train.lr": 0.5})
    do(bench, "seek", step=40)
    number, before = bench.active.label.id, weights(bench.run)
    do(bench, "reset")
    for count in range(MOST_RUNS):
        steer_and_restart(bench, 1 + count)
    bench = restarted(bench)
    assert number in bench.shelf

    do(bench, "select", run=number)
    assert (bench.run.step, weights(bench.run), len(bench.entries)) == (40, before, MOST_RUNS)
    assert number not in bench.shelf


def test_when_the_shelf_is_full_too_the_user_is_asked_to_make_room(bench):
    do(bench, "open", recipe=SMALL, step=1)
    for count in range(MOST_SHELVED + MOST_RUNS - 1):
        steer_and_restart(bench, 1 + count)
    with pytest.raises(InputError, match="remove some"):
        steer_and_restart(bench, 0.5)
    do(bench, "remove", run=min(bench.shelf))
    do(bench, "reset")


def test_the_number_of_a_removed_run_is_not_used_again(bench):
    do(bench, "open", recipe=SMALL, step=5)
    do(bench, "fork")
    removed = bench.active.label.id
    do(bench, "remove", run=removed)
    do(bench, "fork")
    assert bench.active.label.id > removed


def test_a_setting_changed_by_hand_is_not_overruled_by_a_change_that_came_in_a_link(bench):
    changes = [SPIKE, {"step": 35, "set": {"train.batch_size": 8}}]
    do(bench, "open_link", link=fragment_of(Recipe.check(SMALL | {"changes": changes}), 10))
    do(bench, "set", values={"train.lr": 0.003})
    do(bench, "seek", step=50)
    assert (bench.run.settings.train.lr, bench.run.settings.train.batch_size) == (0.003, 8)


def test_undo_leaves_the_changes_that_the_run_has_not_reached(bench):
    do(bench, "open", recipe=SMALL | {"changes": [SPIKE]}, step=10)
    planned = bench.run.recipe.changes
    do(bench, "act", change={"action": "redraw"})
    do(bench, "undo")
    assert bench.run.recipe.changes == planned


def test_a_link_to_step_0_opens_paused_and_one_with_no_step_plays(bench):
    for step, playing in [(0, False), (None, True)]:
        do(bench, "open_link", link=fragment_of(Recipe.check(SMALL), step))
        assert bench.pace.playing == playing


@pytest.mark.parametrize("is_rewound", [False, True])
def test_a_diverged_run_is_still_diverged_after_a_restart(bench, is_rewound):
    do(bench, "open", recipe=EXPLODING, step=100)
    divergence, last = bench.run.state.divergence, bench.run.step
    assert divergence
    assert last
    if is_rewound:
        do(bench, "seek", step=0)
    bench = restarted(bench)
    assert bench.run.step == (0 if is_rewound else last)
    do(bench, "seek", step=last)
    assert bench.run.state.divergence == divergence


def test_a_duplicated_tab_gets_copies_of_the_stored_runs(bench):
    do(bench, "open", recipe=SMALL, step=5)
    bench.run.state.weights[0] = 7  # as in a file from another machine, which no replay gives
    bench.active.unsaved_seconds = 100
    Saver(bench).save_due()
    assert weights(restarted(bench, "b" * 32).run) == weights(bench.run)


def test_the_curves_file_holds_the_runs_on_the_charts(bench):
    do(bench, "open", recipe=SMALL, step=5, name="On other data")
    do(bench, "relabel", run=bench.active.label.id, name="On other data")
    for name, values in [
        ("Under MSE", {"data.name": "moons", "train.loss": "mse"}),
        ("Charted", {"train.loss": "auto"}),
    ]:
        do(bench, "reset", values=values)
        do(bench, "relabel", run=bench.active.label.id, name=name)
    do(bench, "reset", values={"seed": 1})
    charted = [run["name"] for run in outline(bench)["runs"] if run["charted"]]
    rows = csv.DictReader(io.StringIO(shown_curves(bench).decode("utf-8-sig")))
    assert list(dict.fromkeys(row["run"] for row in rows)) == charted == ["Charted", bench.active.label.name]


def test_a_change_log_is_sent_once_however_many_of_its_changes_are_applied(server):
    changes = [{"step": step, "set": {"train.lr": step / 1e6}} for step in range(1, 1001)]
    with Visitor(server.link) as visitor:
        page = visitor.page(views=[])
        page.open(SMALL | {"changes": changes}, step=0)
        log, before = len(json.dumps(page.outline["flags"])), page.received
        for step in range(1, 21):
            page.go_to(step)
        assert page.outline["applied"] == 20
        assert page.received - before < 20 * log / 4
