"""A workspace's runs: fair comparisons, and work that is never lost."""

import csv
import io
import json

import pytest

from nablab.protocol.registry import parse
from nablab.workspace.archive import MOST_ARCHIVED
from nablab.workspace.commands import Command
from nablab.workspace.files.runs import shown_curves
from nablab.workspace.outline import outline
from nablab.workspace.recovery import Saver, restore_point
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import MOST_RUNS, Workspace
from nablab_engine import InputError, Recipe, Run
from nablab_engine.links import fragment_of
from tests.sockets import Visitor

SMALL = {"data": {"samples": 100}, "model": {"hidden": [4]}}
SPIKE = {"step": 30, "set": {"train.lr": 2}}
EXPLODING = {"model": {"hidden": [32] * 8, "init": "normal"}, "train": {"optimizer": "sgd", "lr": 1}}


@pytest.fixture
def workspace(tmp_path):
    return Workspace("a" * 32, Storage(tmp_path))


def do(workspace, command, **fields):
    """Give a command, and let every run arrive. Nothing plays on."""
    result = parse(Command, command, fields).apply(workspace)
    playing, workspace.pace.playing = workspace.pace.playing, False
    while workspace.is_catching_up:
        workspace.advance(1)
    workspace.pace.playing = playing
    return result


def restarted(workspace, name=None):
    again = Workspace(name or workspace.name, workspace.storage)
    workspace.untouched = False
    do(again, "restore", **restore_point(workspace), origin=workspace.name)
    return again


def weights(run):
    return run.state.weights.tobytes()


def steer_and_restart(workspace, rate):
    do(workspace, "seek", step=3)
    do(workspace, "set", values={"train.lr": rate})
    do(workspace, "reset")


def test_a_race_of_initialisations_starts_every_run_from_step_0(workspace):
    do(workspace, "open", recipe=SMALL, step=200)
    trained = workspace.active
    do(workspace, "race", rivals=[{"model.init": "xavier"}, {"model.init": "normal"}])
    do(workspace, "seek", step=10)
    fresh = [Run(SMALL).restarted({"model.init": name}).seek(10) for name in ("he", "xavier", "normal")]
    assert [weights(open_run.run) for open_run in workspace.charted] == list(map(weights, fresh))
    assert trained in workspace.open_runs
    assert trained.run.step == 200


def test_no_run_in_a_race_has_a_later_change(workspace):
    do(workspace, "open", recipe=SMALL | {"changes": [SPIKE]}, step=50)
    do(workspace, "seek", step=10)
    do(workspace, "race", rivals=[{"train.optimizer": "sgd"}])
    do(workspace, "seek", step=50)
    assert [(open_run.run.step, open_run.run.settings.train.lr) for open_run in workspace.charted] == [
        (50, 0.01)
    ] * 2


def test_every_seed_gets_every_change_even_in_the_past_or_undone(workspace):
    def assert_alike(rates):
        do(workspace, "seek", step=60)
        recipe, band = workspace.run.recipe, [workspace.active, *workspace.seeds_of(workspace.active)]
        assert [change.set["train.lr"] for change in recipe.changes] == rates
        expected = [Run(recipe.updated({"seed": seed})).seek(60) for seed in range(3)]
        assert [weights(open_run.run) for open_run in band] == list(map(weights, expected))
        assert set(band) <= set(workspace.charted)

    do(workspace, "open", recipe=SMALL, step=20)
    do(workspace, "seeds", count=3)
    do(workspace, "set", values={"train.lr": 3})
    assert_alike([3])
    do(workspace, "seek", step=40)
    do(workspace, "set", values={"train.lr": 0.1})
    assert_alike([3, 0.1])
    do(workspace, "undo")
    assert_alike([3])


def test_a_seed_that_is_changed_by_itself_leaves_the_band(workspace):
    do(workspace, "open", recipe=SMALL, step=20)
    leader = workspace.active
    do(workspace, "seeds", count=3)
    changed, other = workspace.seeds_of(leader)
    do(workspace, "select", run=changed.id)
    do(workspace, "set", values={"train.lr": 3})
    assert workspace.seeds_of(leader) == [other]


def test_a_steered_run_outlasts_any_number_of_restarts_and_undo_reaches_it(workspace):
    do(workspace, "open", recipe=SMALL, step=20)
    do(workspace, "set", values={"train.lr": 0.5})
    steered = workspace.active
    for width in range(5, 20):
        do(workspace, "set", values={"model.hidden": [width]})
        do(workspace, "seek", step=2)
    for _ in range(MOST_RUNS - 1):
        do(workspace, "undo")
    assert workspace.active is steered


