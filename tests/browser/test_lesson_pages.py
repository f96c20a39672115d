"""Lessons, present mode, drills and the glossary, in a browser."""

import pytest
from playwright.sync_api import expect

from nablab.lessons.checking import play
from nablab.lessons.claims import filled
from nablab.lessons.drills import SHOWN_STEPS, drill_numbered
from nablab.lessons.glossary import glossary
from nablab.lessons.library import FILES, course, lesson_named
from nablab_engine.doctor.findings import KINDS
from tests.guides import at_full_speed, guide, load_lesson_file, reach, revealed, start


@pytest.mark.long
@pytest.mark.timeout(900)
def test_every_lesson_can_be_walked_to_its_end(tab):
    start(tab, "one-step")
    for name in course({}):
        lesson = lesson_named(name)
        tab.button(lesson.choices[lesson.correct - 1]).click()
        for position in range(len(lesson.scenes)):
            guide(tab).locator(".primary").click()
            text = revealed(tab, position)
            assert not any(flaw in text for flaw in ("{", "bear out", "your own run", "undefined")), (name, text)
            expect(tab.page.locator(".featured")).to_be_in_viewport(ratio=0.8)
        tab.button("The answer").click()
        expect(guide(tab)).to_contain_text("You were right")
        tab.button("Next lesson").click()
    expect(tab.page.get_by_role("dialog", name="Lessons")).to_be_visible()
    tab.page.reload()
    tab.ready()
    tab.button("Lessons").click()
    expect(tab.page.get_by_role("dialog", name="Lessons")).to_contain_text(f"{len(FILES)} of {len(FILES)} finished")
    assert tab.serious_findings() == []


@pytest.mark.long
def test_a_lesson_by_keyboard_in_present_mode(visit, server):
    tab = visit(f"{server.url}?lesson=vanishing-gradients", width=1280, height=720)
    lesson, press = lesson_named("vanishing-gradients"), tab.page.keyboard.press
    values = play(lesson)
    reach(tab, "predict")
    for key in ("Tab", "Tab", "Enter"):
        press(key)
    expect(tab.button(lesson.choices[1])).to_have_attribute("aria-pressed", "true")
    tab.button("Present").press("Enter")
    expect(tab.control("Learning rate")).to_be_hidden()
    expect(guide(tab).get_by_role("heading")).to_have_css("font-size", "32px")

    press("PageDown")
    reach(tab, "paused")
    assert (tab.step, tab.read("state.clock.playing")) == (300, False)
    assert 300 / tab.read("state.clock.speed") < 15
    press("PageDown")
    assert revealed(tab, 0) == filled(lesson.scenes[0].text, "broken", values)
    expect(tab.page.get_by_test_id("gradient-chart")).to_be_in_viewport(ratio=1)
    expect(tab.page.get_by_test_id("loss-chart")).to_be_hidden()
    assert tab.serious_findings() == []

    press("PageDown")
    reach(tab, "run")
    press("PageDown")
    assert revealed(tab, 1) == filled(lesson.scenes[1].text, "relu", values)
    assert "Unfixed twin" in tab.read("state.outline.runs.filter((run) => run.shown).map((run) => run.name)")
    press("PageDown")
    expect(guide(tab)).to_contain_text("You said “It is about a tenth of it”")
    press("PageDown")
    expect(guide(tab)).to_contain_text(lesson_named("exploding-gradients").question)
    press("Escape")
    expect(tab.control("Learning rate")).to_be_visible()


def test_a_learner_who_cures_it_early_is_not_told_that_it_is_broken(tab):
    start(tab, "deep-but-straight")
    tab.control("Activation").select_option("tanh")
    tab.button("Run it").click()
    expect(guide(tab)).to_contain_text("no longer shows what the lesson describes")
    tab.button("Run it as written").click()
    assert "can only be a plane" in revealed(tab, 0)


def test_the_numbers_follow_the_learners_own_run_and_survive_a_reload(tab):
    lesson = lesson_named("vanishing-gradients")
    start(tab, "vanishing-gradients")
    tab.button("New seed").click()
    tab.button("Run it").click()
    text = revealed(tab, 0)
    assert text.startswith(filled(lesson.scenes[0].text, "broken", play(lesson.seeded(1))))
    assert "From your own run" in text
    tab.page.reload()
    tab.ready()
    assert revealed(tab, 0) == text


