"""A run pauses exactly at the step or the epoch that the user chose."""

import random

import numpy as np
import pytest

from nablab.workspace.commands.clock import Play, StopAt
from nablab.workspace.commands.comparing import Race, WhatIfNot
from nablab.workspace.commands.editing import Set
from nablab.workspace.commands.opening import Open
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from nablab_engine.probes.epochs import end_of_epoch, epoch_marks

SMALL = {"data": {"name": "moons", "samples": 100}, "model": {"hidden": [3]}}  # an epoch is 32 + 32 + 16 rows


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace("tab", Storage(tmp_path), Run(SMALL))
    workspace.pace.speed, workspace.untouched = "max", False
    return workspace


def settle(workspace, *commands):
    for command in commands:
        command.apply(workspace)
    for _ in range(2000):  # on a busy machine a turn may be a single step
        workspace.advance(0.02)
        if not (workspace.is_playing or workspace.is_catching_up):
            return workspace.run.step
    raise AssertionError(f"it is still going at step {workspace.run.step}")


def stop_at(count, unit="epoch"):
    return StopAt.check({"stop": {"unit": unit, "count": count}})


def test_it_stops_at_full_speed_again_after_a_rewind_and_goes_on_if_asked(workspace):
    assert settle(workspace, stop_at(30)) == 90
    workspace.run.seek(17)
    assert settle(workspace, Play()) == 90
    assert settle(workspace, stop_at(123, "step"), Play()) == 123
    Play().apply(workspace)
    workspace.advance(0.01)
    assert workspace.run.step > 123
    assert workspace.is_playing


def test_a_run_that_is_past_the_stop_goes_back_to_it(workspace):
    workspace.run.seek(10).change({"train.batch_size": 8}).seek(200)
    # Step 10 leaves 48 rows of the fourth epoch, which are 6 batches. An epoch then has 10.
    assert settle(workspace, stop_at(6)) == 10 + 6 + 2 * 10
    assert (workspace.run.state.epoch, workspace.run.state.cursor) == (6, 0)


def test_the_stop_holds_for_planned_changes_new_runs_and_compared_runs(workspace):
    planned = SMALL | {"changes": [{"step": 30, "set": {"train.batch_size": 80}}]}
    assert settle(workspace, stop_at(30), Open(recipe=planned)) == 30 + 20
    settle(workspace, Open(recipe=SMALL, step=5))
    assert settle(workspace, Race(rivals=[{"train.lr": 0.1}, {"train.optimizer": "sgd"}])) == 90
    assert [each.run.step for each in workspace.linked_runs] == [90, 90]


def test_compared_runs_each_rest_at_the_end_of_their_own_epoch(workspace):
    workspace.run.seek(6).change({"train.batch_size": 80})
    settle(workspace, stop_at(10), WhatIfNot(change=0))
    assert [each.run.step for each in workspace.open_runs] == [6 + 8, 30]
    settle(workspace, stop_at(5))
    assert [each.run.step for each in workspace.open_runs] == [6 + 3, 15]
    settle(workspace, Set(values={"model.norm": "batch"}), Play())
    assert [each.run.state.epoch for each in workspace.open_runs] == [5, 5, 5]


def test_a_lessons_scene_is_not_cut_short(workspace):
    assert settle(workspace, stop_at(5, "step"), Play(until=40)) == 40


@pytest.mark.parametrize("count", [0, -1, 1.5, 10**12, True])
def test_a_stop_must_be_a_step_that_can_be_reached(count):
    with pytest.raises(InputError, match=r"stop\.count"):
        stop_at(count)


@pytest.mark.parametrize("seed", range(6))
def test_epochs_are_where_training_finds_them_under_any_changes(seed):
    draw = random.Random(seed)
    choices = [{"train.batch_size": size} for size in (1, 7, 32, 500)] + [
        {"data.samples": n} for n in (10, 45, 150)
    ]
    steps = sorted(draw.choices(range(60), k=8))
    run = Run(SMALL | {"changes": [{"step": step, "set": draw.choice(choices)} for step in steps]})
    done = [run.seek(step).state.epoch for step in range(120)]
    marks = epoch_marks(run, len(steps))
    assert np.floor(np.interp(range(120), marks["steps"], marks["epochs"]) + 1e-9).tolist() == done
    assert [end_of_epoch(run, epoch) for epoch in range(1, done[-1] + 1)] == [
        np.searchsorted(done, epoch) for epoch in range(1, done[-1] + 1)
    ]