def test_on_a_full_workspace_a_steered_run_is_put_away_and_comes_back_after_a_restart(workspace):
    do(workspace, "open", recipe=SMALL, step=20)
    do(workspace, "set", values={"train.lr": 0.5})
    do(workspace, "seek", step=40)
    number, before = workspace.active.id, weights(workspace.run)
    do(workspace, "reset")
    for count in range(MOST_RUNS):
        steer_and_restart(workspace, 1 + count)
    workspace = restarted(workspace)
    assert number in workspace.archive

    do(workspace, "select", run=number)
    assert (workspace.run.step, weights(workspace.run), len(workspace.open_runs)) == (40, before, MOST_RUNS)
    assert number not in workspace.archive


def test_when_the_archive_is_full_too_the_user_is_asked_to_make_room(workspace):
    do(workspace, "open", recipe=SMALL, step=1)
    for count in range(MOST_ARCHIVED + MOST_RUNS - 1):
        steer_and_restart(workspace, 1 + count)
    with pytest.raises(InputError, match="remove some"):
        steer_and_restart(workspace, 0.5)
    do(workspace, "remove", run=min(workspace.archive))
    do(workspace, "reset")


def test_the_number_of_a_removed_run_is_not_used_again(workspace):
    do(workspace, "open", recipe=SMALL, step=5)
    do(workspace, "fork")
    removed = workspace.active.id
    do(workspace, "remove", run=removed)
    do(workspace, "fork")
    assert workspace.active.id > removed


def test_a_setting_changed_by_hand_is_not_overruled_by_a_change_that_came_in_a_link(workspace):
    changes = [SPIKE, {"step": 35, "set": {"train.batch_size": 8}}]
    do(workspace, "open_link", link=fragment_of(Recipe.check(SMALL | {"changes": changes}), 10))
    do(workspace, "set", values={"train.lr": 0.003})
    do(workspace, "seek", step=50)
    assert (workspace.run.settings.train.lr, workspace.run.settings.train.batch_size) == (0.003, 8)


def test_undo_leaves_the_changes_that_the_run_has_not_reached(workspace):
    do(workspace, "open", recipe=SMALL | {"changes": [SPIKE]}, step=10)
    planned = workspace.run.recipe.changes
    do(workspace, "act", change={"action": "redraw"})
    do(workspace, "undo")
    assert workspace.run.recipe.changes == planned


def test_a_link_to_step_0_opens_paused_and_one_with_no_step_plays(workspace):
    for step, playing in [(0, False), (None, True)]:
        do(workspace, "open_link", link=fragment_of(Recipe.check(SMALL), step))
        assert workspace.pace.playing == playing


@pytest.mark.parametrize("is_rewound", [False, True])
def test_a_diverged_run_is_still_diverged_after_a_restart(workspace, is_rewound):
    do(workspace, "open", recipe=EXPLODING, step=100)
    divergence, last = workspace.run.state.divergence, workspace.run.step
    assert divergence
    assert last
    if is_rewound:
        do(workspace, "seek", step=0)
    workspace = restarted(workspace)
    assert workspace.run.step == (0 if is_rewound else last)
    do(workspace, "seek", step=last)
    assert workspace.run.state.divergence == divergence


def test_a_duplicated_tab_gets_copies_of_the_stored_runs(workspace):
    do(workspace, "open", recipe=SMALL, step=5)
    workspace.run.state.weights[0] = 7  # as in a file from another machine, which no replay gives
    workspace.active.unsaved_seconds, workspace.untouched = 100, False
    Saver(workspace).save_due()
    assert weights(restarted(workspace, "b" * 32).run) == weights(workspace.run)


def test_the_curves_file_holds_the_runs_on_the_charts(workspace):
    do(workspace, "open", recipe=SMALL, step=5, name="On other data")
    do(workspace, "relabel", run=workspace.active.id, name="On other data")
    for name, values in [
        ("Under MSE", {"data.name": "moons", "train.loss": "mse"}),
        ("Charted", {"train.loss": "auto"}),
    ]:
        do(workspace, "reset", values=values)
        do(workspace, "relabel", run=workspace.active.id, name=name)
    do(workspace, "reset", values={"seed": 1})
    charted = [run.title for run in outline(workspace)["runs"] if run.charted]
    rows = csv.DictReader(io.StringIO(shown_curves(workspace).decode("utf-8-sig")))
    assert list(dict.fromkeys(row["run"] for row in rows)) == charted == ["Charted", "Seed 1"]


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
