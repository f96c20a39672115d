"""Each refusal, against a real server. After each, the visitor's own run is as it was."""

import json
import re
import subprocess
import sys

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from nablab_engine import Recipe
from nablab_engine.links import fragment_of
from tests.servers import TOKEN, Server
from tests.sockets import TABLE, Refused, Visitor, through_loopback

WORKSPACE = "0" * 32


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    options = ["--host", "0.0.0.0", "--token", TOKEN, "--allowed-host", "lab.example", "--max-tabs", "3"]
    with Server(tmp_path_factory.mktemp("store"), *options, "--upload-mb", "1", "--memory-mb", "220") as server:
        server.invitation = through_loopback(server.students_link())
        yield server
        secrets = [TOKEN, server.invitation.partition("token=")[2], "Traceback"]
        assert [secret for secret in secrets if secret in server.log()] == []


@pytest.fixture
def student(school):
    with Visitor(school.invitation) as visitor:
        yield visitor


def get(url, **headers):
    return httpx.get(url, headers=headers, trust_env=False)


def handshake_status(url, **headers):
    with pytest.raises(InvalidStatus) as refusal, connect(url, additional_headers=headers, proxy=None):
        pass
    return refusal.value.response.status_code


def closing_of(page):
    with pytest.raises(ConnectionClosed) as closed:
        page.until(lambda: False)
    return closed.value.rcvd


def turned_away(visitor, **options):
    closing = closing_of(visitor.page(views=None, **options))
    assert closing.code == 1013
    return closing.reason


def test_nothing_but_health_is_served_without_a_token(school, student):
    room = school.invitation.partition("?")[0]
    for url in (school.url, room, f"{room}?token=wrong", f"{room}static/icon.svg", f"{room}lessons"):
        refused = get(url)
        assert (refused.status_code, "token" in refused.text, "set-cookie" in refused.headers) == (403, True, False)
    assert handshake_status(student.socket_url(WORKSPACE)) == 403
    assert handshake_status(f"{student.socket_url(WORKSPACE)}&token={TOKEN}") == 403
    assert school.health()["status"] == "ok"
    assert "Refused 127.0.0.1: This server needs its token" in school.log()


def test_a_token_becomes_a_cookie_and_leaves_the_address(school):
    for link in (school.link, school.invitation, school.invitation.replace("/?", "?")):
        with Visitor(link) as visitor:
            assert visitor.landing.status_code == 200
            assert re.fullmatch(r"/room/\w+/", visitor.landing.url.raw_path.decode())
            assert link.partition("token=")[2] not in visitor.cookies()["Cookie"] + visitor.landing.text
            assert "default-src 'self'" in visitor.landing.headers["content-security-policy"]
    assert get(f"{school.link}&lesson=units").headers["location"] == "./?lesson=units"
    assert all("HttpOnly" in cookie for cookie in get(school.link).headers.get_list("set-cookie"))


def test_a_students_credentials_open_one_room_and_nothing_of_the_teachers(school, student):
    other_room = f"{school.url}room/anotherroom/"
    assert get(other_room, **student.cookies()).status_code == 403
    assert get(f"{other_room}?{school.invitation.partition('?')[2]}").status_code == 403
    renamed = student.cookies()["Cookie"].replace("nablab_student", "nablab_teacher")
    assert get(str(student.http.base_url), Cookie=renamed).status_code == 403
    assert student.http.get("invitation").json()["error"] == "only the teacher can do that"
    for message in ("teach", "overview"):
        with pytest.raises(Refused, match="only the teacher"):
            student.page().send(message)


@pytest.mark.parametrize("origin", ["http://evil.example", "http://127.0.0.1:1", "null"])
def test_a_foreign_origin_is_refused(server, student, origin):
    assert handshake_status(student.socket_url(WORKSPACE), Origin=origin, **student.cookies()) == 403
    assert student.http.post("uploads/file", content=TABLE, headers={"Origin": origin}).status_code == 403
    assert handshake_status(f"ws://127.0.0.1:{server.port}/socket?workspace={WORKSPACE}", Origin=origin) == 403


def test_a_foreign_host_is_refused_even_if_the_origin_matches(server, school, student):
    for url in (server.url, str(student.http.base_url)):
        refused = get(url, Host="evil.example", Origin="http://evil.example", **student.cookies())
        assert (refused.status_code, "--allowed-host" in refused.text) == (400, True)
    assert get(server.url, Host="localhost:1").status_code == 200
    assert get(f"{school.url}health", Host="lab.example").status_code == 200
    # A phone knows the laptop only by its address, which is no address of a server on loopback.
    assert [get(f"{one.url}health", Host="192.168.1.20:8000").status_code for one in (school, server)] == [200, 400]


def test_knowing_a_workspace_or_a_digest_opens_nothing_of_another_visitors(school, student):
    data = student.upload(TABLE)
    own = student.page()
    own.open({"data": data}, 7)
    with Visitor(school.link) as teacher:
        assert "not open" in teacher.http.post("downloads/run", params={"workspace": own.workspace}).json()["error"]
        assert teacher.http.post("uploads/reading", json=data).json()["cause"] == "MissingUpload"
        namesake = teacher.page(own.workspace)
        namesake.send("set", values={"train.lr": 0.5})
        assert namesake.outline["data"]["kind"] == "plane"
        with pytest.raises(Refused) as refusal:
            namesake.send("open_link", link=fragment_of(Recipe.check({"data": data})))
        assert refusal.value.cause == "MissingUpload"
    run = own.saved()
    assert (run.step, run.recipe.changes) == (7, ())


