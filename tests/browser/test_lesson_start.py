"""A scene may stay at step 0, and may mark any chart."""

from playwright.sync_api import expect

from tests.guides import load_lesson_file, revealed

LESSON = """
title = "Before training"
question = "Has it learnt anything yet?"
choices = ["Yes", "No"]
correct = 2
answer = "No."
recipe = { data = { name = "circles" } }
scenes = [
    { name = "untrained", steps = 0, show = "scores", text = "This is step {step}." },
    { name = "misspelt", steps = 0, show = "scoers", text = "Nothing is marked." },
]
"""


def test_a_scene_at_step_0_marks_its_chart(tab):
    tab.button("Lessons").click()
    file = {"name": "start.toml", "mimeType": "text/plain", "buffer": LESSON.encode()}
    load_lesson_file(tab, file)
    expect(tab.page.locator("#notices")).to_contain_text("“scoers”, but no chart has that name")
    tab.button("Run it").click()
    assert revealed(tab, 0) == "This is step 0."
    expect(tab.page.locator('.featured[data-panel="scores"]')).to_be_in_viewport()
    assert (tab.step, tab.read("state.clock.playing")) == (0, False)
