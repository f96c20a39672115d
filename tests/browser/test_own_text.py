"""A visitor's own text, from the file to the predictions."""

import csv
import io

import pytest
from playwright.sync_api import expect

from tests.browser.test_own_data import choose, train

CODES = "\n".join(f"<b>{number},{number % 3}" for number in range(300))


def as_file(name, text):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode()}


def test_a_text_is_recognised_corrected_trained_on_and_predicted(tab):
    page, summary = tab.page, tab.page.get_by_test_id("file-summary")
    tab.button("Your own data").click()
    choose(tab, "Choose a file", as_file("codes.txt", CODES.replace(",", "")))
    expect(summary).to_contain_text("300 sequences of up to 8 characters")
    expect(summary).to_contain_text("↵0123456789<>b")
    tab.problems.clear()  # the browser logs the refusal to read it as a table
    page.get_by_role("dialog").get_by_label("Sequences").select_option(label="Cut from running text")
    expect(summary).to_contain_text("of 32 characters")
    page.get_by_role("dialog").get_by_label("Length").fill("10")
    page.keyboard.press("Tab")
    expect(summary).to_contain_text("of 10 characters")
    assert tab.serious_findings() == []
    train(tab)
    tab.until("state.outline.settings['model.causal'] && state.outline.settings['data.length'] === 10")
    tab.button("Pause").click()

    with page.expect_download() as download:
        page.get_by_test_id("predict-file").set_input_files(as_file("new.txt", "<b"))
    header, row = csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert (header[:3], row[0]) == (["sequence", "predicted next character", "chance of new line"], "<b")


@pytest.mark.long
def test_one_file_can_be_read_as_a_table_and_then_as_a_text(tab):
    rows = "\n".join(f"{number / 7:.2f},{number % 3}" for number in range(100))
    for kind, summary in [("A table", "100 rows"), ("Text", "100 sequences"), ("A table", "100 rows")]:
        tab.button("Your own data").click()
        choose(tab, "Choose a file", as_file("rows.csv", rows))
        tab.page.get_by_label("Read it as").select_option(label=kind)
        expect(tab.page.get_by_test_id("file-summary")).to_contain_text(summary)
        train(tab)
        tab.until(f"state.outline.data.kind === '{'sequences' if kind == 'Text' else 'table'}'")
