"""Compared runs are named by what differs."""

import pytest

from nablab.workspace.commands.comparing import Fork, Relabel, Seeds, Select
from nablab.workspace.commands.editing import Act, Set
from nablab.workspace.open_run import Exercise
from nablab.workspace.recovery import RestorableRun
from nablab.workspace.storage import Storage
from nablab.workspace.titles import titles
from nablab.workspace.workspace import Workspace
from nablab_engine import Run
from nablab_engine.recipe.wording import describe_value


@pytest.fixture
def workspace(tmp_path):
    return Workspace("tab", Storage(tmp_path), Run({"data": {"samples": 50}, "model": {"hidden": [3]}}).seek(2))


def after(workspace, *commands):
    for command in commands:
        command.apply(workspace)
        workspace.run.advance(2)
    return list(titles(workspace).values())


def test_a_title_names_the_settings_that_differ_until_the_user_names_the_run(workspace):
    assert after(workspace) == ["Run 1"]
    assert after(workspace, Set(values={"model.norm": "batch"})) == ["no norm", "batch norm"]
    third = Relabel(run=1, name="mine"), Fork(), Set(values={"train.lr": 1e-5})
    assert after(workspace, *third) == ["mine", "batch norm", "batch norm, rate 1e-5"]
    assert after(workspace, Seeds(count=2))[1:] == ["batch norm", "batch norm, rate 1e-5", "Seed 1"]


def test_runs_with_the_same_settings_are_told_apart_by_their_changes_or_their_data(workspace):
    assert after(workspace, Fork()) == ["Run 1", "Run 2"]
    assert after(workspace, Act(change={"action": "redraw"})) == ["Run 1", "redrawn weights at step 4"]
    assert after(workspace, Set(values={"data.name": "moons"})) == ["Spiral (run 1)", "Spiral (run 2)", "Run 3"]


def test_a_run_that_is_off_the_charts_is_not_given_a_long_title(workspace):
    other = {"model.hidden": [4, 5], "train.lr": 0.5, "model.activation": "tanh"}
    assert after(workspace, Set(values=other))[1] == "Hidden layers [4, 5], Tanh, rate 0.5"
    assert after(workspace, Select(run=1), Relabel(run=2, shown=False)) == ["Run 1", "Run 2"]


def test_a_title_does_not_give_a_drill_away(workspace):
    workspace.active.info.exercise = Exercise(number=1)
    assert after(workspace, Set(values={"model.norm": "batch"})) == ["Run 1", "Run 2"]


@pytest.mark.parametrize(
    ("command", "title"),
    [
        (Set(values={"train.lr": 0.3}), "rate 0.3"),
        (Act(change={"action": "redraw"}), "redrawn weights at step 0"),
        (Set(values={"data.name": "moons", "data.noise": 0.4, "model.norm": "batch"}), "Moons, batch norm"),
        (Relabel(run=1, name="mine"), "mine"),
    ],
)
def test_a_run_that_is_put_away_is_named_by_what_differs_from_the_first_run(tmp_path, command, title):
    workspace = Workspace("tab", Storage(tmp_path))
    after(workspace, command)
    workspace.archive.put(workspace.active)
    assert RestorableRun(**workspace.archive[workspace.active.id]).title == title

    workspace.active.info.exercise = Exercise(number=1)
    workspace.archive.put(workspace.active)
    assert workspace.archive[workspace.active.id]["title"] == workspace.active.info.name


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("train.lr", 3e-7, "rate 3e-7"),
        ("model.init_gain", 1e10, "Gain 1e10"),
        ("seed", 4_000_000_001, "Seed 4000000001"),
        ("model.hidden", (8,) * 10, "Hidden layers 10 × 8"),
        ("model.hidden", (8, 4), "Hidden layers [8, 4]"),
        ("model.conv", (), "Convolutions none"),
        ("data.filter", "sobel_x", "Filter Sobel x"),
    ],
)
def test_a_setting_is_put_in_the_pages_words(key, value, words):
    assert describe_value(key, value) == words
