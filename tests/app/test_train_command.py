"""`nablab train`, and the RECIPE and --set that other commands share with it."""

import json
import os
import signal
import subprocess
import sys

import pytest

from nablab.cli import main
from nablab_engine import Run, load, save
from nablab_engine.links import read_link
from tests.engine.runs import SMALL, bits

RECIPE = """steps = 60
[data]
samples = 60
[[changes]]
step = 50
set = { "train.lr" = 0.001 }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "recipe.toml").write_text(RECIPE)
    rows = [
        f"{number / 7:.3f},{number % 5 / 3:.3f},{number * number % 17 / 3:.3f},{number % 2}" for number in range(40)
    ]
    (tmp_path / "table.csv").write_text("\n".join(["width,2024,1.5,kind", *rows]))
    return tmp_path


@pytest.fixture
def train(capsys):
    def result(*words):
        status = main(["train", *words, "--json"])
        out, err = capsys.readouterr()
        assert status == 0, err
        return json.loads(out, parse_constant=pytest.fail)

    return result


def recipe_of(result):
    return read_link(result["link"])[0]


def test_json_reports_the_run_and_its_link_repeats_it(train):
    result = train("recipe.toml")
    expected = Run(recipe_of(result)).finish().measure(whole=True)
    assert (result["step"], result["status"], result["parameters"]) == (60, "finished", 1185)
    assert result["validation"] == {"loss": expected.validation.loss, "accuracy": expected.validation.accuracy}
    assert result["best"] == {"step": expected.best.step, "loss": expected.best.loss}
    assert [layer["units"] for layer in result["layers"]] == [32, 32, 1]
    assert train(result["link"]) | {"seconds": 0} == result | {"seconds": 0}


def test_the_summary_is_readable_and_no_bar_is_drawn_off_a_terminal(capsys):
    assert main(["train", "recipe.toml"]) == 0
    out, err = capsys.readouterr()
    for words in ("finished at step 60", "1,185 parameters", "gradient norm", "#step=60&recipe="):
        assert words in out
    assert err == ""


def test_a_halted_run_is_a_result(train):
    diverged = train("--set", "data.name=sine", "train.optimizer=sgd", "train.lr=1000")
    assert (diverged["status"], diverged["divergence"]["step"]) == ("diverged", diverged["step"] + 1)
    assert train("--set", "train.patience=1", "train.lr=0")["status"] == "stopped_early"


@pytest.mark.parametrize(
    ("pair", "value"),
    [
        ("model.hidden=8,8", (8, 8)),
        ("model.hidden=[8, 8]", (8, 8)),
        ("model.hidden=8", (8,)),
        ("model.hidden=", ()),
        ("data.features=x1,x1_x2", ("x1", "x1_x2")),
        ("data.split=.5,.5,0", (0.5, 0.5, 0)),
        ("data.standardize=False", False),
        ("model.input_norm = true", True),
        ("model.norm=none", "none"),
        ("data.crop=none", None),
        ('model.activation="tanh"', "tanh"),
        ('model.activations={"1": "tanh"}', {1: "tanh"}),
        ("train.lr=.5", 0.5),
    ],
)
def test_set_takes_values_as_people_type_them_and_keeps_the_changes(train, pair, value):
    recipe = recipe_of(train("--set", "steps=1e0", "--set", pair, "recipe.toml"))
    assert (recipe.get(pair.partition("=")[0].strip()), recipe.steps, len(recipe.changes)) == (value, 1, 1)


@pytest.mark.parametrize(
    ("typed", "target"), [("1.5", "1.5"), ("2024", "2024"), ('"2024"', "2024"), ("0", "width")]
)
def test_a_target_is_a_name_or_a_position(train, typed, target):
    train("--set", "data.file=table.csv", f"data.target={typed}", "steps=1", "--save", "run.nablab")
    assert load("run.nablab").dataset.source.target == target


def test_a_data_file_is_found_beside_its_recipe_and_set_can_replace_it(train, folder, monkeypatch):
    (folder / "own.toml").write_text('steps = 1\n[data]\nfile = "table.csv"\ntarget = "width"')
    monkeypatch.chdir(folder.parent)
    own = train(str(folder / "own.toml"))
    assert own["task"] == "regression"
    assert train(own["link"], "--set", f"data.file={folder / 'table.csv'}")["train"] == own["train"]
    assert train(str(folder / "own.toml"), "--set", "data.name=moons")["task"] == "binary"


def test_a_lesson_and_a_playground_link_are_recipes(train, capsys):
    assert len(recipe_of(train("vanishing-gradients", "--set", "steps=1")).model.hidden) > 4
    assert main(["train", "https://playground.tensorflow.org/#networkShape=3", "--set", "steps=1"]) == 0
    out, err = capsys.readouterr()
    assert ("13 parameters" in out, "TensorFlow Playground" in err) == (True, True)


def test_a_save_goes_on_with_its_changes_to_come_and_set_becomes_a_change(train):
    train("recipe.toml", "--set", "steps=30", "--save", "run.nablab")
    assert train("run.nablab")["step"] == 30
    assert train("run.nablab", "--set", "steps=10")["train"] == train("recipe.toml", "--set", "steps=10")["train"]
    train("run.nablab", "--set", "steps=70", "train.optimizer=sgd", "--save", "run.nablab")
    resumed = load("run.nablab")
    assert [(change.step, *change.set) for change in resumed.recipe.changes] == [
        (30, "train.optimizer"),
        (50, "train.lr"),
    ]
    assert (resumed.step, bits(resumed)) == (70, bits(Run(resumed.recipe).finish()))


def test_a_renamed_save_past_its_last_step_stays_where_it_is(train):
    save(Run(SMALL | {"steps": 5}).seek(20), "run.zip")
    assert train("run.zip")["step"] == 20


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.toml"], "cannot read missing.toml"),
        (["vanishing"], "did you mean vanishing-gradients?"),
        (["table.csv"], "give it as data.file"),
        (["x" * 5000 + ".toml"], "cannot read"),
        (["http://localhost/#recipe=1.abc"], "cut off"),
        (["--set", "train.lr"], "expected KEY=VALUE"),
        (["--set", "lr=1"], "did you mean train.lr?"),
        (["--set", "train.lr=true"], "train.lr: should be a number"),
        (["--set", "train.lr=0,01"], "train.lr: should be a number; got '0,01'"),
        (["--set", "model.hidden=8,x"], "model.hidden[1]: should be a whole number"),
        (["--set", "data.name=moons", "data.file=table.csv"], "both given"),
        (["run.nablab", "--set", "model.hidden=3"], "starts a new run"),
        (["run.nablab", "--set", "steps=1", "train.lr=1"], "the saved step, 5"),
        (["--set", "steps=1e9", "--save", "nowhere/run.nablab"], "cannot write nowhere"),
        (["--set", "steps=1e9", "--save", "."], "it is a folder"),
        (["recipe.toml", "--save", "recipe.toml"], "not a .nablab file, so it is not replaced"),
        (["--sav"], "see nablab train --help"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_gets_one_line_and_status_2(capsys, folder, words, message):
    save(Run(SMALL).seek(5), "run.nablab")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(["train", *words]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_and_ctrl_c_saves_a_run_that_is_whole():
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    words = [sys.executable, "-m", "nablab", "train", "recipe.toml", "--set", "steps=1e9", "--save", "run.nablab"]
    with subprocess.Popen(words, stderr=terminal) as process, os.fdopen(screen, "rb", 0) as shown:
        os.close(terminal)
        text = b""
        while text.count(b"steps/s") < 2:
            text += shown.read(1000)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    run = load("run.nablab")
    assert run.step > 0
    assert bits(run) == bits(Run(run.recipe).seek(run.step))
