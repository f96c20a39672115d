"""Heavy runs: the work between two looks at the commands, the memory that they take, and who they are beside."""

import asyncio
import os
import random
import subprocess
import sys

import psutil
import pytest

from nablab import cli
from nablab.hosting import host, suspending
from nablab.hosting.config import Quota
from nablab.hosting.jobs import MeteredWorkers
from nablab.hosting.visitor import Visitor as Account
from nablab.hosting.workers import Tier
from nablab.workspace.turns import TurnRequest
from nablab_engine import Run
from nablab_engine.data import encoded
from nablab_engine.nn import buffers, network
from nablab_engine.nn.convolution import Convolution
from nablab_engine.nn.dense import Dense
from nablab_engine.probes.refits import kept_bytes
from nablab_engine.training.cost import SCRATCH_BYTES, peak_bytes
from nablab_engine.training.setup import Setup
from tests.engine.runs import bits, curves
from tests.heavy_runs import MB, VIEWS, Tab, random_case, work_through
from tests.servers import TOKEN, Server
from tests.sockets import TABLE, Refused, Visitor

FEW_DIGITS = {"name": "digits", "split": [0.06, 0.03, 0.91]}
CNN = {"data": FEW_DIGITS, "model": {"conv": [16, 16, 16], "pool": "none", "hidden": []}}
LARGE_IMAGES = {
    "data": {"name": "digits", "resize": [128, 128]},
    "model": {"conv": [32, 32], "pool": "none", "global_pool": "average"},
    "train": {"batch_size": 4},
}


@pytest.fixture
def new_tab(tmp_path, monkeypatch):
    """Work is suspended at every yield point, as on a machine that is infinitely slow."""
    monkeypatch.setattr(suspending, "QUANTUM_SECONDS", -1)
    tabs = []
    yield lambda: tabs.append(Tab(tmp_path / str(len(tabs)))) or tabs[-1]
    for tab in tabs:
        tab.close()


@pytest.fixture
def passes(monkeypatch):
    """The multiplications of each pass through a weight layer."""
    counts = []

    def counted(method):
        def count(layer):
            fan_in = layer.kernels[..., 0].size if isinstance(layer, Convolution) else len(layer.x.value)
            counts.append(layer.y.value.size * fan_in)
            method(layer)

        return count

    for kind in (Convolution, Dense):
        for name in ("forward", "backward"):
            monkeypatch.setattr(kind, name, counted(getattr(kind, name)))
    return counts


def test_no_turn_does_more_than_a_few_layers_work_and_each_answers_pause(new_tab, passes):
    tab, longest = new_tab(), 0

    def turn_until(is_done, views=()):
        nonlocal longest
        for count in range(100_000):
            pause, before = count % 50 == 25 and not views and tab.post("pause"), len(passes)
            reply = tab.turn(views)
            longest = max(longest, sum(passes[before:]))
            assert pause is False or (pause in tab.answers and len(passes) == before)
            if is_done(reply):
                return
        pytest.fail("it never finished")

    tab.post("open", recipe=CNN, step=2)
    tab.post("act", change={"action": "revive"})
    tab.post("reveal_test")
    turn_until(lambda _: not tab.commands)
    drawn = {}
    turn_until(
        lambda reply: drawn.update({k: v for k, v in (reply.views or {}).items() if v}) or reply.wait is None, VIEWS
    )
    assert [answer for answer in tab.answers.values() if "error" in answer] == []
    assert drawn.keys() == VIEWS
    # A turn may end one piece of work and start others. The microscope's single example has no yield points.
    assert longest <= 6 * max(passes) < sum(passes) / 10


def test_suspended_runs_that_share_data_and_buffers_end_in_the_same_bits(new_tab, monkeypatch):
    monkeypatch.setattr(network, "LONG_PASS", 0)
    for name in ("SMALL_BYTES", "SHARED_BYTES"):  # each network pushes out the last
        monkeypatch.setattr(buffers, name, 0)
    for name in ("KEPT_ROWS", "KEPT_VALUES"):  # rows are encoded at each step, two at a time
        monkeypatch.setattr(encoded, name, 0)
    monkeypatch.setattr(encoded, "chunks", lambda rows, _, chunks=encoded.chunks: chunks(rows, 100_000))
    recipe = {
        "data": FEW_DIGITS | {"augment_noise": 0.1},
        "model": {"hidden": [5, 5], "dropout": 0.1},
        "changes": [{"step": 5, "set": {"train.optimizer": "sgd", "train.lr": 1e6, "train.l2": 1}}],
    }
    tabs, luck = [new_tab() for _ in range(4)], random.Random(0)
    for tab in tabs:
        tab.post("open", recipe=recipe, step=30)
        tab.post("arrive")
    while any(tab.commands for tab in tabs):
        luck.choice(tabs).turn()
    straight = Run(recipe).seek(30)
    assert straight.status == "diverged"
    for tab in tabs:
        assert (bits(tab.workspace.run), curves(tab.workspace.run)) == (bits(straight), curves(straight))


