"""A shown run's workspace, with a stand-in for the kernel and for the page."""

import gc
import json
import queue
import sys
import threading
import weakref
from types import SimpleNamespace

import numpy as np
import pytest

from nablab import notebook
from nablab_engine import InputError, Run
from nablab_engine.recipe import Recipe
from nablab_engine.tuner import plan_sweep, train_one
from tests.servers import eventually
from tests.sockets import parts_of

session = pytest.importorskip("nablab.notebook.session", exc_type=ModuleNotFoundError)
sharing = pytest.importorskip("nablab.notebook.sharing")

SMALL = {"data": {"name": "moons", "samples": 100}, "model": {"hidden": [4]}}


class Shell:
    """It has the little of IPython's shell that nablab uses. Entering it runs a cell."""

    def __init__(self):
        self.hooks = {}
        self.events = SimpleNamespace(register=self.hooks.__setitem__)

    def get_parent(self):
        return {}

    def __enter__(self):
        self.hooks["pre_run_cell"](None)

    def __exit__(self, *_):
        self.hooks["post_run_cell"](None)


class Page:
    def __init__(self, shown):
        self.frames, self.latest, self.answers, self.last_id = queue.Queue(), {}, {}, 0
        self.viewer = shown.open(lambda kind, content=b"", **_: kind == "frame" and self.frames.put(content))
        self.tell("watch", views=[], visible=True)

    def tell(self, kind, **fields):
        self.viewer.receive(json.dumps({"type": kind, **fields}))

    def begin(self, kind, **fields):
        self.last_id += 1
        self.tell(kind, id=self.last_id, **fields)
        return self.last_id

    def draw(self, frame):
        for part in parts_of(frame):
            self.latest[part["kind"]] = part
            if part["kind"] == "answer":
                self.answers[part["id"]] = part

    def until(self, condition):
        while not condition():
            self.draw(self.frames.get(timeout=90))
            self.tell("ack")

    def result(self, number):
        self.until(lambda: number in self.answers)
        assert "error" not in self.answers[number], self.answers[number]
        return self.answers[number]["result"]

    def send(self, kind, **fields):
        return self.result(self.begin(kind, **fields))

    @property
    def step(self):
        return self.latest.get("clock", {}).get("step")


@pytest.fixture
def cell(monkeypatch):
    monkeypatch.setattr(sharing, "get_ipython", lambda: shell)
    shell = Shell()
    sharing.kernel.cache_clear()
    yield shell
    for viewer in [viewer for each in list(session.SESSIONS.values()) for viewer in each._viewers]:
        viewer.close()
    eventually(lambda: not any(thread.name == "nablab page" for thread in threading.enumerate()))
    session.LATEST.clear()
    sharing.kernel.cache_clear()


def test_the_users_run_is_whichever_run_is_on_screen(cell):
    run = Run(SMALL).advance(40)
    trained = run.state.weights.copy()
    page, twin = Page(session.ShownRun(run)), Page(session.ShownRun(run))
    page.send("set", values={"train.lr": 0.2})
    with cell:
        assert (run.step, run.settings.train.lr) == (40, 0.2)
    page.send("set", values={"model.hidden": [3, 3]})
    with cell:
        assert (run.step, run.settings.model.hidden) == (0, (3, 3))
        run.advance(7)
    twin.until(lambda: twin.step == 7)
    page.send("undo")
    twin.until(lambda: twin.step == 40)
    with cell:
        assert np.array_equal(run.state.weights, trained)


def test_a_cell_has_the_run_to_itself_and_the_page_follows_it(cell, monkeypatch):
    monkeypatch.setattr(session.Silence, "next_wait", lambda _: 0.0)
    monkeypatch.setattr(session, "DRAWING_SHARE", np.inf)
    run = Run(SMALL)
    page, seen = Page(session.ShownRun(run)), set()
    page.until(lambda: page.step == 0)
    with cell:
        change = page.begin("set", values={"train.lr": 0.2})
        run.advance(20)
        while not page.frames.empty():  # the page acknowledges nothing, as if the kernel could not hear it
            page.draw(page.frames.get())
            seen.add(page.step)
        assert seen >= set(range(1, 21))
        assert run.state.weights.tobytes() == Run(SMALL).advance(20).state.weights.tobytes()
    page.result(change)
    with cell:
        assert [(change.step, change.set) for change in run.recipe.changes] == [(20, {"train.lr": 0.2})]


