"""Killed workers and servers, stalled pages, a full disk, heavy runs, and tidying up."""

import os
import signal
import sys
from contextlib import suppress

import numpy as np
import psutil
import pytest

from nablab_engine import Run
from tests.servers import TOKEN, Server, eventually
from tests.sockets import Refused, Visitor, assert_undisturbed

RECIPE = {"seed": 5, "model": {"dropout": 0.1}, "changes": [{"step": 25, "set": {"train.optimizer": "rmsprop"}}]}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store"), "--token", TOKEN, "--idle-seconds", "1") as server:
        yield server
        assert "Traceback" not in server.log(), server.log()


@pytest.fixture
def visitor(school):
    with Visitor(school.link) as visitor:
        yield visitor


def kill_workers(server):
    for worker in server.workers():
        with suppress(psutil.NoSuchProcess):  # an idle one may have just ended
            worker.kill()


def steered(page):
    """Play a run and change it on the way. Returns the recipe that this makes."""
    page.open(RECIPE, 30)
    page.send("play")
    page.until(lambda: page.step > 40)
    page.send("set", values={"train.lr": 0.002})
    change = {"step": page.outline["flags"][-1]["step"], "set": {"train.lr": 0.002}}
    return RECIPE | {"changes": [*RECIPE["changes"], change]}


def plays_on_to_the_same_bits(page, recipe, step):
    page.until(lambda: page.step > step + 20)
    assert page.clock["playing"]
    assert_undisturbed(page, recipe, page.step + 100)


def test_a_run_outlives_its_worker(school, visitor):
    page = visitor.page()
    recipe = steered(page)
    kill_workers(school)
    page.send("arrive")
    plays_on_to_the_same_bits(page, recipe, page.step)
    assert page.notices == []
    assert "A worker was lost" in school.log()


def test_a_paused_run_is_brought_back_for_a_route(school, visitor):
    page = visitor.page()
    page.open(RECIPE, 3000)
    page.send("fork")
    # The tab's first run is kept too, if it took a step before the other was opened.
    runs = [run["id"] for run in page.outline["runs"]]
    assert len(runs) >= 2
    kill_workers(school)
    saved = page.saved()
    assert np.array_equal(saved.state.weights, Run(RECIPE).seek(3000).state.weights)
    assert (page.send("arrive"), [run["id"] for run in page.outline["runs"]]) == (3000, runs)


def too_large_for_a_link():
    random, shapes = np.random.default_rng(0), [(3, 160), (161, 160), (161, 1)]
    weights = [(0.1 * random.standard_normal(shape)).tolist() for shape in shapes]
    return {"model": {"hidden": [160, 160], "weights": weights}}


def test_runs_outlive_their_server_even_without_a_link(tmp_path):
    large = too_large_for_a_link()
    with Server(tmp_path) as first, Visitor(first.url) as visitor:
        page, linkless = visitor.page(), visitor.page()
        linkless.open(large, 10)
        linkless.send("set", values={"train.lr": 0.001})
        linkless.go_to(15)
        assert linkless.outline["runs"][-1]["link"] == ""
        recipe, workers = steered(page), first.workers()
        first.kill()
        eventually(lambda: all(map(has_ended, workers)))
        with first.restarted():
            plays_on_to_the_same_bits(page.reopened(), recipe, page.step)
            back = linkless.reopened()
            assert back.send("arrive") == 15
            assert_undisturbed(back, large | {"changes": [{"step": 10, "set": {"train.lr": 0.001}}]}, 30)


