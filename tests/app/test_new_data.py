"""New data gets a network that fits it, and the files that a server gives out or is given are told apart."""

import io

import numpy as np
import pytest

from nablab.hosting.store import Store
from nablab.workspace.commands.editing import Set
from nablab.workspace.files.runs import check_upload
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from tests.servers import TOKEN, Server
from tests.sockets import Visitor


@pytest.fixture
def workspace(tmp_path):
    return Workspace("workspace", Store(tmp_path).storage("someone"))


def start(workspace, recipe):
    workspace.replace(workspace.new_run(recipe))


def upload_images(workspace, side, classes=2):
    run = Run({}, (np.random.default_rng(side).integers(0, 256, (30, side, side)), np.arange(30) % classes))
    workspace.storage.keep_source(run.recipe.data, run.dataset.source)
    return Set(values={f"data.{key}": getattr(run.recipe.data, key) for key in ("digest", "task")}).apply(workspace)


def test_more_images_keep_the_convolutions_where_those_fit(workspace):
    start(workspace, {"data": {"name": "digits"}, "model": {"conv": [4, 4, 4], "hidden": [7]}})
    assert upload_images(workspace, 12) == upload_images(workspace, 16) == []
    assert (workspace.run.settings.model.conv, workspace.run.settings.model.hidden) == ((4, 4, 4), (7,))
    [note] = upload_images(workspace, 4)
    assert (workspace.run.settings.model.conv, "Convolutions from [4, 4, 4] to none" in note) == ((), True)


def test_images_do_not_inherit_a_table_s_layers(workspace):
    start(
        workspace,
        {"data": {"name": "wine"}, "model": {"hidden": [10, 10], "input_norm": True, "activation": "elu"}},
    )
    [note] = upload_images(workspace, 32)
    model = workspace.run.settings.model
    assert (model.hidden, model.input_norm, model.activation) == ((32, 32), False, "elu")
    for words in ("from [10, 10] to [32, 32]", "inputs from on to off", "rate from 0.01 to 0.001"):
        assert words in note


def test_a_setting_follows_the_data_only_while_it_has_its_default(workspace):
    assert "Samples from 1,000 to 10,000" in Set(values={"data.name": "fraud"}).apply(workspace)[0]
    Set(values={"data.name": "moons"}).apply(workspace)
    assert workspace.run.settings.data.samples == 1000
    start(workspace, {"data": {"samples": 500}, "model": {"hidden": [3] * 5}, "train": {"lr": 0.03}})
    assert (
        Set(values={"data.name": "fraud"}).apply(workspace)
        == Set(values={"data.name": "penguins"}).apply(workspace)
        == []
    )
    assert workspace.run.settings.model.hidden == (3,) * 5
    Set(values={"data.name": "fashion"}).apply(workspace)
    assert workspace.run.settings.train.lr == 0.03


def test_a_split_that_lacks_a_class_is_said_once(workspace):
    start(workspace, {"data": {"name": "wine"}})
    notes = Set(values={"data.task": "multiclass", "data.split": [0.98, 0.02, 0]}).apply(workspace)
    assert "The validation split has no row of the class" in notes[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", b"", "empty"),
        ("a", b"# nothing\n", "empty"),
        ("a.json", b"{}", "empty"),
        ("a.csv", b"x,y\n", "is data"),
    ],
)
def test_load_names_a_file_that_is_no_run(workspace, name, content, cause):
    (path := workspace.storage.scratch()).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        check_upload(workspace.storage, path, name, 10**6)


def test_a_shared_server_loads_its_own_save_however_much_the_upload_grew(tmp_path):
    # Each picture is one pattern turned round, so together they pack small, and the weights do not pack at all.
    images = np.stack(
        [np.roll(np.random.default_rng(0).integers(0, 256, (32, 32), np.uint8), n) for n in range(999)] * 8
    )
    np.savez_compressed(packed := io.BytesIO(), x=images, y=np.arange(len(images)) % 2)
    with Server(tmp_path, "--token", TOKEN, "--upload-mb", "1") as server, Visitor(server.link) as visitor:
        assert "a saved run" in visitor.http.post("uploads/reading", json=upload_of_a_save(visitor)).json()["error"]
        data, page = visitor.upload(packed.getvalue()), visitor.page()
        page.open({"data": data, "model": {"hidden": [200]}}, 2)
        saved = visitor.http.post("downloads/run", params={"workspace": page.workspace}).content
        assert len(saved) > 2_000_000
        visitor.http.post("uploads/room", json={"size": len(saved), "is_run": True}).raise_for_status()
        visitor.http.post("uploads/run", params={"workspace": page.workspace}, content=saved).raise_for_status()


def upload_of_a_save(visitor):
    page = visitor.page()
    page.open({}, 1)
    saved = visitor.http.post("downloads/run", params={"workspace": page.workspace}).content
    return visitor.http.post("uploads/file", content=saved).json()
