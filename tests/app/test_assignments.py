"""An assignment's file, and how a workspace keeps its rules."""

import io
import json
import re
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic_core import to_json

from nablab.cli import main
from nablab.lessons.library import ASSIGNMENTS, answers_to, assignments, course, parse_lesson, published_lessons
from nablab.lessons.library import read_assignment as read
from nablab.lessons.rules import plain_name, seed_of
from nablab.workspace.files.runs import put_on_screen
from nablab.workspace.recovery import restore_point
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run, load, save
from nablab_engine.links import fragment_of, portable
from tests.students import Desk

MANUAL = (Path(__file__).parents[2] / "docs" / "assignments.md").read_text("utf-8")
EXAMPLE, ITS_ANSWERS = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[:2]
TASK = """
title = "Moons"
goal = ["accuracy > 0.9", "loss < 0.3"]
steps = 300
locked = ["model", "train.batch_size"]
free = ["model.dropout"]
questions = ["Why?"]
recipe = { data = { name = "moons", samples = 200 }, model = { hidden = [6] } }
"""


@pytest.fixture
def desk(tmp_path):
    return Desk(parse_lesson(TASK.encode()), "Ada Lovelace", tmp_path)


@pytest.mark.parametrize(
    "spellings",
    [
        ["José Müller", "JOSÉ  MÜLLER ", "Jose\u0301\u00a0Mu\u0308ller", "josé\u200bmüller", "Ｊｏｓé Müller"],
        ["Anne-Marie O'Neil", "anne marie o’neil"],
        ["Işık Weiß", "IŞIK WEISS", "İşik weiß"],
        ["Οδυσσέας", "ΟΔΥΣΣΈΑΣ"],
        ["김민준", unicodedata.normalize("NFD", "김 민준")],
    ],
)
def test_a_name_has_one_seed_however_it_is_written(spellings):
    assert len(set(map(seed_of, spellings))) == 1


def test_seeds_tell_names_apart_and_never_change():
    names = ["Ada Lovelace", "Ada Lovelacé", "Lovelace Ada", "李明", "李鸣", "किरण", "करण", "Ada 1", "Ada 2"]
    assert len(set(map(seed_of, names))) == len(names)
    assert seed_of("Ada Lovelace") == 0x8C20C6EC  # printf adalovelace | sha256sum


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(categories=["L", "Zs", "Nd"]), max_size=12))
def test_any_name_is_the_same_in_any_case_and_form(name):
    forms = [
        name.upper(),
        name.lower(),
        f" {name} ",
        *(unicodedata.normalize(form, name) for form in ("NFC", "NFD")),
    ]
    assert set(map(plain_name, forms)) == {plain_name(name)}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"train.batch_size"', '"train.batchsize"', "did you mean train.batch_size"),
        ('"model.dropout"', '"data.split"', "data.split stays locked"),
        ('"model.dropout"', '"train.loss"', "train.loss stays locked"),
        ("loss < 0.3", "best_loss < 0.3", "a goal can use only"),
        ("loss < 0.3", "loss < twin.loss", "a goal can use only"),
        ("steps = 300", "", "steps: is required"),
        ("goal =", "gaol =", "goal: is required"),
        ("steps = 300", 'steps = 300\nanswers = ["Because"]', "students get this whole file"),
        ('name = "moons"', 'file = "a.csv"', "cannot name a file"),
        ("recipe = {", 'recipe = { changes = [{ step = 1, action = "redraw" }],', "starts with no changes"),
    ],
)
def test_a_faulty_assignment_gets_a_message_that_names_the_cause(old, new, cause):
    assert old in TASK
    with pytest.raises(InputError, match=cause):
        parse_lesson(TASK.replace(old, new).encode())


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_a_shipped_goal_is_met_by_its_solution_and_not_by_its_start(name, capsys):
    assert main(["lessons", "--check", name]) == 0
    assert capsys.readouterr().out.endswith("2 passed, 0 failed\n")
    assert f"`{name}`" in MANUAL


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [("", "", 0), ("accuracy > 0.9", "accuracy > 0", 1), ("accuracy > 0.9", "accuracy > 1", 1)],
)
def test_the_manuals_example_passes_the_check_but_not_with_a_goal_that_is_too_easy_or_hard(
    tmp_path, old, new, status
):
    (tmp_path / "task.toml").write_text(EXAMPLE.replace(old, new), "utf-8")
    (tmp_path / "task.answers.toml").write_text(ITS_ANSWERS, "utf-8")
    assert main(["lessons", "--check", str(tmp_path / "task.toml")]) == status


def test_no_model_answer_is_published(tmp_path):
    (tmp_path / "task.toml").write_text(EXAMPLE, "utf-8")
    (tmp_path / "task.answers.toml").write_text(ITS_ANSWERS, "utf-8")
    published = published_lessons(tmp_path)
    assert (list(assignments(published)), "task" in course(published)) == (["task", *ASSIGNMENTS], False)
    public = to_json(assignments(published))
    for path in (tmp_path / "task.toml", *ASSIGNMENTS.values()):
        assert read(path).questions[0].encode() in public
        assert {answer.encode() in public for answer in answers_to(path, read(path)).answers} == {False}


