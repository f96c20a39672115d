"""The builder's guards, and jobs on an executor. `tests/browser/test_site.py` tests a built site."""

import json
import os
import re
import subprocess
import sys
import zipfile
from concurrent.futures import Executor, Future
from pathlib import Path

import pytest

from nablab.cli import main
from nablab.lessons.library import ASSIGNMENTS, answers_to, read_assignment
from nablab.site import packages
from nablab.site.builder import MANIFEST, replace
from nablab.site.bundles import own_sources, read_files, write_files
from nablab.web.assets import render_page
from nablab.workspace.local import LocalConnection
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError
from tests.app.test_local_workspace import SMALL, SWEEP, LocalPage


def refusal(capsys, *words):
    assert main(["site", *map(str, words)]) == 2
    return capsys.readouterr().err


@pytest.mark.parametrize("files", [{"index.html": b"mine"}, {MANIFEST: b"[", "a": b""}, {".git/HEAD": b""}])
def test_a_folder_that_it_did_not_make_is_refused_before_anything_is_fetched(tmp_path, capsys, files):
    write_files(tmp_path / "out", files)
    assert "did not write" in refusal(capsys, tmp_path / "out", "--cache", tmp_path / "cache")
    assert "is a file" in refusal(capsys, tmp_path / "out" / next(iter(files)))
    assert read_files(tmp_path / "out") == files
    assert not (tmp_path / "cache").exists()


def test_a_second_build_replaces_only_its_own_files(tmp_path):
    out = tmp_path / "out"
    replace(out, {"index.html": b"1", "files/old": b"1"})
    write_files(tmp_path, {"out/CNAME": b"mine", "out/files/notes": b"mine", "outside": b"mine"})
    listed = json.loads((out / MANIFEST).read_text())["files"]
    (out / MANIFEST).write_text(json.dumps({"files": [*listed, "../outside"]}))
    replace(out, {"index.html": b"2", "files/new": b"2"})
    kept = {"index.html": b"2", "files/new": b"2", "CNAME": b"mine", "files/notes": b"mine"}
    assert read_files(out) == kept | {MANIFEST: (out / MANIFEST).read_bytes()}
    assert (tmp_path / "outside").exists()

    with pytest.raises(InputError, match="CNAME was not written by nablab site"):
        replace(out, {"index.html": b"3", "CNAME": b"3"})
    assert (out / "index.html").read_bytes() == b"2"


def test_it_says_that_npm_is_missing(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "npm is not on the PATH" in refusal(capsys, tmp_path / "out", "--cache", tmp_path / "cache")
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for npm is a shell script")
@pytest.mark.parametrize(
    ("script", "words"),
    [("echo other > pyodide.tgz", "pinned hash"), ("echo no network >&2; exit 1", "could not fetch pyodide@")],
)
def test_a_package_that_npm_gets_wrong_is_not_used_or_cached(tmp_path, capsys, monkeypatch, script, words):
    (tmp_path / "npm").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert words in refusal(capsys, tmp_path / "out", "--cache", tmp_path / "cache")
    assert list((tmp_path / "cache").iterdir()) == []


def test_a_wheel_with_another_hash_is_refused(tmp_path, monkeypatch):
    pinned = next(line for line in packages.REQUIREMENTS.read_text().splitlines() if line.startswith("jinja2"))
    name = pinned.split()[0].replace("==", "-")
    with zipfile.ZipFile(tmp_path / f"{name}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.dist-info/METADATA", "Name: jinja2")
    (tmp_path / "requirements.txt").write_text(f"--no-index\n--find-links {tmp_path.as_uri()}\n{pinned}")
    monkeypatch.setattr(packages, "REQUIREMENTS", tmp_path / "requirements.txt")
    (tmp_path / "downloads").mkdir()
    with pytest.raises(InputError, match="Expected sha256"):
        packages.fetch_wheels(tmp_path / "downloads")


def test_what_is_shipped_is_enough_for_every_command_view_job_and_file_operation(tmp_path):
    write_files(tmp_path, own_sources())
    script = """
import sys
from nablab.protocol.registry import modules_in
for folder in ("commands", "views", "jobs", "files"):
    modules_in(f"nablab.workspace.{folder}")
import nablab.site.worker
print(*(module.__file__ for name, module in sys.modules.items() if name.startswith("nablab")), sep="\\n")
print(*{"PIL", "scipy", "h5py", "psutil", "fastapi", "tqdm"} & set(sys.modules), end="")
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    said = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).splitlines()
    assert [line for line in said if not Path(line).is_relative_to(tmp_path)] == []
    assert not (tmp_path / "nablab" / "hosting").exists()


class HeldCalls(Executor):
    """It makes a call only when the test says so."""

    def __init__(self):
        self.calls = []

    def submit(self, function, *arguments):
        self.calls.append((Future(), function, arguments))
        return self.calls[-1][0]

    def finish(self, position):
        future, function, arguments = self.calls.pop(position)
        future.set_result(function(*arguments))


def test_a_run_goes_on_while_a_jobs_calls_are_elsewhere_and_a_cancel_reaches_them(tmp_path):
    page, executor = LocalPage(tmp_path), HeldCalls()
    page.open(SMALL, 0)
    expected = page.send("job", name="sweep", fields=SWEEP)
    page.connection = LocalConnection(Workspace("tab", Storage(tmp_path)), executor, calls_at_once=2)
    page.post("watch", views=[], visible=True)
    page.open(SMALL, 0)

    def start():
        job = page.post("job", name="sweep", fields=SWEEP)
        page.play_until(page.latest["clock"]["step"] + 10)
        executor.finish(0)  # the plan
        page.play_until(page.latest["clock"]["step"] + 10)
        assert len(executor.calls) == 2
        return job

    job = start()
    while executor.calls:
        executor.finish(-1)  # out of order
        page.poll()
    assert page.answer(job) == expected

    job = start()
    page.connection.receive(json.dumps({"type": "cancel_job", "id": job}))
    assert [future.cancelled() for future, *_ in executor.calls] == [True, True]


def test_the_page_asks_at_once_for_all_that_its_first_screen_imports():
    preloaded = re.findall(r'modulepreload" href="static/js/(.+)\.js"', render_page())
    assert {"main", "core/state", "lessons/guidance", "status/progress", "network/diagram"} <= set(preloaded)
    assert not {"features/sweep", "site/transport"} & set(preloaded)
    assert len(preloaded) == len(set(preloaded))


def test_the_shipped_assignments_go_to_the_browser_without_their_model_answers():
    packed = b"".join(own_sources().values())
    for path in ASSIGNMENTS.values():
        assignment = read_assignment(path)
        assert assignment.questions[0].encode() in packed
        assert {answer.encode() in packed for answer in answers_to(path, assignment).answers} == {False}
