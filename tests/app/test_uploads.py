"""Uploads are private, capped, read in a process of their own, and expire once unused."""

import asyncio
import hashlib
import http.client
import os
import time
from contextlib import closing

import httpx
import psutil
import pytest

from nablab.hosting.config import Config
from nablab.hosting.isolation import isolated
from nablab.hosting.store import KEEP_SECONDS, Store, make_room, renew_in_use
from nablab.workspace.files.data import keep_upload, preview
from nablab.workspace.files.runs import export, save_without_rows
from nablab.workspace.storage import MissingUpload
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run, limits
from nablab_engine.data.loading import read_file
from nablab_engine.links import fragment_of
from nablab_engine.recipe import Data
from tests.engine.tables import CLEAN

CONTENT = CLEAN.encode()
DIGEST = hashlib.sha256(CONTENT).hexdigest()


def visitor(server):
    return httpx.Client(base_url=f"{server.url}uploads/", timeout=60, trust_env=False)


@pytest.fixture
def storage(tmp_path):
    storage = Store(tmp_path / "store").storage("someone")
    (path := storage.scratch()).write_bytes(CONTENT)
    keep_upload(storage, path)
    return storage


def recipe_for(storage, **settings):
    data = Data(digest=DIGEST, **settings)
    recipe = Run({"data": data}, read_file(storage.upload(DIGEST), data).source).recipe
    preview(storage, data)
    return recipe


def test_an_upload_is_read_with_corrections_and_only_by_its_owner(server, storage):
    link = {"link": fragment_of(recipe_for(storage, target="price"))}
    with visitor(server) as owner, visitor(server) as stranger:
        assert owner.post("file", content=CONTENT).json() == {"digest": DIGEST}
        report = owner.post("reading", json={"digest": DIGEST, "target": "city"}).json()
        assert (report["rows"], report["classes"]) == (24, {"Lima": 8, "Oslo": 8, "Zürich": 8})
        assert owner.post("link", json=link).json() == {"found": True}
        assert stranger.post("reading", json={"digest": DIGEST}).json()["cause"] == "MissingUpload"
        assert stranger.post("link", json=link).json() == {"found": False}
        assert "data.target" in owner.post("reading", json={"digest": DIGEST, "target": "prize"}).json()["error"]
        assert owner.post("reading", json={"digest": "../secret"}).status_code == 400


def test_a_file_past_the_limit_is_refused_before_it_is_sent(server):
    with visitor(server) as client:
        assert "files of up to" in client.post("room", json={"size": limits.IMAGE_BYTES + 1}).json()["error"]
        assert "declare its size" in client.post("file", content=iter([CONTENT])).json()["error"]
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("POST", "/uploads/file", headers={"Content-Length": str(limits.IMAGE_BYTES + 1)})
        assert connection.getresponse().status in (400, 413)


def test_a_reader_that_overruns_or_dies_is_one_message_and_leaves_no_process():
    async def read():
        reader = await isolated(os.getpid)
        with pytest.raises(InputError, match="damaged"):
            await isolated(os._exit, 1)
        with pytest.raises(InputError, match="so it was stopped"):
            await isolated(time.sleep, 600, seconds=0.5)
        return reader

    assert not psutil.pid_exists(asyncio.run(read()))


def test_only_the_last_preview_is_kept_unless_a_run_uses_an_earlier_one(storage):
    used = recipe_for(storage)
    source = storage.find_source(used.data)
    passed_over, last = recipe_for(storage, target="city"), recipe_for(storage, target="price")
    assert storage.find_source(used.data) is source
    assert storage.find_source(last.data).target == "price"
    with pytest.raises(MissingUpload):
        storage.find_source(passed_over.data)


def age(storage):
    for path in storage.folder.glob("*/*"):
        os.utime(path, (0, time.time() - KEEP_SECONDS - 60))


def test_what_a_run_uses_stays_and_the_rest_expires(storage):
    workspace, recipe = Workspace("workspace", storage), recipe_for(storage)
    workspace.replace(workspace.new_run(recipe))
    unused = recipe_for(storage, target="city")
    age(storage)
    renew_in_use(workspace)
    storage.expire(KEEP_SECONDS)
    assert storage.has_upload(recipe.data)
    assert storage.find_source(recipe.data).target == "sold"
    with pytest.raises(MissingUpload):
        storage.find_source(unused.data)
    age(storage)
    storage.expire(KEEP_SECONDS)
    assert not list(storage.folder.glob("*/*"))


def test_a_full_storage_gives_up_what_is_unused_and_otherwise_refuses(storage):
    storage.scratch().write_bytes(bytes(500_000))
    with pytest.raises(InputError, match="fill your share"):
        make_room(storage, 1000, Config(upload_bytes=100_000))
    age(storage)
    make_room(storage, 1000, Config(upload_bytes=100_000))
    assert storage.size() < 100_000


def test_a_secret_that_was_left_empty_is_made_again(tmp_path):
    (tmp_path / "secret").touch()
    secret = Store(tmp_path).secret()
    assert len(secret) >= 16
    assert Store(tmp_path).secret() == secret


def test_a_run_that_cannot_be_written_is_refused_without_the_store_s_path(storage):
    workspace, path = Workspace("workspace", storage), storage.scratch() / "no such folder"
    with pytest.raises(InputError, match=r"^cannot write this on the server: [^/]+$"):
        save_without_rows(workspace, path)
    with pytest.raises(InputError, match=r"^cannot write this on the server: [^/]+$"):
        export(workspace.snapshot(), path, rows=False)
