"""A user's own parts on the command line, in the workspace, and on a server's workers."""

import json
from pathlib import Path

import pytest

from nablab.cli import main
from nablab.workspace.views.backprop import Microscope
from nablab_engine import Recipe, Run, register_activation, register_loss
from nablab_engine.training.arithmetic import steady_arithmetic
from tests.app.test_local_workspace import LocalPage
from tests.registering import ALL_OWN, PARTS_FILE, forget_parts, own_parts  # noqa: F401
from tests.sockets import Refused

SMALL = Recipe.check({"data": {"name": "moons", "samples": 100}, "model": {"hidden": [3]}, "steps": 30})


@pytest.fixture(autouse=True)
def folder(own_parts, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    Path("own.json").write_text(SMALL.updated(ALL_OWN).model_dump_json(exclude_unset=True))


def test_a_sweep_s_workers_run_the_file_and_its_printing_stays_out_of_the_json(capfd):
    expected = Run(SMALL.updated(ALL_OWN)).finish().measure().validation.accuracy
    forget_parts()
    Path("noisy.py").write_text(Path(PARTS_FILE).read_text() + "print('hello')")
    assert main(["sweep", "own.json", "--vary", "model.activation=mish", "--parts", "noisy.py", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["results"][0]["score"] == pytest.approx(expected)


def test_a_save_opens_with_the_file_and_names_the_part_without_it(capsys):
    assert main(["train", "own.json", "--save", "own.nablab"]) == 0
    forget_parts()
    assert main(["train", "own.nablab"]) == 2
    assert "If mish is someone's own activation" in capsys.readouterr().err
    assert main(["train", "own.nablab", "--parts", PARTS_FILE]) == 0


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "parts.py"),
        (b"", "parts.py registered nothing"),
        (b"x = 1\ndef (", "SyntaxError: invalid syntax (parts.py, line 2)"),
        (b"\xff\0", "SyntaxError"),
        (b"x = 1\ny = x / 0", "parts.py raised ZeroDivisionError at line 2"),
        (b"raise SystemExit", "raised SystemExit at line 1"),
        (b"import nablab_engine as e\ne.register_activation('a', abs, abs)", "parts.py: the slope of your"),
        pytest.param(b"#" * 1_000_001, "up to 1,000,000 bytes", id="too large"),
    ],
)
def test_a_bad_file_gets_one_line(source, message, capsys):
    if source is not None:
        Path("parts.py").write_bytes(source)
    assert main(["train", "--parts", "parts.py"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@steady_arithmetic()
def test_the_microscope_works_through_every_part():
    shown = Microscope().look(Run(SMALL.updated(ALL_OWN)).seek(5))
    workings = {equation.symbol: equation.working for equation in shown["equations"]}
    assert workings["L"].rule == "my_mse(p, y)"
    assert workings["L"].numbers.startswith("my_mse(0.")
    assert workings["h₁"].numbers.startswith("mish(")
    assert "mish′(z₁)" in workings["∂L/∂z₁"].rule
    lines = shown["update"]["lines"]
    assert [name for name, _ in lines] == ["step", "m", "v", "w"]
    assert (lines[1][1].rule, lines[1][1].numbers) == ("result 2 of my_adam(g, rate, t, m, v)", "")


def test_the_doctor_finds_the_fault_beside_own_parts(tmp_path):
    page = LocalPage(tmp_path)
    page.open(SMALL.updated({**ALL_OWN, "train.lr": 1e-6}).model_dump(mode="json"), 300)
    assert page.send("job", name="find_cause")[0]["settings"] == ["train.lr"]


def test_a_failure_pauses_the_page_and_keeps_the_run(tmp_path):
    divisor = [1]
    register_activation("flaky", lambda z: z * (1 / divisor[0]), lambda z: 1)
    register_loss("fussy", lambda p, y: (p - y) ** 2 / (1 / divisor[0]), lambda p, y: 2 * (p - y))
    page = LocalPage(tmp_path)
    page.open(SMALL.updated({"model.activation": "flaky"}).model_dump(mode="json"), 30)
    divisor[0] = 0
    page.send("seek", step=60)
    page.send("arrive")
    assert "your activation flaky raised ZeroDivisionError" in page.answers[None]["error"]
    assert (page.latest["clock"]["step"], page.latest["clock"]["playing"]) == (30, False)
    assert page.transfer("save")
    page.send("set", values={"model.activation": "relu"})
    with pytest.raises(Refused, match="your loss fussy raised"):
        page.send("set", values={"train.loss": "fussy"})
    page.send("seek", step=60)
    page.send("arrive")
    assert page.latest["clock"]["step"] == 60
