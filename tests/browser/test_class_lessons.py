"""Lessons, drills and uploads in a class, in real browsers."""

import secrets

import pytest
from playwright.sync_api import expect

from nablab.lessons.library import lesson_named
from tests.guides import at_full_speed, guide, reach, reload, revealed, start
from tests.servers import TOKEN, Server
from tests.sockets import TABLE, Visitor

pytestmark = pytest.mark.only("server")

LESSON = lesson_named("one-step")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("store"), "--token", TOKEN) as server:
        yield server


@pytest.fixture
def teacher(visit, server):
    tab = visit(f"{server.url}room/{secrets.token_hex(6)}/?token={TOKEN}")
    tab.send("pause")
    return tab


def students_link(teacher):
    return teacher.page.evaluate("fetch('invitation').then((response) => response.json())")["link"]


def send_lesson(teacher):
    teacher.button("Class").click()
    teacher.control("Lesson to send").select_option("one-step")
    teacher.button("Send to everyone").click()
    expect(teacher.button("End it")).to_be_visible()
    teacher.page.keyboard.press("Escape")


def tally(teacher, student):
    student.send("ping")
    return teacher.send("overview")["tally"][:3]


def test_a_sent_lesson_starts_afresh_outlasts_following_and_counts_only_predictions(teacher, visit):
    start(teacher, "one-step")
    teacher.button("Run it").click()
    revealed(teacher, 0)
    student = visit(students_link(teacher))
    at_full_speed(student)
    send_lesson(teacher)
    reach(teacher, "predict")
    student.button(LESSON.choices[0]).click()

    student.button("Follow the teacher").click()
    expect(guide(student)).to_be_hidden()
    reload(student)
    student.button("Back to my run").click()
    expect(student.button(LESSON.choices[0])).to_have_attribute("aria-pressed", "true")

    student.button("Run it").click()
    revealed(student, 0)
    student.page.keyboard.press("PageUp")
    student.button(LESSON.choices[2]).click()
    expect(student.page.locator("#class-bar")).to_contain_text("a new choice is not counted")
    assert tally(teacher, student) == [1, 0, 0]

    # The teacher's run shows the result to a student who has not run it.
    send_lesson(teacher)
    expect(student.page.locator("#class-bar")).not_to_contain_text("not counted")
    student.button(LESSON.choices[1]).click()
    assert tally(teacher, student) == [0, 1, 0]
    teacher.button("Run it").click()
    expect(student.page.locator("#class-bar")).to_contain_text("a new choice is not counted")
    student.button(LESSON.choices[2]).click()
    assert tally(teacher, student) == [0, 1, 0]

    student.button("Leave").click()
    student.button("Open the teacher's lesson").click()
    reach(student, "predict")


def test_a_follower_is_not_given_the_answer_and_can_start_a_drill(teacher, visit):
    student = visit(students_link(teacher))
    student.button("Follow the teacher").click()
    student.until("state.following")
    teacher.button("Drills").click()
    expect(student.control("Learning rate")).to_be_hidden()

    teacher.open({"model": {"init": "zeros"}}, 60)
    expect(teacher.page.get_by_test_id("status")).to_contain_text("Every weight started at 0")
    expect(student.control("Learning rate")).to_be_visible()
    student.button("Drills").click()
    expect(guide(student)).to_contain_text("Drill 1")
    expect(student.page.get_by_test_id("status")).to_contain_text("Accuracy")
    student.button("Follow the teacher").click()
    student.until("state.following && state.clock.step === 60")
    expect(student.page.get_by_test_id("status")).to_contain_text("Accuracy")
    student.button("Back to my run").click()
    expect(guide(student)).to_contain_text("Drill 1")


def test_each_new_room_is_another_and_gets_nothing_of_the_last(teacher):
    send_lesson(teacher)
    teacher.button("Class").click()
    rooms = []
    for _ in range(2):
        with teacher.context.expect_page() as opened:
            teacher.page.get_by_role("link", name="Open another room").click()
        opened.value.wait_for_url("**/room/**")
        rooms.append(opened.value.url.partition("#")[0])
        opened.value.close()
    assert rooms[0] != rooms[1]

    teacher.page.goto(rooms[0])
    teacher.ready()
    teacher.button("Class").click()
    expect(teacher.button("Send to everyone")).to_be_visible()
    expect(teacher.button("End it")).to_be_hidden()
    expect(guide(teacher)).to_be_hidden()


def test_the_tick_is_for_the_upload_on_screen(teacher):
    cookies = {cookie["name"]: cookie["value"] for cookie in teacher.context.cookies()}
    with Visitor(teacher.page.url.partition("#")[0], cookies=cookies) as same_visitor:
        first, later = same_visitor.upload(TABLE), same_visitor.upload(TABLE.replace("secret_weight", "salary"))
    sheet = teacher.page.get_by_role("dialog", name="Class", exact=True)
    tick = teacher.control("Let students see and copy my uploaded data")
    teacher.button("Class").click()
    expect(tick).to_be_disabled()
    teacher.open({"data": first})
    expect(sheet).to_contain_text("students cannot see it")
    tick.check()
    expect(sheet).to_contain_text("Students can follow")
    teacher.open({"data": later})
    expect(tick).not_to_be_checked()
    expect(sheet).to_contain_text("students cannot see it")


def test_a_link_opens_in_a_room_that_was_sent_a_lesson(teacher, visit):
    teacher.open({"data": {"name": "xor"}}, 7)
    teacher.until("location.hash.startsWith('#step=7&')")
    fragment = teacher.read("location.hash")
    send_lesson(teacher)
    student = visit(students_link(teacher) + fragment)
    expect(student.button("Open the teacher's lesson")).to_be_visible()
    assert (student.send("arrive"), student.setting("data.name")) == (7, "xor")
    send_lesson(teacher)
    reach(student, "predict")


def test_a_follower_sees_the_runs_in_the_teachers_order(teacher, visit):
    student = visit(students_link(teacher))
    student.open({}, 5)
    student.send("fork")
    for run in student.read("state.outline.runs.slice(0, -1).map((run) => run.id)"):
        student.send("remove", run=run)
    teacher.go_to(5)
    teacher.send("seeds", count=5)
    student.button("Follow the teacher").click()
    student.until("state.following && state.outline.runs.length === 5")
    names = "[...document.querySelectorAll('.run-card [type=text]')].map((box) => box.value)"
    assert student.read(names) == teacher.read(names)


def test_a_duplicate_of_the_teachers_tab_leaves_the_lead_to_the_original(teacher, visit):
    teacher.open({}, 5)
    student = visit(students_link(teacher))
    student.button("Follow the teacher").click()
    with teacher.context.expect_page() as opened:
        teacher.page.evaluate("window.open(location.href)")  # like Duplicate, this copies the tab's storage
    opened.value.get_by_role("button", name="Class", exact=True).click()
    expect(opened.value.get_by_role("button", name="Show this tab's run instead")).to_be_visible()
    opened.value.close()
    teacher.go_to(9)
    student.until("state.following && state.clock.step === 9")
