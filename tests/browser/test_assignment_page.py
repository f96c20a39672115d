"""An assignment in a browser, from the student's name to the teacher's marks."""

import hashlib
import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from nablab.lessons.library import ASSIGNMENTS, answers_to, read_assignment
from nablab.lessons.rules import seed_of
from tests.guides import guide, load_lesson_file, reload
from tests.sockets import TABLE

FILE = ASSIGNMENTS["eight-layers"]
NAME = "Zoë <b>Ng</b>"


def give_name(tab, name):
    tab.control("Your full name").fill(name)
    tab.button("Start").click()


def hand_in(tab, folder):
    with tab.page.expect_download() as download:
        tab.button("Hand in").click()
    download.value.save_as(folder / download.value.suggested_filename)
    return download.value.suggested_filename


def marks(*words):
    done = subprocess.run(
        [sys.executable, "-m", "nablab", "mark", *words, "--json"], capture_output=True, check=True
    )
    return json.loads(done.stdout)["hand_ins"]


def test_from_a_name_to_a_mark(visit, server, tmp_path):
    tab, assignment = visit(f"{server.url}?lesson=eight-layers"), read_assignment(FILE)
    give_name(tab, " ")
    expect(tab.page.get_by_role("dialog", name="Start an assignment")).to_contain_text("should be your name")
    give_name(tab, NAME)
    expect(guide(tab)).to_contain_text(NAME)
    expect(tab.page.get_by_test_id("goal")).to_contain_text("Not met")
    assert tab.setting("seed") == seed_of(NAME)
    expect(tab.control("Optimiser")).to_be_disabled()
    tab.button("New seed").click()
    expect(tab.page.locator("#notices")).to_contain_text("follows from the name")

    expect(tab.page.locator("span.stepper button").first).to_be_hidden()
    tab.send("reset", values=answers_to(FILE, assignment).solution)
    tab.button("Questions and hand in").click()
    tab.control(assignment.questions[0]).fill("=1+1, it fades")
    assert tab.serious_findings() == []
    reload(tab)
    expect(tab.control("Optimiser")).to_be_disabled()
    tab.send("set_speed", speed="max")
    tab.send("play")
    expect(tab.page.get_by_test_id("budget")).to_have_text("All 2,000 steps are used.")
    tab.until("!state.clock.playing")
    expect(tab.page.get_by_test_id("goal")).to_contain_text(" Met.")
    tab.button("Questions and hand in").click()
    assert hand_in(tab, tmp_path) == "eight-layers-deep-zoë-b-ng-b.nablab"

    (mark,) = marks(FILE, tmp_path)
    assert (mark["student"], mark["status"], mark["passed"], mark["step"]) == (NAME, "ok", True, 2000)
    assert mark["answers"] == ["=1+1, it fades", ""]
    expect(tab.page.get_by_test_id("goal")).to_contain_text(f"{100 * mark['scores']['Validation accuracy']:.4g}%")
    tab.page.keyboard.press("Escape")
    tab.button("Leave").click()
    expect(tab.control("Optimiser")).to_be_enabled()


@pytest.mark.long
def test_a_teachers_own_file_and_data(tab, tmp_path):
    task, table, folder = tmp_path / "task.toml", tmp_path / "table.csv", tmp_path / "in"
    table.write_bytes(TABLE.encode())
    recipe = f'recipe.data.digest = "{hashlib.sha256(TABLE.encode()).hexdigest()}"'
    task.write_text(f'title = "Ours"\ngoal = ["loss > 0"]\nsteps = 40\n{recipe}', "utf-8")
    tab.button("Lessons").click()
    load_lesson_file(tab, task)
    give_name(tab, "Ada")
    tab.page.locator("dialog[open] input[type=file]").first.set_input_files(table)
    expect(guide(tab)).to_contain_text("Ours")
    tab.send("set", values={"model.hidden": [3]})
    tab.go_to(100)
    tab.button("Questions and hand in").click()
    hand_in(tab, folder)
    (mark,) = marks(task, folder, "--data", table)
    assert (mark["status"], mark["passed"], mark["step"]) == ("ok", True, 40)
