"""A teacher and students on real sockets."""

import json
import secrets

import numpy as np
import pytest

from nablab_engine import Run
from tests.servers import TOKEN, Server, eventually
from tests.sockets import TABLE, Refused, Visitor, assert_undisturbed

MOONS = {"seed": 3, "data": {"name": "moons"}, "changes": [{"step": 10, "set": {"train.lr": 0.003}}]}


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store"), "--token", TOKEN) as server:
        yield server
        assert "Traceback" not in server.log()


@pytest.fixture
def teacher(school):
    """The leading tab of a new room."""
    with Visitor(f"{school.url}room/{secrets.token_hex(6)}/?token={TOKEN}") as visitor:
        page = visitor.page()
        page.open(MOONS, 40)
        page.send("teach")
        yield page


@pytest.fixture
def join(teacher):
    visitors = []

    def join(**choices):
        visitors.append(Visitor(teacher.visitor.http.get("invitation").json()["link"]))
        page = visitors[-1].page()
        page.open({"data": {"name": "xor"}}, 7)
        page.send("attend", **choices)
        return page

    yield join
    for visitor in visitors:
        visitor.close()


def data_of(page):
    return page.outline["settings"]["data.name"]


def test_a_follower_sees_the_teachers_run_live_and_gets_their_own_back(teacher, join):
    student = join(follows=True)
    assert (student.room["following"], data_of(student), student.step) == (True, "moons", 40)
    teacher.go_to(90)
    assert np.array_equal(student.picture_at(90), teacher.picture_at(90))
    assert student.view('["thumbnail",{}]')["data"]["picture"]["step"] == 90

    student.send("attend", follows=False)
    assert (student.room["following"], data_of(student), student.step) == (False, "xor", 7)


def test_a_follower_changes_nothing(teacher, join):
    student = join(follows=True)
    for kind, fields in [("play", {}), ("set", {"values": {"train.lr": 9}}), ("job", {"name": "range_test"})]:
        with pytest.raises(Refused, match="teacher's run: fork it"):
            student.send(kind, **fields)
    for workspace, words in [(student.workspace, "fork it"), (teacher.workspace, "not open")]:
        assert words in student.visitor.http.post("downloads/run", params={"workspace": workspace}).json()["error"]
    assert (teacher.send("arrive"), teacher.outline["settings"]["train.lr"]) == (40, 0.003)


def test_a_fork_goes_on_to_the_same_bits_and_leaves_the_teachers_run_alone(teacher, join):
    student = join()
    own = len(student.outline["runs"])  # the tab's first run is among them if it took a step
    student.send("attend", follows=True)
    student.send("fork_teachers_run")
    student.send("attend")
    assert (student.send("arrive"), len(student.outline["runs"])) == (40, own + 1)
    assert_undisturbed(student, MOONS, 120)
    assert_undisturbed(student, MOONS, 5)
    student.send("set", values={"train.lr": 1})
    assert (teacher.send("arrive"), len(teacher.outline["flags"])) == (40, 1)


def test_followers_keep_a_hidden_teachers_run_going_but_not_an_absent_ones(teacher, join):
    student = join(follows=True)
    teacher.watch([], visible=False)
    teacher.send("play")
    student.until(lambda: student.step > 60)
    teacher.close()
    student.until(lambda: student.room["teachers_run"] == "absent")
    assert (student.room["following"], data_of(student)) == (False, "xor")
    with pytest.raises(Refused, match="not here"):
        student.send("fork_teachers_run")

    teacher.visitor.page(teacher.workspace).send("teach")
    student.until(lambda: student.room["following"])


def test_followers_get_only_so_many_views_and_the_popular_ones_first(teacher, join):
    greedy, pair = join(follows=True), [join(follows=True) for _ in range(2)]
    keys = [json.dumps(["boundary", {"side": side}]) for side in range(8, 48)]
    greedy.watch(keys)
    greedy.until(lambda: all(map(greedy.finished, keys)))
    assert sum("error" in greedy.views[key] for key in keys) == 16
    popular = '["thumbnail",{}]'
    for page in pair:
        page.watch([popular])
    pair[0].until(lambda: "data" in pair[0].views.get(popular, {}))


def test_the_teachers_rows_reach_the_room_only_by_choice(teacher, join):
    student = join(follows=True)
    teacher.open({"data": teacher.visitor.upload(TABLE)}, 3)
    private = teacher.outline["active"]
    student.until(lambda: student.room["teachers_run"] == "private")
    assert (student.room["following"], student.outline["data"]["kind"]) == (False, "plane")
    with pytest.raises(Refused, match="has not shared"):
        student.send("fork_teachers_run")

    # The run on screen is public again, but the private one is still on the workspace.
    teacher.open(MOONS, 5)
    student.until(lambda: student.room["following"])
    for name in ("points", "data_summary"):
        for spelling in (private, str(private)):
            key = json.dumps([name, {"run": spelling}])
            assert "data" in teacher.view(key)
            assert "has not shared" in student.view(key)["error"]

    teacher.send("select", run=private)
    teacher.send("teach", shared_upload=teacher.outline["settings"]["data.digest"])
    student.until(lambda: student.room["following"] and student.outline["data"]["kind"] == "table")
    student.send("fork_teachers_run")
    student.send("attend")
    assert "secret_weight" in student.saved().dataset.source.columns