def test_a_playing_run_holds_still_in_a_cell_and_stops_when_its_page_is_gone(cell, monkeypatch):
    run = Run(SMALL)
    page = Page(session.ShownRun(run))
    page.send("play")
    page.until(lambda: page.step > 3)
    with cell:
        step = run.step
        Run(SMALL).advance(5000)
        assert run.step == step
    page.until(lambda: page.step > step)
    monkeypatch.setattr(session, "ABSENT_SECONDS", 0)

    def is_gone():
        with cell:
            return not page.viewer._inbox and page.viewer.is_absent

    eventually(is_gone)
    with cell:
        step = run.step
        assert session.session_of(run)._take_turns() is None
        assert run.step == step


def test_a_run_on_a_file_can_be_swept_and_restarted_after_the_file_has_gone(cell, tmp_path):
    (file := tmp_path / "table.csv").write_text(
        "a,b,y\n" + "".join(f"{n % 7},{n % 5},{n % 2}\n" for n in range(60))
    )
    run = Run({"data": {"file": str(file)}, "model": {"hidden": [4]}}).advance(5)
    plan = plan_sweep(Recipe.check({**dict(run.recipe), "steps": 10}), {"model.depth": [1, 2]})
    expected = [point.words for point in plan.results(map(train_one, plan.recipes))]
    file.unlink()
    page = Page(session.ShownRun(run))
    report = page.send("job", name="sweep", fields={"vary": [["model.depth", "1, 2"]], "steps": 10})
    assert [each["words"] for each in report["cells"]] == expected
    page.send("reset")
    with cell:
        assert (run.step, run.dataset.source.columns) == (0, ["a", "b"])


def test_an_endless_job_lets_cells_run_and_can_be_cancelled(cell):
    page = Page(session.ShownRun(Run({"model": {"hidden": [128] * 8}})))
    job = page.begin("job", name="sweep", fields={"vary": [["train.lr", "1e-6"]], "steps": 100_000})
    page.until(lambda: "progress" in page.latest)
    page.send("ping")
    with cell:
        page.tell("cancel_job", id=job)
    assert page.send("job", name="sweep", fields={"vary": [["train.lr", "0.01"]], "steps": 1})["done"] == 1
    assert job not in page.answers


def test_a_closed_output_keeps_neither_its_run_nor_its_files(cell):
    run = Run({"model": {"hidden": [2]}}, (np.arange(40.0), np.arange(40.0)))
    shown, alive, folder = session.ShownRun(run), weakref.ref(run), session.session_of(run).workspace.storage.folder
    page = Page(shown)
    page.send("step_once")
    assert any(folder.iterdir())
    page.viewer.close()
    del run, page
    session.LATEST.clear()  # as later outputs would
    eventually(lambda: gc.collect() is not None and alive() is None)
    assert not folder.exists()
    with pytest.raises(InputError, match="no longer in the kernel"):
        Page(shown)


def test_show_says_what_it_lacks(monkeypatch):
    with pytest.raises(RuntimeError, match="works in a Jupyter notebook"):
        Run(SMALL).show()
    monkeypatch.setattr(notebook, "is_in_notebook", lambda: True)
    monkeypatch.setattr(notebook, "find_spec", lambda _: None)
    with pytest.raises(ImportError, match=r"pip install 'nablab\[notebook\]'"):
        Run(SMALL).show()
    monkeypatch.setitem(sys.modules, "ipykernel", SimpleNamespace(__version__="7.0.1"))
    with pytest.raises(ImportError, match="upgrade ipykernel"):
        Run(SMALL).show()