def test_a_pause_that_overtakes_an_opening_still_holds_after_it(new_tab):
    tab = new_tab()
    opening, pause = tab.post("open", recipe=CNN), tab.post("pause")
    tab.turn()
    assert (opening in tab.answers, pause in tab.answers) == (False, True)
    assert "error" in tab.send("pause", misspelt=True)
    assert (tab.workspace.run.settings.model.conv, tab.workspace.pace.playing) == ((16, 16, 16), False)


def test_a_command_does_not_wait_for_a_slow_view_and_no_old_picture_outlives_its_run(new_tab):
    tab, readings = new_tab(), {'["readings", {}]'}
    tab.look(readings)
    opening = tab.post("open", recipe=CNN, step=0)
    while opening not in tab.answers:
        reply = tab.turn(readings)
    assert reply.outline
    assert [b"still being worked out" in part for part in reply.views.values()] == [True]
    assert tab.turn(readings).wait == 0
    naming = tab.post("relabel", run=tab.workspace.active.id, name="Mine")
    assert naming in tab.turn(readings).answers


@pytest.mark.parametrize("seed", [3, 4, 10, 12, 15, 17, 22, 26, 32, 35, 38, 42, 45])
def test_a_random_run_near_the_limits_keeps_to_its_quota_or_is_refused_unbuilt(seed, tmp_path, monkeypatch):
    host.warm_up()
    recipe, table = random_case(seed)
    built, build = [], Setup.build.__func__
    monkeypatch.setattr(Setup, "build", classmethod(lambda *given: built.append(given[1].seed) or build(*given)))
    found = work_through(recipe, table, tmp_path, 200 * MB)
    assert found.peak <= found.counted <= 200 * MB
    if found.refusal:
        assert "--memory-mb" in found.refusal
        assert seed not in built
    else:
        assert found.peak > found.counted / 10


def test_what_a_large_convolution_takes_is_counted_closely(tmp_path):
    recipe = LARGE_IMAGES | {"data": FEW_DIGITS | {"resize": [96, 96], "split": [0.006, 0.004, 0.99]}}
    recipe["model"] = recipe["model"] | {"conv": [12, 12], "activation": "gelu", "norm": "batch", "dropout": 0.1}
    found = work_through(recipe | {"train": {"batch_size": 8}}, None, tmp_path, 500 * MB)
    assert 0.5 * found.counted < found.peak <= found.counted


def test_a_change_or_a_race_past_the_quota_is_refused_and_harms_nothing(tmp_path):
    tab = Tab(tmp_path, 200 * MB)
    tab.send("open", recipe={"data": {"samples": 50_000}, "model": {"hidden": [200, 200]}}, step=1)
    larger = {"train.batch_size": 40_000}
    for answer in (tab.send("set", values=larger), tab.send("race", rivals=[larger])):
        assert "--memory-mb" in answer["error"]
    late = {"data": {"samples": 50_000}, "model": {"hidden": [200, 200]}, "changes": [{"step": 900, "set": larger}]}
    assert "--memory-mb" in tab.send("open", recipe=late)["error"]
    assert (len(tab.workspace.open_runs), tab.workspace.run.recipe.changes) == (1, ())
    tab.close()


