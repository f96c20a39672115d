"""The page in the cells of a real JupyterLab, which it reaches only through the kernel."""

import json
import re
from hashlib import sha256
from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

from nablab_engine import load
from tests.jupyter import Notebook, jupyter_lab

pytestmark = [
    pytest.mark.only("server"),
    pytest.mark.long,
    pytest.mark.skipif(
        not (find_spec("jupyterlab") and find_spec("anywidget")), reason="JupyterLab is not installed"
    ),
]

TWO_RUNS = """
from nablab_engine import Run
moons = Run({"data": {"name": "moons"}, "model": {"hidden": [6]}}).advance(30)
other = Run({"data": {"name": "xor"}, "model": {"hidden": [4]}})
moons.show(height=500)
"""
# It trains until the test has seen the page follow it.
TRAINING = """
import os, time
while not os.path.exists("seen"):
    other.advance(1)
    time.sleep(0.01)
"""
WATCHING = """
import os, time, torch, nablab
model = torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.ReLU(), torch.nn.Linear(4, 1))
optimiser, x = torch.optim.SGD(model.parameters(), 0.1), torch.randn(32, 2)
watcher = nablab.watch(model, optimiser)
while not os.path.exists("watched"):
    optimiser.zero_grad()
    torch.nn.functional.mse_loss(model(x), x[:, :1]).backward()
    optimiser.step()
    time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("jupyter")


@pytest.fixture(scope="module")
def lab(browser, folder):
    with jupyter_lab(folder) as url:
        yield (notebook := Notebook(browser, url))
        notebook.context.close()
    assert notebook.problems == []


def test_cells_and_pages_steer_two_runs_at_once(lab, folder):
    first, second = lab.run(TWO_RUNS), lab.run("other.show(height=500)")
    moons, other = lab.shown(first), lab.shown(second)
    assert [(page.setting("data.name"), page.step) for page in (moons, other)] == [("moons", 30), ("xor", 0)]
    for page in moons, other:
        expect(page.page.locator("[data-panel=loss] .scatterlayer path").first).to_be_attached()

    moons.type("Learning rate", "0.05")
    for page in moons, other:
        page.button("Play").click()
    for page in moons, other:
        page.until("state.clock.playing && state.clock.step > 40")
    for page in moons, other:
        page.button("Pause").click()
        page.until("!state.clock.playing")
    assert lab.value("[moons.step, other.step]") == [moons.step, other.step]
    changes = "[[(change.step, change.set) for change in run.recipe.changes] for run in (moons, other)]"
    assert lab.value(changes) == [[[30, {"train.lr": 0.05}]], []]

    # While a cell trains, the page follows it, and a change on the page waits for the cell's end.
    before = other.step
    lab.start(TRAINING)
    other.until(f"state.clock.step > {before + 5}")
    expect(other.page.get_by_test_id("status")).to_contain_text("A cell is running")
    other.type("Learning rate", "0.002")
    (folder / "seen").touch()
    lab.finish()
    other.until("state.outline.settings['train.lr'] === 0.002")
    assert lab.value("[change.step for change in other.recipe.changes]") == [other.step]

    # A file comes out of the kernel, and one that is too large for a single message goes in.
    saved = moons.page.evaluate(
        "async () => [...new Uint8Array(await (await lab.fileOperation('save', {})).arrayBuffer())]"
    )
    (file := folder / "moons.nablab").write_bytes(bytes(saved))
    assert load(file).state.weights.tolist() == lab.value("moons.state.weights.tolist()")
    uploaded = moons.page.evaluate("lab.fileOperation('upload', {}, new Blob(['0123456'.repeat(1_600_000)]))")
    assert uploaded["digest"] == sha256(b"0123456" * 1_600_000).hexdigest()

    moons.button("Share").click()
    expect(moons.control("Link to this run")).to_have_value(re.compile(r"^http://127\.0\.0\.1:8000/#.*recipe="))
    lab.page.keyboard.press("Escape")

    # The saved notebook holds none of the page. After a reload, and after its cell runs again, the page is back.
    step = moons.step
    lab.command("docmanager:save")
    assert 1000 < (folder / "work.ipynb").stat().st_size < 20_000
    lab.page.reload()
    lab.ready()
    assert lab.shown(first).step == step
    lab.run(again=second)
    lab.shown(second).button("Reset").click()
    lab.shown(second).until("state.clock.step === 0")
    assert lab.value("[other.step, other.settings.train.lr, moons.step]") == [0, 0.002, step]


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_a_watched_model_is_shown_and_paused_in_the_cell_that_trains_it(lab, folder):
    page = lab.shown(lab.start(WATCHING))
    page.until("state.clock.step > 5")
    page.button("Pause").click()
    expect(page.page.get_by_test_id("status")).to_contain_text("is paused at step")
    page.page.get_by_role("tab", name="Script").click()
    with lab.page.expect_download() as download:
        page.page.get_by_role("link", name="Save the recording").click()
    assert download.value.suggested_filename.endswith(".watched")
    assert json.loads(download.value.path().read_bytes())
    (folder / "watched").touch()
    page.button("Play").click()
    lab.finish()
