"""The exercises by hand, as a learner does them."""

import re

import pytest
from playwright.sync_api import expect

from nablab_engine.probes.microscope.problems import EXERCISES, pose
from tests.app.test_topics import BOLD, TOPICS
from tests.browser.test_panels import registry


def boxes_of(tab):
    return tab.page.locator("[data-panel=by_hand] fieldset input")


def choose(tab, name, seed):
    tab.control("Exercise").select_option(name)
    tab.type("Problem number", str(seed))
    expect(tab.page.get_by_test_id("problem")).to_contain_text(pose(name, seed).statement)
    expect(tab.page.locator("[data-panel=by_hand] [inert]")).to_have_count(0)


def test_the_backward_pass_is_marked_up_to_its_first_wrong_number(tab):
    tab.send("pause")
    tab.show("Exercises")
    choose(tab, "backward", 3)
    text = tab.page.get_by_test_id("problem").inner_text().replace("−", "-")
    x, w1, b1, w2, b2, y = (float(number) for number in re.findall(r"= (-?[\d.]+)", text))
    z = w1 * x + b1
    error = w2 * z + b2 - y
    back = error * w2
    gradients = [back * x, back, error * z, error]
    answers = [z, z, error + y, error**2 / 2, error, error * z, error, back, back, back * x, back]
    answers += [weight - 0.1 * gradient for weight, gradient in zip([w1, b1, w2, b2], gradients, strict=True)]
    boxes, verdict = boxes_of(tab), tab.page.get_by_test_id("verdict")

    def hand_in(texts):
        for index, text in texts.items():
            boxes.nth(index).fill(text)
        boxes.last.press("Enter")

    right = {index: f"{answer:.2f}".replace(".", ",") for index, answer in enumerate(answers)}
    hand_in(right | {9: str(back), 11: str(w1 - 0.1 * back), 12: "99"})
    expect(verdict).to_contain_text("The first wrong number is ∂L/∂w₁. That is the arriving gradient, without")
    expect(verdict).to_contain_text("∂L/∂w₁ = ∂L/∂z₁ × x₁")
    expect(boxes.nth(9)).to_be_focused()
    expect(boxes.nth(11)).to_have_attribute("title", "follows from an earlier wrong number")
    expect(boxes.nth(12)).to_have_attribute("aria-invalid", "true")
    assert tab.serious_findings() == []
    hand_in({0: "two", 9: right[9], 11: right[11], 12: right[12]})
    expect(verdict).to_contain_text("z₁ should be a number")
    hand_in({0: right[0], 4: ""})
    expect(verdict).to_have_text("14 of 15 are right. Next is ∂L/∂ŷ.")
    hand_in({4: right[4]})
    expect(verdict).to_contain_text("All 15 are right")


@pytest.mark.long
def test_an_exercise_is_found_by_search_and_done_by_keyboard_on_a_phone(visit):
    tab = visit(width=390, height=800)
    tab.send("pause")
    page, boxes = tab.page, boxes_of(tab)
    expect(page.locator("[data-panel=by_hand]")).to_be_attached()
    tab.type("Search nablab", "precision, recall and F1")
    expect(tab.control("Exercise")).to_be_focused()
    expect(tab.control("Exercise")).to_have_value("scores")
    choose(tab, "scores", 3)
    boxes.first.focus()
    page.keyboard.type("9\n14\n1,966\n55%\n11/25\n")
    expect(page.get_by_test_id("verdict")).to_have_text("5 of 8 are right. Next is F1.")

    page.reload()
    tab.ready()
    expect(boxes.nth(3)).to_have_value("55%")
    tab.button("Worked solution").click()
    expect(page.get_by_test_id("solution")).to_contain_text("precision = TP / (TP + FP) = 11 / (11 + 9) = 0.55")

    for name in EXERCISES:
        tab.control("Exercise").select_option(name)
        expect(page.get_by_test_id("problem")).to_contain_text(pose(name, 3).statement)
        assert page.locator("[data-panel=by_hand]").evaluate("(each) => each.scrollWidth <= each.clientWidth"), name
    expect(boxes.first).to_have_value("")


def test_the_glossary_leads_to_an_exercise_and_the_topics_to_parts_of_the_page(tab):
    tab.button("Glossary").click()
    tab.control("Find a term").fill("bias correction")
    tab.button("By hand: An Adam step").first.click()
    expect(tab.page.get_by_test_id("problem")).to_contain_text("Adam has")
    titles = registry(tab, "panels.allPanels().map((each) => each.title)")
    buttons = tab.page.locator("button").all_text_contents()
    assert set(BOLD.findall(TOPICS)) - {*titles, *buttons} == set()
