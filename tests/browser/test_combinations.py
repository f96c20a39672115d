"""Parts of the page that work alone, used together."""

import re

from playwright.sync_api import expect

from tests.layout_faults import layout_faults
from tests.reports import ReportText
from tests.saved_panels import reveal, saved_files

SMALL = {"model": {"hidden": [4]}}


def shown(tab, name):
    assert reveal(tab, name)
    return tab.page.locator(f"[data-panel={name}]")


def choose(panel, choice):
    panel.get_by_role("button", name="Panel menu").click()
    panel.get_by_role("button", name=choice).click()


def test_search_leads_to_tools_and_to_an_assignment_which_rules_some_out(tab):
    page = tab.page
    tab.open(SMALL, 5)
    for words, name in [("fine-tune", "Fine-tune…"), ("stop at", "Stop at…"), ("two modes", "Two modes")]:
        tab.type("Search nablab", words)
        expect(page.get_by_role("button", name=name, exact=True)).to_be_focused()
    expect(page.locator("[data-panel=modes]")).to_be_visible()
    tab.type("Search nablab", "report")
    expect(page.get_by_role("dialog", name="Report")).to_be_visible()
    page.keyboard.press("Escape")

    tab.type("Search nablab", "eight layers deep")
    tab.type("Your full name", "Ada")
    expect(page.get_by_test_id("budget")).to_be_visible()
    tab.type("Search nablab", "questions and hand")
    expect(tab.button("Questions and hand in")).to_be_focused()
    tab.show("Compare")
    for name in ("Fine-tune…", "Try 5 seeds"):
        expect(tab.button(name)).to_be_disabled()
    tab.go_to(200)
    tab.type("Search nablab", "report")
    with page.expect_download() as download:
        tab.button("Download the report").click()
    report = ReportText(download.value.path().read_text("utf-8"))
    assert "Scores" in report.words
    assert "Findings" not in report.words  # this assignment silences the doctor
    page.keyboard.press("Escape")
    tab.button("Leave").click()
    expect(tab.button("Fine-tune…")).to_be_enabled()


def test_a_phone_shows_the_top_of_a_tall_panel_and_can_leave_it_filled(visit):
    tab = visit(width=390, height=720, has_touch=True, is_mobile=True)
    tab.open(SMALL, 5)
    panel = shown(tab, "two_parameters")
    expect(panel).to_contain_text("in 170 steps")
    tab.button("First rate for all").evaluate("(button) => button.scrollIntoView()")
    shown(tab, "two_parameters")
    assert panel.locator("h2").evaluate(
        "(title) => { const { x, y } = title.getBoundingClientRect();"
        "return document.elementFromPoint(x + 5, y + 5) === title; }"
    )
    choose(panel, "Fill the screen")
    assert layout_faults(tab) == []
    tab.button("Back to the page").tap()
    expect(tab.page.locator("#only")).to_be_hidden()


def test_a_panel_with_no_numbers_saves_no_empty_file(tab):
    tab.open(SMALL, 0)
    panel = shown(tab, "loss_slice")
    expect(panel).to_contain_text("have not moved")
    choose(panel, "Save as CSV")
    expect(tab.page.locator("#notices")).to_contain_text("no numbers to save")


def test_panels_tell_the_truth_about_pretrained_drawn_and_diverged_runs(tab):
    tab.open({"model": {"hidden": [4], "pretrained": {"steps": 10}}}, 5)
    expect(shown(tab, "refits")).to_contain_text("Each has the pretrained layers")
    files, _ = saved_files(tab, "error_parts")
    rows = files["csv"].decode("utf-8-sig").splitlines()
    assert [row.split(",")[0] for row in rows] == ["part", "bias and noise", "variance", "error"]

    tab.open({"data": {"name": "wave"}, "model": {"hidden": [8, 8]}, "train": {"optimizer": "sgd"}}, 40)
    tab.send("set", values={"train.lr": 10})
    tab.go_to(100)
    panel = shown(tab, "refits")
    expect(panel).to_contain_text("20 of the fits overflowed")
    expect(panel).not_to_contain_text("training: step")
    expect(tab.page.locator("[data-panel=boundary] .panel-title > .note")).to_have_text(
        re.compile(r"^\S{1,8} to \S{1,8}$")
    )

    tab.open({"data": {"name": "points", "points": [[0, 0, 0], [1, 1, 1], [1, 0, 0]]}}, 1)
    expect(shown(tab, "modes")).to_contain_text("on the training rows")


def test_fine_tuning_offers_only_sequences_with_the_same_symbols(tab):
    form = tab.page.get_by_role("dialog", name="Fine-tune")
    for name, offered in [("sort", ["Reverse", "Sort", "Random"]), ("names", [])]:
        tab.open({"data": {"name": name}, "model": {"recurrent": "rnn", "hidden": [4]}}, 1)
        tab.show("Compare")
        tab.button("Fine-tune…").click()
        expect(form.locator("#tune-data option")).to_have_text(offered)
        assert ("No other data" in form.inner_text()) == (not offered)
        tab.page.keyboard.press("Escape")


def test_advice_and_links_own_up_to_their_limits(tab):
    frozen = {"model": {"hidden": [2], "pretrained": {"steps": 10}}, "train": {"frozen": [1]}}
    tab.open({"data": {"name": "moons", "noise": 0.4}, **frozen}, 1500)
    expect(tab.page.locator("#status")).to_contain_text("Try unfreezing")
    shown(tab, "by_hand")
    tab.button("Share").click()
    expect(tab.page.locator("#share")).to_contain_text("does not hold the exercise")