MALFORMED = {
    "{": "JSON text",
    b"\x00": "JSON text",
    '{"type": "set", "values": {"train.lr": NaN}}': "JSON text",
    "[" * 100_000: "JSON text",
    "[]": "JSON object with a type",
    '{"type": "play", "id": "one"}': "whole number",
    '{"type": "format_disk"}': "no command named",
    '{"type": "seek", "step": -1}': "step",
    '{"type": "set", "values": {"train.lr": "fast"}}': "train.lr",
    '{"type": "set", "values": {"train.rl": 1}}': "did you mean",
    '{"type": "open", "recipe": {"model": {"hidden": [0]}}}': "model.hidden",
    '{"type": "open", "recipe": {"data": {"file": "table.csv"}}}': "cannot name a file",
    '{"type": "open_link", "link": "#recipe=1.AAAA"}': "damaged",
    '{"type": "watch", "views": 3}': "views",
    '{"type": "job", "name": "sweep", "fields": []}': "should be a table",
    '{"type": "attend"}': "for one person",
}


def test_a_malformed_message_gets_a_clear_error_and_harms_no_run(server):
    with Visitor(server.url) as visitor:
        page = visitor.page()
        page.open({}, 20)
        before = page.outline
        for message, words in MALFORMED.items():
            page.socket.send(message)
            assert words in page.until(lambda: page.notices).pop()
        assert "no view named" in page.view('["nothing",{}]')["error"]
        assert (page.send("arrive"), page.outline) == (20, before)


def test_an_oversized_message_closes_only_its_socket(student):
    page = student.page()
    page.open({}, 20)
    with pytest.raises(ConnectionClosed):  # noqa: PT012 (it may close before all of it is sent)
        page.socket.send(json.dumps({"type": "open_link", "link": "x" * 2_000_000}))
        page.until(lambda: False)
    assert student.page(page.workspace).send("arrive") == 20


def test_oversized_requests_are_refused_by_name(student):
    assert "up to 1 MB" in student.http.post("uploads/file", content=b"1,2\n" * 300_000).json()["error"]
    refused = student.http.post("uploads/reading", json={"sheet": "x" * 2_000_000})
    assert (refused.status_code, refused.json()["error"]) == (413, "this request is over its limit of 2 MB")


@pytest.mark.parametrize("message", ['{"type":"ping"}', '{"type":"ack"}', "nonsense"])
def test_a_flood_closes_the_flooders_socket_and_nobody_elses(school, student, message):
    with Visitor(school.invitation) as flooder:
        page, neighbour = flooder.page(views=None, max_queue=None), student.page()
        with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012 (it may close at any point)
            for _ in range(20_000):
                page.socket.send(message)
            while True:
                page.socket.recv(60)
        assert "too many messages" in closed.value.rcvd.reason
        neighbour.open({}, 5)
        assert neighbour.step == 5


def test_a_single_user_has_no_quotas(server):
    with Visitor(server.url) as visitor:
        pages = [visitor.page(views=None) for _ in range(30)]
        for number in [pages[-1].post("ping") for _ in range(2000)]:
            pages[-1].answer(number)
        assert pages[0].send("ping") is None


def test_a_tab_too_many_is_told_so(student):
    pages = [student.page(views=None) for _ in range(3)]
    for page in pages:
        page.send("ping")
    assert "the limit is 3" in turned_away(student)


def test_runs_past_the_memory_quota_are_refused_and_old_ones_make_way(student):
    page = student.page(views=[])
    page.open({}, 3)
    with pytest.raises(Refused, match=r"would take \d+ MB, and this server leaves you 220 MB"):
        page.send("open", recipe={"model": {"hidden": [1024] * 3}})
    assert page.send("arrive") == 3

    for seed in range(4):  # each will come to hold 32 MB of checkpoints
        page.open({"seed": seed, "model": {"hidden": [100, 100]}}, 1)
    assert len(page.outline["runs"]) == 3
    with pytest.raises(Refused, match="close other tabs"):
        student.page(views=[]).open({"model": {"hidden": [100, 100]}}, 1)


def test_a_full_server_says_so_and_keeps_serving(tmp_path, monkeypatch):
    monkeypatch.setenv("NABLAB_MAX_VISITORS", "1")
    with Server(tmp_path, "--access", "open") as server, Visitor(server.url) as first, Visitor(server.url) as late:
        assert "token" not in server.students_link()
        page = first.page()
        page.open({}, 5)
        assert "full" in turned_away(late)
        assert not page.room["is_teacher"]
        assert page.reopened().send("arrive") == 5
        with Visitor(server.link) as teacher:
            assert teacher.page().send("overview")["students"] == 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--token", "short"], "at least 16"),
        (["--max-visitors", "0"], "from 1 up"),
        (["--url", "example.org"], "should be like"),
        (["--access", "all"], "token or open"),
    ],
)
def test_a_bad_setting_is_one_message(tmp_path, options, words):
    command = [sys.executable, "-m", "nablab", "serve", "--no-browser", "--store", tmp_path, *options]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, len(done.stderr.splitlines()), words in done.stderr) == (2, 1, True)