def test_a_lesson_reaches_everyone_and_each_visitor_has_one_vote(teacher, join):
    early = join()
    assignment = {"id": "first", "name": "any", "lesson": {"title": "Any"}, "is_closed": False}
    teacher.send("teach", assignment=assignment)
    early.until(lambda: early.room["assignment"] == assignment)
    late = join(prediction={"assignment": "first", "choice": 0})
    assert late.room["assignment"] == assignment
    join(prediction={"assignment": "an earlier one", "choice": 0})
    for page, choice in [(early, 1), (early.visitor.page(), 2)]:
        page.send("attend", prediction={"assignment": "first", "choice": choice})
    late.close()
    eventually(lambda: teacher.send("overview")["students"] == 2)
    assert teacher.send("overview")["tally"] == [1, 0, 1, 0, 0]

    teacher.send("teach", assignment=assignment | {"id": "second"})
    assert teacher.send("overview")["tally"] == [0] * 5


def test_the_wall_has_only_the_runs_that_students_show(teacher, join):
    join()
    shown = join(wall_name="<b>Ada</b>")
    shown.go_to(50)
    (tile,) = eventually(lambda: [t for t in teacher.send("overview")["wall"] if t["sketch"]["step"] == 50])
    loss = Run({"data": {"name": "xor"}}).seek(50).measure().validation.loss
    assert (tile["name"], tile["sketch"]["validation"]["loss"]) == ("<b>Ada</b>", loss)
    assert (tile["sketch"]["picture"]["side"], len(teacher.send("overview")["wall"])) == (32, 1)
    shown.send("attend")
    assert teacher.send("overview")["wall"] == []


def test_rooms_are_apart(school, teacher):
    with Visitor(school.students_link()) as elsewhere:
        page = elsewhere.page()
        page.send("attend", follows=True, wall_name="Bo")
        assert page.until(lambda: page.room)["teachers_run"] == "absent"
        assert teacher.send("overview") == {"students": 0, "following": 0, "tally": [0] * 5, "wall": []}


def test_sharing_one_upload_shares_no_other(teacher, join):
    student = join(follows=True)
    shared = teacher.visitor.upload(TABLE)
    teacher.open({"data": shared}, 3)
    teacher.send("teach", shared_upload=shared["digest"])
    student.until(lambda: student.room["following"] and student.outline["data"]["kind"] == "table")

    teacher.open({"data": teacher.visitor.upload(TABLE.replace("secret_weight", "salary"))}, 3)
    later = teacher.outline["active"]
    student.send("ping")
    assert (student.room["teachers_run"], student.outline["data"]["kind"]) == ("private", "plane")
    with pytest.raises(Refused, match="has not shared"):
        student.send("fork_teachers_run")

    teacher.open({"data": shared}, 3)
    student.until(lambda: student.room["following"])
    assert "has not shared" in student.view(json.dumps(["points", {"run": later}]))["error"]
    assert "data" in student.view('["points",{}]')


def test_the_wall_shows_a_followers_run_where_it_was_before_a_restart(teacher, join):
    before = join()
    before.go_to(700)
    # A new workspace with the old one's restore point is what a restarted server has.
    student = before.visitor.page(views=None, restore_point=before.restore_point())
    student.send("attend", follows=True, wall_name="Ada")
    student.watch([])
    (tile,) = eventually(lambda: teacher.send("overview")["wall"])
    assert tile["sketch"]["step"] == 700


def test_a_vote_stands_once_the_student_or_the_teacher_has_run_the_lesson(teacher, join):
    assignment = {"id": "sent", "name": "any", "lesson": {}}
    teacher.send("teach", assignment=assignment)
    quick = join(prediction={"assignment": "sent", "choice": 0, "is_final": True})
    slow = join(prediction={"assignment": "sent", "choice": 0})
    for student in (quick, slow):
        student.send("attend", prediction={"assignment": "sent", "choice": 1})
    assert teacher.send("overview")["tally"] == [1, 1, 0, 0, 0]

    teacher.send("teach", assignment=assignment | {"is_closed": True})
    slow.send("attend", prediction={"assignment": "sent", "choice": 2})
    assert teacher.send("overview")["tally"] == [1, 1, 0, 0, 0]