def test_a_teachers_file(tab):
    text = FILES["one-step"].read_text("utf-8").replace("One step by hand", "<b>Mine</b>")
    tab.button("Lessons").click()

    def load(content):
        file = {"name": "mine.toml", "mimeType": "text/plain", "buffer": content.encode()}
        load_lesson_file(tab, file)

    load(text.replace("{loss}", "{los}"))
    expect(tab.page.get_by_role("dialog", name="Lessons")).to_contain_text("did you mean loss?")
    load(text.replace('"gradient(1) = 0"', '"gradient(9) = 0"'))
    expect(tab.page.get_by_role("dialog", name="Lessons")).to_contain_text(
        "scene longer: gradient(9) cannot be read"
    )
    expect(tab.page.locator('[data-lesson="file:mine.toml"]')).to_have_count(0)
    load(text.replace("loss > 0.69", "loss > 5"))
    expect(guide(tab)).to_contain_text("<b>Mine</b>")
    tab.button("Run it").click()
    assert "This run did not bear out: loss > 5" in revealed(tab, 0)
    tab.button("Lessons").click()
    expect(tab.page.locator('[data-lesson="file:mine.toml"]')).to_be_visible()
    tab.button("Remove <b>Mine</b>").click()
    expect(tab.page.locator('[data-lesson="file:mine.toml"]')).to_have_count(0)
    assert tab.read("localStorage['own-lessons']") == "{}"


def test_a_drill(tab):
    number = next(number for number in range(1, 11) if drill_numbered(number).kind == "vanishing")
    tab.read(f"localStorage.setItem('drills-done', '{number - 1}')")
    at_full_speed(tab)
    tab.button("Drills").click()
    tab.until(f"state.clock.step === {SHOWN_STEPS} && !state.clock.playing && state.outline.layers.length === 10")
    status = tab.page.get_by_test_id("status")
    expect(status).to_contain_text("Accuracy")
    for hidden in (tab.control("Activation"), tab.button("Try fixes"), tab.button("Share")):
        expect(hidden).to_be_hidden()
    assert "sigmoid" not in tab.page.locator("body").inner_text().lower()
    assert tab.serious_findings() == []

    tab.button(KINDS["vanishing"]).click()
    tab.button("That is my answer").click()
    expect(guide(tab)).to_contain_text("Right: ")
    expect(status).to_contain_text("gradient")
    tab.button("Grade my repair").click()
    expect(guide(tab)).to_contain_text("Not repaired yet")
    tab.control("Activation").select_option("tanh")
    tab.until("state.outline.applied")
    tab.button("Grade my repair").click()
    expect(guide(tab)).to_contain_text("Repaired.")
    tab.control("Activation").select_option("sigmoid")
    expect(guide(tab)).not_to_contain_text("Repaired.")


def test_the_glossary_leads_to_controls_tabs_and_lessons(tab):
    tab.pause()
    for name in {term.tab for term in glossary().values()} - {None}:
        expect(tab.page.locator(f"#{name}-tab:not([hidden])")).to_be_attached()
    for key in {term.control for term in glossary().values()} - {None}:
        expect(tab.page.locator(f'#controls [data-key="{key}"]').first).to_be_attached()

    tab.button("Glossary").click()
    for typed, first in [
        ("cross entropy", "ross-entropy"),
        ("batchnorm", "Batch normalisation"),
        ("lr", "Learning rate"),
    ]:
        tab.control("Find a term").fill(typed)
        expect(tab.page.get_by_role("term").first).to_contain_text(first)
    tab.control("Find a term").fill("Batch normalization")
    expect(tab.page.get_by_role("term")).to_have_text(["Batch normalisation"])
    assert tab.serious_findings() == []
    tab.button("Control: Normalisation").click()
    expect(tab.control("Normalisation")).to_be_focused()
    tab.button("Glossary").click()
    tab.control("Find a term").fill("LSTM")
    tab.page.get_by_role("button", name="Control:").first.click()
    expect(tab.page.locator("#notices")).to_contain_text("does not apply")
    tab.button("Glossary").click()
    tab.control("Find a term").fill("Batch normalisation")
    tab.button("Lesson: Batch norm, layer norm").click()
    reach(tab, "predict")


def test_the_speed_comes_back_after_a_drill(tab):
    tab.control("Speed").select_option("20")
    tab.until("state.clock.speed === 20")
    tab.button("Drills").click()
    expect(tab.control("Speed")).to_have_value("200")
    tab.button("Leave").click()
    expect(tab.control("Speed")).to_have_value("20")
