"""The page says what comes next, and shows it large enough for a class."""

from playwright.sync_api import expect

from nablab.lessons.drills import SHOWN_STEPS
from tests.browser.test_layout import SMALLEST_TEXT, presented
from tests.guides import reach
from tests.layout_faults import layout_faults


def test_before_a_sweep_the_board_shows_the_runs_that_the_form_asks_for(tab):
    tab.open({}, 1)
    tab.show("Sweep")
    board = tab.page.locator("[data-panel=sweep]")
    expect(board).to_contain_text("64 runs to train")
    tab.control("Setting to vary").first.select_option("model.hidden")
    tab.control("Values to try").first.fill("[4], [8, 8]")
    tab.control("Values to try").last.fill("0,1, 0.00001, 0,1")
    tab.control("Seeds").fill("3")
    expect(board.locator("th")).to_have_text(["Learning rate", "Hidden layers", "0.1", "1e-5", "[4]", "[8, 8]"])
    expect(board).to_contain_text("12 runs to train")
    assert layout_faults(tab) == []

    tab.button("Stop varying this").first.click()
    expect(board.locator("h2")).to_have_text("Ranking")
    tab.control("Seeds").fill("x")
    expect(board).to_contain_text("6 runs to train")


def test_a_warning_says_what_to_try_next_unless_that_button_is_hidden(tab):
    tab.open({"data": {"samples": 100}, "model": {"hidden": [4], "init": "zeros"}}, 50)
    status = tab.page.get_by_test_id("status")
    expect(status).to_contain_text("Next, press Try fixes.")
    tab.button("Present").click()
    expect(status).not_to_contain_text("Try fixes")
    expect(status).to_have_attribute("data-tone", "warn")


def test_a_presented_drill_has_four_panels_and_text_of_20_px(visit):
    tab = visit(width=1280, height=720)
    tab.button("Drills").click()
    reach(tab, "diagnose")
    tab.until(f"state.clock.until === {SHOWN_STEPS} || state.clock.step === {SHOWN_STEPS}")
    tab.go_to(SHOWN_STEPS)
    tab.button("Present").click()
    expect(presented(tab)).to_have_count(4)
    expect(tab.page.get_by_test_id("dead-chart").locator(".xtitle")).to_be_in_viewport(ratio=1)
    expect(tab.button("That is my answer")).to_be_in_viewport(ratio=1)
    assert layout_faults(tab) == []
    assert tab.page.evaluate(SMALLEST_TEXT) >= 20
