"""Sequences in a workspace: each new run gets a network that suits it, and runs are compared like any others."""

import pytest

from nablab.hosting.store import Store
from nablab.workspace.commands.editing import Set
from nablab.workspace.workspace import Workspace
from nablab_engine import Run
from nablab_engine.links import portable
from tests.app.test_local_workspace import LocalPage, weights

NETWORK = ("model.recurrent", "model.blocks", "model.hidden", "model.causal", "model.init", "train.lr")


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace("workspace", Store(tmp_path).storage("someone"))
    workspace.replace(
        workspace.new_run({"model": {"norm": "batch", "hidden": [8, 8, 8]}, "train": {"frozen": [4]}})
    )
    return workspace


def after(workspace, values):
    Set(values=values).apply(workspace)
    return tuple(map(workspace.run.settings.get, NETWORK))


def test_each_data_set_gets_its_own_network_until_one_is_chosen(workspace):
    assert after(workspace, {"data.name": "recall"}) == ("gru", 0, (32,), False, "pytorch", 0.01)
    assert after(workspace, {"data.name": "reverse"}) == ("none", 1, (), False, "pytorch", 0.003)
    assert after(workspace, {"data.name": "names"}) == ("none", 2, (), True, "pytorch", 0.003)
    assert after(workspace, {"model.recurrent": "lstm"}) == ("lstm", 0, (32,), True, "pytorch", 0.01)
    assert after(workspace, {"data.name": "majority"}) == ("lstm", 0, (32,), False, "pytorch", 0.01)
    assert after(workspace, {"model.blocks": 3}) == ("none", 3, (), False, "pytorch", 0.003)
    assert after(workspace, {"data.name": "random"}) == ("none", 3, (), True, "pytorch", 0.003)
    assert after(workspace, {"data.name": "moons"}) == ("none", 0, (32, 32), None, "he", 0.01)
    assert workspace.run.settings.train.clip_norm == 0


def test_a_new_length_or_depth_keeps_the_rest_but_not_layer_numbers(workspace):
    after(workspace, {"data.name": "reverse"})
    after(workspace, {"train.lr": 0.02, "model.causal": True, "train.frozen": [6]})
    assert after(workspace, {"data.length": 5}) == ("none", 1, (), True, "pytorch", 0.02)
    assert (workspace.run.dataset.train.x.shape[1], workspace.run.settings.train.frozen) == (5, (6,))
    after(workspace, {"model.positions": False})
    assert workspace.run.settings.train.frozen == ()


def test_an_uploaded_text_gets_the_causal_mask(workspace):
    after(workspace, {"data.name": "reverse"})
    run = Run({"data": {"task": "text"}}, [f"word {number}" for number in range(50)])
    workspace.storage.keep_source(run.recipe.data, run.dataset.source)
    values = {f"data.{key}": getattr(run.recipe.data, key) for key in ("digest", "task", "lines", "length")}
    assert after(workspace, values) == ("none", 2, (), True, "pytorch", 0.003)
    assert after(workspace, {"data.name": "sort"})[:4] == ("none", 1, (), False)


def test_a_run_is_changed_compared_rewound_saved_and_swept(tmp_path):
    page, straight = LocalPage(tmp_path), Run({"data": {"name": "random", "samples": 200, "length": 3}})
    page.open(portable(straight.recipe), 10)
    page.send("set", values={"model.causal": False})
    page.play_until(20)
    page.send("what_if_not", change=0)
    differences = [run["differences"] for run in page.latest["outline"]["runs"]]
    assert differences[-2:] == [{"model.causal": False}, {"model.causal": True}]
    page.send("seek", step=15)
    assert page.send("arrive") == 15
    assert page.saved_weights() == weights(straight.seek(10).change({"model.causal": False}).seek(15))
    cells = page.send("job", name="sweep", fields={"vary": [["model.recurrent", "rnn, lstm"]], "steps": 5})["cells"]
    assert [0.5 < cell["error"] <= 1 for cell in cells] == [True, True]