def test_the_twenty_refits_are_counted_or_refused_and_drop_no_run(tmp_path):
    view = '["refitted", {}]'
    tab = Tab(tmp_path, 150 * MB)
    tab.send("open", recipe={"data": {"name": "wave", "samples": 20_000}}, step=1)
    before = tab.workspace.footprint
    tab.look({view})
    assert tab.workspace.footprint - before == kept_bytes(tab.workspace.run.setup) > 20 * MB
    tab.send("set", values={"train.lr": 0.001})
    assert tab.workspace.footprint - before >= kept_bytes(tab.workspace.run.setup)

    tab.send("open", recipe={"data": {"name": "wave", "samples": 100_000}}, step=1)
    runs, before = list(tab.workspace.open_runs), tab.workspace.footprint
    while not (drawn := (tab.turn({view}).views or {}).get(view)):
        pass
    assert b"--memory-mb" in drawn
    assert (tab.workspace.open_runs, tab.workspace.footprint) == (runs, before)
    tab.close()


def test_runs_that_fill_the_quota_come_back_and_a_tab_with_no_memory_left_still_opens(tmp_path):
    first = Tab(tmp_path / "first", 500 * MB)
    first.send("open", recipe={"model": {"hidden": [100, 100]}}, step=1)
    commands = {0: {"type": "restore", **first.turn().restore_point}}
    request = TurnRequest(commands, 0.02, set(), set(), True, True, True, False)
    for memory, refusal in ((first.workspace.footprint + SCRATCH_BYTES, ""), (0, "--memory-mb")):
        host.create(first.address, host.Creation(None, Tier.LIGHT), memory)
        while not (answers := host.take_turn(first.address, request, memory, None)[0].answers):
            pass
        assert refusal in answers[0]["error"] if refusal else answers == {0: {"result": None}}
    first.close()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_the_command_line_refuses_a_run_past_its_memory_cap_in_one_line():
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000, 1_500_000_000))"
    settings = ["data.name=digits", "data.resize=256,256", "model.conv=64,64", "model.pool=none"]
    settings += ["model.global_pool=average", "train.batch_size=3", "steps=0"]
    command = [sys.executable, "-c", f"{cap}; from nablab.cli import main; raise SystemExit(main())", "train"]
    done = subprocess.run([*command, *(f"--set={one}" for one in settings)], capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    assert "this run needs up to" in done.stderr


def test_memory_that_runs_out_all_the_same_is_one_line_too(monkeypatch, capsys):
    monkeypatch.setattr(Run, "seek", lambda *_: bytearray(2**60))
    assert cli.main(["train", "--set=steps=1"]) == 2
    assert "ran out of memory" in capsys.readouterr().err


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store"), "--token", TOKEN, "--memory-mb", "270") as server:
        yield server
        assert "Traceback" not in server.log()


def low_priority(server):
    return [worker for worker in server.workers() if worker.nice() > psutil.Process(os.getpid()).nice()]


def test_an_ordinary_upload_stays_with_the_light_runs_and_the_heaviest_are_apart_from_images(school):
    with Visitor(school.link) as visitor:
        page = visitor.page(views=[])
        page.open({"data": visitor.upload(TABLE)}, 5)
        assert low_priority(school) == []
        page.open({"data": FEW_DIGITS}, 1)
        assert len(low_priority(school)) == 1
        page.open({"data": {"samples": 5000}, "model": {"hidden": [400, 400]}, "train": {"batch_size": 3500}}, 0)
        assert len(low_priority(school)) == 2


def test_a_sweep_keeps_to_the_quota(school):
    with Visitor(school.link) as visitor:
        page = visitor.page(views=[])
        page.open({}, 1)
        fields = {"vary": [["model.hidden", "[4], [1024,1024,1024]"]], "steps": 1}
        small, large = page.send("job", name="sweep", fields=fields)["cells"]
        assert (small["score"] > 0, large["words"], "--memory-mb" in large["message"]) == (True, "refused", True)
        page.open({"model": {"hidden": [600, 600]}}, 1)
        with pytest.raises(Refused, match="--memory-mb"):
            page.send("job", name="range_test")


def test_jobs_that_do_not_fit_side_by_side_take_turns():
    running, most = [], []

    class Workers:
        async def call(self, function, granted, *arguments):
            running.append(granted)
            most.append(sum(running))
            await asyncio.sleep(0)
            running.remove(granted)
            return function(granted, *arguments)

    async def job():
        workers = MeteredWorkers(Workers(), Account("", Quota(memory_bytes=int(2.5 * need) + SCRATCH_BYTES)))
        return await asyncio.gather(*(workers.call(Run) for _ in range(5)))

    need = peak_bytes([Run().cost])
    assert (len(asyncio.run(job())), max(most)) == (5, 2 * need)
