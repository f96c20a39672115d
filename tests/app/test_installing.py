"""The wheel, a git URL and the Dockerfile's steps, each run from another folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

import httpx
import pytest

from tests.servers import Server
from tests.sockets import TABLE, Visitor

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
FAULTY_SCRIPT = ROOT / "benchmarks" / "watched" / "building" / "softmax_twice.py"


def instruction(name):
    return re.findall(rf"^{name} (.*)$", DOCKERFILE, re.MULTILINE)


def run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True, **options).stdout


@pytest.fixture(scope="module")
def context(tmp_path_factory):
    """Only what the Dockerfile copies into its build stage."""
    folder = tmp_path_factory.mktemp("context")
    for line in instruction("COPY"):
        for name in [] if line.startswith("--from") else line.split()[:-1]:
            copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
            copy(ROOT / name, folder / name)
    return folder


def installed(folder, requirement):
    """An environment with nablab from `requirement`. It borrows the other libraries, which saves minutes."""
    venv.create(folder)
    python = folder / "bin" / "python"
    own = run(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip()
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    (Path(own) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import nablab; print(nablab.__file__)", cwd=folder).startswith(own)
    return folder / "bin"


def check_page(visitor):
    """The page and all of its files, a lesson's run, and a run on an upload."""
    client, page = visitor.http, visitor.landing
    assets = re.findall(r'(?:href|src)="([^"]+)"', page.text) + re.findall(r"plotly-[\d.]+js", page.text)
    assert len(assets) > 20
    assert {client.get(asset).status_code for asset in assets} == {200}

    tab = visitor.page()
    tab.send("open_set_up", lesson="exploding-gradients")
    tab.until(lambda: tab.clock["status"] == "diverged")
    tab.open({"data": visitor.upload(TABLE)}, step=5)
    assert (tab.step, tab.outline["data"]["target"]) == (5, "kind")


def check_site_and_watch(programs, folder):
    """The two other ways in. Without PyTorch, the script that is watched trains nothing."""
    run(programs / "nablab", "site", "public", cwd=folder)
    page = (folder / "public" / "index.html").read_text()
    named = re.findall(r'"((?:static|files)/[^"?]+)', page)
    assert len(named) > 20
    assert [name for name in named if not (folder / "public" / name).is_file()] == []

    has_torch = bool(find_spec("torch"))
    (folder / "train.py").write_text(FAULTY_SCRIPT.read_text() if has_torch else "")
    run(programs / "nablab", "watch", "--no-browser", "--report", "report.json", "train.py", cwd=folder)
    findings = json.loads((folder / "report.json").read_text())["findings"]
    assert [finding["kind"] for finding in findings[:1]] == ["output_mismatch"] * has_torch


@pytest.mark.long
def test_the_dockerfiles_wheel_gives_a_server_that_needs_its_token_a_site_and_a_watch(context, tmp_path):
    build = instruction("RUN")[0].replace("/wheels", str(tmp_path / "wheels")).split()
    run(sys.executable, "-m", *build, cwd=context)
    programs = installed(tmp_path / "environment", next((tmp_path / "wheels").glob("nablab-*.whl")))
    program, command, *options = json.loads(instruction("CMD")[0])
    assert (command, instruction("USER")) == ("serve", ["nablab"])

    options += ["--port", "0"]
    with Server(tmp_path / "store", *options, command=[programs / program], cwd=tmp_path) as server:
        _, *health = json.loads(instruction("HEALTHCHECK CMD")[0].replace("8000", str(server.port)))
        run(programs / "python", *health, env=os.environ | {"no_proxy": "*"})
        assert httpx.get(server.url, trust_env=False).status_code == 403
        with Visitor(re.sub(r"^http://[^/]+/", server.url, server.link)) as visitor:
            check_page(visitor)
    check_site_and_watch(programs, tmp_path)


@pytest.mark.long
def test_a_git_url_installs_the_page_the_lessons_and_the_data(context, tmp_path):
    clone = shutil.copytree(context, tmp_path / "clone")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        run("git", *words, cwd=clone)
    programs = installed(tmp_path / "environment", f"git+{clone.as_uri()}")

    for words in (["vanishing-gradients"], *(["--set", f"data.name={name}"] for name in ("wine", "fashion"))):
        printed = run(programs / "nablab", "train", *words, "--set", "steps=3", "--json", cwd=tmp_path)
        assert json.loads(printed)["step"] == 3
    with (
        Server(tmp_path / "store", command=[programs / "nablab"], cwd=tmp_path) as server,
        Visitor(server.link) as visitor,
    ):
        check_page(visitor)
    check_site_and_watch(programs, tmp_path)


def readme_commands(language):
    """The README's commands for a machine without make."""
    blocks = re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "README.md").read_text("utf-8"), re.S | re.M)
    return next(block for block in blocks if "pip install" in block).splitlines()


@pytest.mark.long
def test_the_readmes_commands_work_with_only_python3_and_a_pip_that_keeps_out_of_the_system(context, tmp_path):
    clone = shutil.copytree(context, tmp_path / "clone")
    (programs := tmp_path / "bin").mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    # pip refuses to install outside a venv, as under PEP 668. The other libraries are borrowed.
    environment = os.environ | {"PATH": str(programs), "PIP_REQUIRE_VIRTUALENV": "1"}
    environment.pop("PYTHONPATH", None)
    *installing, starting = readme_commands("sh")
    run("/bin/sh", "-ec", "\n".join(installing) + " --no-deps", cwd=clone, env=environment)
    (next(clone.glob(".venv/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    with Server(tmp_path / "store", command=starting.split(), cwd=clone, env=environment) as server:
        assert httpx.get(server.url, trust_env=False).is_success


def test_the_readmes_commands_for_windows_are_the_same_and_need_no_separator():
    """cmd.exe has no `;`, and Windows PowerShell no `&&`."""
    translated = [
        line.replace("python3", "py").replace(".venv/bin/", ".\\.venv\\Scripts\\") for line in readme_commands("sh")
    ]
    assert readme_commands("bat") == translated
    assert not re.search("[;&|]", "".join(translated))
