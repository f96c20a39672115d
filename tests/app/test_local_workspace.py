"""A whole workspace in one process with no server, driven only through messages and frames."""

import io
import itertools
import json
import subprocess
import sys
import zipfile

import pytest

from nablab.workspace.local import LocalConnection
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Workspace
from nablab_engine import Run, load
from tests.sockets import ACK, BOUNDARY, TABLE, Refused, parts_of

SMALL = {"data": {"name": "moons", "samples": 100}, "model": {"hidden": [4]}}
SWEEP = {"vary": [["train.lr", "0.0001, 0.001, 0.01, 0.1"]], "steps": 30}
HOST_LIBRARIES = {"asyncio", "fastapi", "greenlet", "multiprocessing", "psutil", "starlette", "uvicorn"}


class LocalPage:
    def __init__(self, folder):
        self.connection, self._ids = LocalConnection(Workspace("tab", Storage(folder))), itertools.count(1)
        self.latest, self.answers, self.reports = {}, {}, []
        self.post("watch", views=[BOUNDARY], visible=True)

    def poll(self):
        assert self.connection.wait is not None, "the workspace has nothing more to do"
        if frame := self.connection.poll():
            self.connection.receive(ACK)
        for part in parts_of(frame):
            self.latest[part["kind"]] = part
            if part["kind"] == "answer":
                self.answers[part["id"]] = part
            elif part["kind"] == "progress":
                self.reports.append(part["progress"]["done"])

    def post(self, kind, /, **fields):
        self.connection.receive(json.dumps({"type": kind, "id": (number := next(self._ids)), **fields}))
        return number

    def answer(self, number):
        while number not in self.answers:
            self.poll()
        if "error" in self.answers[number]:
            raise Refused(self.answers[number])
        return self.answers[number]["result"]

    def send(self, kind, /, **fields):
        return self.answer(self.post(kind, **fields))

    def transfer(self, operation, file=b"", **fields):
        self.connection.receive_file_request(number := next(self._ids), operation, fields, file)
        return self.answer(number).tobytes()

    def open(self, recipe, step):
        self.send("open", recipe=recipe, step=step)
        self.send("arrive")

    def play_until(self, step):
        self.send("set_speed", speed="max")
        self.send("play", until=step)
        while self.connection.wait is not None:
            self.poll()
        assert self.latest["clock"]["step"] == step

    def saved_weights(self):
        return weights(load(io.BytesIO(self.transfer("save"))))


def weights(run):
    return run.state.weights.tobytes()


@pytest.fixture
def page(tmp_path):
    return LocalPage(tmp_path)


def test_a_run_is_trained_changed_rewound_saved_and_loaded(page, tmp_path):
    page.open(SMALL, 0)
    first_view = page.latest["view"]
    page.play_until(40)
    assert page.latest["view"] is not first_view
    assert "data" in page.latest["view"]
    page.send("set", values={"train.lr": 0.2})
    assert page.latest["outline"]["settings"]["train.lr"] == 0.2
    page.play_until(80)
    straight = Run(SMALL | {"changes": [{"step": 40, "set": {"train.lr": 0.2}}]})
    saved = page.transfer("save")
    assert weights(load(io.BytesIO(saved))) == weights(straight.seek(80))

    page.send("seek", step=50)
    assert page.send("arrive") == 50
    assert page.saved_weights() == weights(straight.seek(50))

    page.transfer("load", saved, name="Mine.nablab")
    assert (page.latest["outline"]["runs"][-1]["name"], page.latest["clock"]["step"]) == ("Mine", 80)
    assert b"Mine" in page.transfer("curves")
    assert zipfile.is_zipfile(io.BytesIO(page.transfer("export")))
    assert not list(tmp_path.glob("scratch/*"))


def test_the_doctor_finds_a_fix_that_can_be_applied(page):
    page.open(SMALL | {"train": {"optimizer": "sgd", "lr": 1e-5}}, 300)
    found = page.send("job", name="try_fixes")
    assert found["findings"][0]["kind"] == "lr_too_low"
    assert page.reports == sorted(set(page.reports))
    assert page.reports[-1] > found["trials"] > 1
    fix = found["fixes"][0]
    page.send("apply_fix", recipe=fix["recipe"], step=fix["step"], name="Fixed")
    assert page.latest["outline"]["runs"][-1]["name"] == "Fixed"


def test_commands_are_answered_during_a_sweep_and_another_sweep_is_cancelled(page):
    page.open(SMALL, 0)
    kept, cancelled = (page.post("job", name="sweep", fields=SWEEP) for _ in range(2))
    while not page.reports:
        page.poll()
    page.send("step_once")
    assert (page.send("arrive"), kept in page.answers) == (1, False)
    page.post("cancel_job", id=cancelled)
    cells = page.answer(kept)["cells"]
    assert [cell["settings"]["train.lr"] for cell in cells] == [0.0001, 0.001, 0.01, 0.1]
    assert cells[-1]["error"] < cells[0]["error"]
    page.play_until(200)
    assert cancelled not in page.answers


def test_a_table_is_uploaded_trained_on_and_predicted_for(page):
    data = json.loads(page.transfer("upload", TABLE.encode()))
    report = json.loads(page.transfer("read", data=data))
    page.open({"data": data | report["settings"]}, 5)
    assert sum(page.latest["outline"]["data"]["rows"].values()) == report["rows"] == 60
    assert len(load(io.BytesIO(page.transfer("save"))).dataset.source.inputs) == 60
    predicted = json.loads(page.transfer("predict", b"height,secret_weight\n1,2\n3,4\n", name="new.csv"))
    assert len(predicted["csv"].splitlines()) == 3


def test_bad_input_gets_an_error_and_the_workspace_goes_on(page):
    with pytest.raises(Refused, match="upload it again"):
        page.transfer("read", data={"digest": "0" * 64})
    with pytest.raises(Refused, match="the file is empty"):
        page.transfer("load", name="empty.toml")
    with pytest.raises(Refused, match=r"train\.lr"):
        page.send("job", name="sweep", fields={"vary": [["train.lr", "fast"]], "steps": 1})
    page.open(SMALL, 3)
    assert page.saved_weights() == weights(Run(SMALL).seek(3))


def test_the_workspace_loads_no_library_of_a_host():
    script = """
import importlib, pkgutil, sys
import nablab.workspace
for module in pkgutil.walk_packages(nablab.workspace.__path__, "nablab.workspace."):
    importlib.import_module(module.name)
print(*sys.modules)
"""
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "nablab.workspace.jobs.tuning" in loaded
    assert HOST_LIBRARIES.isdisjoint(loaded)
