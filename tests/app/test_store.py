"""A store that loses files, is deleted, or cannot be written to."""

import errno
import io
import secrets
import shutil
from pathlib import Path

import pytest

from nablab.hosting.store import Store
from nablab_engine import InputError, Run, save
from tests.servers import Server
from tests.sockets import TABLE, Refused, Visitor


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store")) as server:
        yield server
        assert "Traceback" not in server.log()


@pytest.fixture
def page(own_server):
    with Visitor(own_server.url) as visitor:
        yield visitor.page(views=[])


def load_foreign_run(page):
    """Its weights are not those of a replay here, as when another machine has trained it."""
    run, file = Run().seek(20), io.BytesIO()
    run.state.weights *= 1.5
    save(run, file)
    names = {"workspace": page.workspace, "name": "Prize.nablab"}
    page.send("pause")
    page.visitor.http.post("uploads/run", params=names, content=file.getvalue()).raise_for_status()
    page.send("arrive")
    return run.state.weights.tobytes()


def stored_copy(server, page):
    (path,) = server.store.rglob(f"{page.workspace}-*.nablab")
    return path


def in_a_new_workspace(server, page, *damage):
    """What a restarted server would make of the page's restore point, once its files are damaged."""
    restore_point, workspace = page.restore_point(), secrets.token_hex(16)
    for path in server.store.rglob(f"{page.workspace}-*.nablab"):
        copy = Path(shutil.copy(path, str(path).replace(page.workspace, workspace)))
        for harm in damage:
            harm(copy)
    return page.visitor.page(workspace, views=[], restore_point=restore_point)


def cut(path):
    path.write_bytes(path.read_bytes()[:1000])


@pytest.mark.parametrize("damage", [Path.unlink, cut])
def test_a_loaded_run_whose_copy_is_lost_is_not_silently_replayed(own_server, page, damage):
    weights = load_foreign_run(page)
    whole = in_a_new_workspace(own_server, page)
    whole.answer(whole.restoring)
    assert whole.saved().state.weights.tobytes() == weights

    back = in_a_new_workspace(own_server, page, damage)
    with pytest.raises(Refused, match=r"lost its copy of Prize.*may differ"):
        back.answer(back.restoring)
    assert back.outline["runs"][-1]["name"] == "Replay of Prize"


@pytest.mark.parametrize("damage", [Path.unlink, cut])
def test_a_copy_that_is_lost_while_the_run_is_in_memory_is_written_again(own_server, page, damage):
    weights = load_foreign_run(page)
    damage(stored_copy(own_server, page))
    page.send("arrive")
    back = in_a_new_workspace(own_server, page)
    back.answer(back.restoring)
    assert back.saved().state.weights.tobytes() == weights


def test_a_run_in_memory_can_be_saved_with_its_rows_after_the_store_is_deleted(own_server, page):
    page.open({"data": page.visitor.upload(TABLE)}, 7)
    shutil.rmtree(own_server.store)
    run = page.saved()
    assert (run.step, len(run.dataset.source.inputs)) == (7, 60)
    assert [folder.stat().st_mode & 0o077 for folder in own_server.store.glob("visitors/*")] == [0]


def test_every_run_that_cannot_come_back_is_named(own_server, page):
    data = page.visitor.upload(TABLE)
    for name in ("First try", "Second try"):
        page.send("open", recipe={"data": data}, name=name, step=3)
        page.send("arrive")
    page.open({}, 3)
    with Visitor(own_server.url) as without_the_file:
        back = without_the_file.page(views=[], restore_point=page.restore_point())
        with pytest.raises(Refused, match=r"First try could not be brought back.*Second try could not"):
            back.answer(back.restoring)


def test_a_store_that_cannot_be_written_to_says_so_and_the_runs_go_on(own_server, page):
    page.open({}, 3)
    visitors = own_server.store / "visitors"
    shutil.rmtree(visitors, ignore_errors=True)
    visitors.touch()  # permissions would not stop root, but nobody can make a folder inside a file
    try:
        for route in ("downloads/run", "downloads/model", "uploads/file"):
            refused = page.visitor.http.post(route, params={"workspace": page.workspace}, content=TABLE)
            assert (refused.status_code, "cannot write to its store" in refused.text) == (507, True)
            assert str(own_server.store) not in refused.text
        page.open({"seed": 1}, 3)
        page.send("remove", run=page.outline["runs"][0]["id"])
    finally:
        visitors.unlink()


def test_a_read_only_store_is_one_message_at_the_start(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(Path, "touch", refuse)
    with pytest.raises(InputError, match=r"cannot write to its store \(Read-only file system\)"):
        Store(tmp_path).secret()