def has_ended(process):
    """An orphan may stay a zombie, where nothing reaps it."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_full_disk_is_one_warning_and_the_run_goes_on(tmp_path):
    fill_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))"
    command = [sys.executable, "-c", f"{fill_disk}; from nablab.cli import main; main()"]
    # Python would leave its own compiled files cut off.
    how = {"command": command, "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}}
    with Server(tmp_path, **how) as server, Visitor(server.url) as visitor:
        page, large = visitor.page(), too_large_for_a_link()
        page.open(large, 5)
        page.send("set", values={"train.lr": 0.001})
        page.go_to(9)
        assert (page.step, len(page.notices), "disk may be full" in page.notices[0]) == (9, 1, True)
        assert "disk is full" in visitor.http.post("uploads/file", content="1,2\n" * 10_000).json()["error"]
        assert [path for path in tmp_path.rglob("*") if path.is_file()] == []

        kill_workers(server)
        page.send("arrive")
        assert "no copy of it" in page.notices[-1]


def test_a_page_that_does_not_draw_is_sent_nothing_more_and_its_run_goes_on(visitor):
    stalled = visitor.page(max_queue=None)
    twin = visitor.page(stalled.workspace)
    twin.until(lambda: twin.step > 60)
    assert [bool(stalled.socket.recv(60)) for _ in range(2)] == [True, True]
    with pytest.raises(TimeoutError):
        stalled.socket.recv(0.2)
    stalled.socket.send('{"type":"ack"}')
    stalled.read()
    assert stalled.step > 60


def test_a_hidden_tab_rests_is_released_and_comes_back(school, visitor):
    page = visitor.page()
    recipe = steered(page)
    page.watch([], visible=False)
    step = page.send("arrive")
    eventually(lambda: school.health()["benches"] == 0)
    assert step <= page.send("arrive") <= step + 15
    page.watch([])
    plays_on_to_the_same_bits(page, recipe, step)


def niced(server):
    return [worker for worker in server.workers() if worker.nice() > psutil.Process(server.process.pid).nice()]


@pytest.mark.parametrize(
    "heavy",
    [
        {"data.name": "digits", "model.conv": [4]},
        {"model.hidden": [400, 400]},
        {"data.samples": 20_000},  # which keeps the weights
    ],
)
def test_a_heavy_workspace_moves_to_a_niced_worker_with_all_its_runs(school, visitor, heavy):
    eventually(lambda: not niced(school))
    page = visitor.page()
    page.open(RECIPE, 300)
    original = page.outline["active"]
    page.send("fork")
    assert not niced(school)
    page.send("set", values=heavy)
    assert len(niced(school)) == 1
    assert {key: page.outline["settings"][key] for key in heavy} == heavy
    page.send("select", run=original)
    assert page.send("arrive") == 300
    assert_undisturbed(page, RECIPE, 320)


def test_a_cancelled_job_leaves_no_process_and_jobs_are_counted_by_visitor(school, visitor):
    eventually(lambda: not niced(school))
    pages = [visitor.page(views=[]) for _ in range(2)]
    sweep = {"name": "sweep", "fields": {"vary": [["train.lr", "0.001,0.002"]], "steps": 100_000}}
    for _ in range(4):
        pages[0].post("job", **sweep)
    pages[0].send("ping")
    with pytest.raises(Refused, match="4 jobs are running"):
        pages[1].send("job", **sweep)
    eventually(lambda: niced(school))
    pages[0].close()
    eventually(lambda: not niced(school))


def test_after_visitors_leave_the_server_is_as_it_was(school):
    def holdings():
        server = psutil.Process(school.process.pid)
        files = [path for path in school.store.rglob("*") if path.is_file()]
        return school.health()["benches"], len(school.workers()), server.num_fds(), len(files)

    eventually(lambda: school.health()["benches"] == 0 and not niced(school))
    with Visitor(school.link) as visitor:
        before = holdings()
        for number in range(40):
            visitor.http.cookies.delete("nablab_visitor")
            visitor.http.get("health")
            page = visitor.page()
            page.open({"data": {"name": "digits" if number == 20 else "moons"}}, 3)
            page.close()
        eventually(lambda: all(now <= then for now, then in zip(holdings(), before, strict=True)))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_exits_cleanly_and_leaves_no_worker(tmp_path, stop):
    # In a process group of its own, since a terminal sends Ctrl-C to every process in the group.
    with Server(tmp_path, start_new_session=True) as server, Visitor(server.url) as visitor:
        page = visitor.page()
        page.send("set_speed", speed="max")
        page.post("job", name="range_test")
        workers = eventually(lambda: len(found := server.workers()) > 1 and found)
        (os.killpg if stop == signal.SIGINT else os.kill)(server.process.pid, stop)
        assert (server.process.wait(60), server.log()) == (0, "")
        assert all(map(has_ended, workers))
