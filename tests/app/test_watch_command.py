"""`nablab watch` and `nablab.watch` as real processes."""

import json
import os
import re
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest

from nablab.cli import main
from nablab.watch.messages import Invitation, LayerLook, Look, News
from nablab.watch.monitor.recording import read_recording, recording_of, report_of
from nablab.watch.monitor.sockets import Options, Sockets
from nablab.watch.monitor.training import WatchedTraining
from nablab.watch.recorder.link import MOST_WAITING_BYTES, Link
from nablab.workspace.views.health import Activations, GradientSizes, Lives
from nablab_engine import InputError

WATCH = [sys.executable, "-m", "nablab", "watch", "--no-browser"]
SCRIPTS = Path(__file__).parents[2] / "benchmarks" / "watched"
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
SURROUNDINGS = """
import os, sys, sitecustomize
print(sys.argv[1:], __name__, sys.path, sitecustomize.OWN, os.environ.get("MKL_NUM_THREADS"), input())
print([name for name in ("torch", "keras", "numpy", "nablab_engine") if name in sys.modules])
raise KeyError("mine")
"""


def test_a_script_gets_its_own_surroundings_traceback_and_status(tmp_path):
    (script := tmp_path / "a script.py").write_text(SURROUNDINGS)
    (tmp_path / "sitecustomize.py").write_text("OWN = 7")
    variables = {name: value for name, value in os.environ.items() if name != "MKL_NUM_THREADS"}
    variables["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    plain, watched = (
        subprocess.run(
            [*words, script, "--report", "-h"], input="typed", env=variables, capture_output=True, text=True
        )
        for words in ([sys.executable], [*WATCH, "--report", tmp_path / "report.json"])
    )
    assert (watched.returncode, watched.stdout) == (1, plain.stdout)
    assert plain.stdout.endswith("7 None typed\n[]\n")
    assert re.sub(r"nablab: .*\n", "", watched.stderr) == plain.stderr
    assert "No training step was seen" in watched.stderr
    assert json.loads((tmp_path / "report.json").read_text()).items() >= {"steps": 0, "findings": []}.items()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a POSIX signal")
def test_the_page_needs_its_token_and_a_signal_reaches_the_script(tmp_path):
    (script := tmp_path / "waiting.py").write_text("input()")
    with subprocess.Popen([*WATCH, script], stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        url = process.stderr.readline().split()[-1]
        page = url.partition("?")[0]
        assert url.startswith("http://127.0.0.1:")
        with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
            assert [client.get(page + path).status_code for path in ("", "recording", "?token=wrong")] == [403] * 3
            assert [client.get(each).status_code for each in (url, page + "recording")] == [200, 200]
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.py"], "cannot read missing.py"),
        (["--report", "notes.txt", "train.py"], "is not a .json file"),
        (["--record", "out.bin", "train.py"], "should end in .watched"),
        (["--memory-mb", "-1", "train.py"], "from 0 up"),
        (["notes.watched"], "is not a recording"),
    ],
)
def test_bad_arguments_are_refused_before_the_script_runs(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ("train.py", "notes.txt", "notes.watched"):
        Path(name).write_text("open('ran', 'w')")
    assert main(["watch", "--no-browser", *words]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("ran").exists()


def test_a_monitor_that_never_reads_cannot_block_the_recorder():
    sockets = Sockets(Options(False, None, None, 0, False))
    with sockets.recorder, sockets.page:
        link = Link(Invitation(**vars(sockets.invitation)))
        for _ in range(60):
            link.send("x" * 1_000_000)
        assert link.receive() == []
        assert MOST_WAITING_BYTES <= len(link._outgoing) < 2 * MOST_WAITING_BYTES
        link.close()


def test_a_damaged_recording_is_refused_or_else_can_be_shown(tmp_path):
    training, file = WatchedTraining("train.py"), tmp_path / "run.watched"
    for step in range(1, 70):
        layers = [LayerLook(name, 9, 3, "relu", "dead", [1], 0.5, 0.01, *["AACAPw=="] * 3) for name in "ab"]
        training.take(
            News(step, model=1, losses=[(step, 1.0)], values=[("x", step, 2.0)], look=Look(step, layers, 0.1))
        )
    whole, refused = json.loads(recording_of(training)), 0

    def damaged(value):
        yield from (None, -1, "text", [], 2**70)
        for key in (
            list(value)[:12] if isinstance(value, dict) else [0] if value and isinstance(value, list) else ()
        ):
            for other in damaged(value[key]):
                yield value | {key: other} if isinstance(value, dict) else [other, *value[1:]]

    for variant in damaged(whole):
        file.write_text(json.dumps(variant))
        try:
            opened = read_recording(str(file))
        except InputError:
            refused += 1
        else:
            report_of(opened), opened.state(), [view().look(opened) for view in (Activations, GradientSizes, Lives)]
    assert refused > 200


@needs_torch
@pytest.mark.long
def test_one_call_watches_a_model_and_its_recording_opens_without_pytorch(tmp_path):
    text = (SCRIPTS / "building" / "softmax_twice.py").read_text()
    call = "import nablab\nwatcher = nablab.watch(model, optimizer, browser=False, record='run.watched')\nfor _ in"
    ending = "watcher.log(accuracy=torch.tensor(0.5))\nprint(watcher.close()[0]['kind'])"
    (tmp_path / "train.py").write_text(text.replace("for _ in", call) + ending)
    ran = subprocess.run([sys.executable, "-W", "error", "train.py"], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.endswith("\noutput_mismatch\n")
    assert "nablab: output_mismatch: train.py:15: The output has been through a softmax" in ran.stderr

    (tmp_path / "torch.py").write_text("raise ImportError")
    subprocess.run(
        [*WATCH, "--report", "report.json", "run.watched"], cwd=tmp_path, check=True, capture_output=True
    )
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["steps"], report["values"], report["findings"][0]["where"]) == (
        152,
        {"accuracy": 0.5},
        "train.py:15",
    )
    assert [(layer["name"], layer["grad_norm"] > 0) for layer in report["layers"]] == [("0", True), ("2", True)]


@needs_torch
@pytest.mark.long
def test_only_the_first_rank_of_a_distributed_training_reports(tmp_path):
    script = SCRIPTS / "healthy" / "distributed.py"
    ran = subprocess.run(
        [*WATCH, "--report", tmp_path / "r.json", script], capture_output=True, text=True, check=True
    )
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["steps"], report["findings"], [each["name"] for each in report["layers"]]) == (
        60,
        [],
        ["0", "2"],
    )
    assert "A distributed training cannot be steered." in report["notes"]
    assert float(ran.stdout.split()[-1]) < 0.5