def other(desk, values):
    return desk.run.recipe.updated(values)


BREAKS = {
    "a control": lambda desk: desk.send("set", values={"train.batch_size": 5}),
    "a control that restarts": lambda desk: desk.send("set", values={"model.hidden": [9]}),
    "a layer's activation": lambda desk: desk.send("set", values={"model.activations": {1: "tanh"}}),
    "another loss": lambda desk: desk.send("set", values={"train.loss": "mse"}),
    "easier data": lambda desk: desk.send("set", values={"data.noise": 0}),
    "a new seed": lambda desk: desk.send("reset", values={"seed": 1}),
    "several seeds": lambda desk: desk.send("seeds", count=3),
    "a race": lambda desk: desk.send("race", rivals=[{"train.lr": 0.1}, {"model.init": "xavier"}]),
    "a typed weight": lambda desk: desk.send("act", change={"action": "weight", "layer": 1, "unit": 1, "value": 1}),
    "a drawn point": lambda desk: desk.send("act", change={"action": "draw", "points": [[0, 0, 1]]}),
    "a set-up": lambda desk: desk.send("open_set_up", lesson="dying-relus"),
    "the defaults": lambda desk: desk.send("open_first_run"),
    "fine-tuning": lambda desk: desk.send("fine_tune", values={"data.name": "circles"}),
    "a link": lambda desk: desk.send("open_link", link=fragment_of(other(desk, {"model.hidden": [9]}))),
    "a doctor's fix": lambda desk: desk.send(
        "apply_fix",
        recipe=portable(other(desk, {"changes": [{"step": 20, "set": {"model.activation": "tanh"}}]})),
        step=20,
        name="Fix",
    ),
    "a sweep's cell": lambda desk: desk.send(
        "open_point", recipe=portable(desk.run.recipe), values={"train.batch_size": 4}, seed=desk.run.recipe.seed
    ),
}


@pytest.mark.parametrize("way", BREAKS)
def test_no_feature_breaks_a_rule(desk, way):
    desk.send("seek", step=20)
    run, recipe = desk.run, desk.run.recipe
    with pytest.raises(InputError, match="in this assignment"):
        BREAKS[way](desk)
    assert ([each.run for each in desk.workspace.open_runs], run.recipe, run.step) == ([run], recipe, 20)


def play(desk):
    desk.send("set_speed", speed="max")
    desk.send("play")
    while desk.workspace.is_playing:
        desk.workspace.advance(1)


def test_no_run_passes_the_budget_and_every_run_keeps_the_rules(desk):
    rules, recipe = desk.workspace.active.rules, portable(other(desk, {"steps": 900}))
    for move in (
        lambda: play(desk),
        lambda: desk.send("step_once"),
        lambda: desk.send("set", values={"model.dropout": 0.1}),
        lambda: desk.send("race", rivals=[{"train.lr": 0.1}]),
        lambda: desk.send("seek", step=900),
        lambda: desk.send("open_point", recipe=recipe, values={"train.lr": 0.1}, seed=desk.run.recipe.seed),
        lambda: desk.send("open_link", link=fragment_of(desk.run.recipe, 900)),
    ):
        move()
        assert desk.run.step == max(each.run.furthest for each in desk.workspace.open_runs) == 300
        assert [each.rules for each in desk.workspace.open_runs] == [rules] * len(desk.workspace.open_runs)


def test_the_rules_come_back_with_a_lost_workspace(desk, tmp_path):
    desk.workspace.untouched = False
    point = json.loads(to_json(restore_point(desk.workspace)))
    desk.workspace = Workspace("other", Storage(tmp_path))
    desk.send("restore", **point)
    desk.send("set", values={"train.lr": 0.1})
    play(desk)
    assert desk.run.step == 300
    with pytest.raises(InputError, match="“Batch size” is locked"):
        BREAKS["a control"](desk)


def test_a_student_can_load_their_own_save_but_not_one_past_the_budget(desk, tmp_path):
    for step in (300, 301):
        save(Run(desk.run.recipe).seek(step), tmp_path / f"{step}.nablab")
    put_on_screen(desk.workspace, tmp_path / "300.nablab", "mine", None)
    with pytest.raises(InputError, match="past the budget"):
        put_on_screen(desk.workspace, tmp_path / "301.nablab", "mine", None)
    assert load(io.BytesIO(desk.hand_in())).step == 300


def test_after_leaving_or_a_lesson_the_student_goes_on_with_their_run(desk):
    desk.send("set", values={"train.lr": 0.1})
    own = desk.workspace.active
    desk.send("open_drill", number=1)
    with pytest.raises(InputError, match="not an assignment's"):
        desk.hand_in()
    desk.send("leave_exercise")
    desk.send("select", run=own.id)
    desk.send("seek", step=400)
    desk.send("fork")
    BREAKS["a control"](desk)
    desk.name = "ADA LOVELACE"
    desk.start()
    assert (desk.workspace.active, desk.run.step, own.rules.student) == (own, 300, "ADA LOVELACE")
    desk.start(afresh=True)
    assert (desk.run.step, desk.run.recipe.changes, desk.workspace.active.rules) == (0, (), own.rules)
