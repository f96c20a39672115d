"""Reports from the page and from Python, opened offline."""

import re

import pytest
from playwright.sync_api import expect

from nablab.report import write_report
from nablab_engine import Run
from tests.browser.test_own_data import WINE, choose, train
from tests.browser.test_sweep_page import start

NOTES = "Batch norm on the inputs helped.\n<img src=x onerror=alert(1)> & </script> stay text."
ARE_DRAWN = "[...document.images].every((image) => image.naturalWidth && !image.dataset.figure)"


@pytest.fixture
def offline(browser):
    """Opens a file with no network. The test fails on an error, or on a request for anything else."""
    problems, contexts = [], []

    def opened(path, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert problems == []


def section(page, heading):
    return page.locator("section").filter(has=page.get_by_role("heading", name=heading, exact=True))


@pytest.mark.long
def test_a_project_goes_from_its_table_to_a_report(tab, offline, tmp_path):
    page = tab.page
    tab.button("Your own data").click()
    choose(tab, "Choose a file", WINE)
    train(tab)
    tab.button("Pause").click()
    tab.type("Width", "10")
    tab.type("Batch size", "10")
    tab.control("Optimiser").select_option("sgd")
    tab.control("Batch norm on inputs").check()
    tab.until("state.outline.settings['model.input_norm'] && state.outline.layers[0].units === 10")
    tab.go_to(30 * 128)
    cells = start(tab, 300, ("train.batch_size", "10, 100"), ("train.lr", "0.001, 0.01")).get_by_role("button")
    expect(cells).to_have_text([re.compile(r"\d")] * 4)

    tab.button("Export").click()
    tab.button("Write a report…").click()
    tab.control("Title").fill("Wine quality")
    tab.control("Your notes").fill(NOTES)
    tab.control("Score the test rows, which counts as a look at them").check()
    assert tab.serious_findings() == []
    with page.expect_download() as download:
        tab.button("Download the report").click()
    download.value.save_as(path := tmp_path / "report.html")
    page.keyboard.press("Escape")
    tab.show("Metrics")
    expect(page.get_by_test_id("test-looks")).to_have_text("Seen 1 time")
    on_page = page.get_by_test_id("scores").get_by_role("row").nth(1).get_by_role("cell").first
    expect(on_page).to_have_text(re.compile(r"\d"))

    report = offline(path, java_script_enabled=False)  # a course's site shows a hand-in without scripts
    expect(report.get_by_role("heading", level=1)).to_have_text("Wine quality")
    assert report.locator(".notes").text_content() == NOTES
    expect(section(report, "Data")).to_contain_text("1,599 rows with 11 inputs")
    expect(section(report, "Data")).to_contain_text("The rows of this data are left out")
    expect(section(report, "Network and settings")).to_contain_text("Batch norm on inputs")
    scores = section(report, "Scores").get_by_role("row", name=re.compile(r"^MSE \d")).inner_text().split()
    _, validation, test = map(float, scores[1:])
    assert validation == pytest.approx(float(on_page.inner_text()), abs=0.006)
    assert max(validation, test) < 0.6
    expect(section(report, "Mistakes")).to_contain_text("nine in ten within")
    expect(section(report, "Sweep").get_by_role("row")).to_have_count(5)
    for title in ("Correlations", "Loss", "Predicted against true, in groups (validation)", "Sweep"):
        expect(report.get_by_alt_text(title, exact=True)).to_be_visible()
    assert report.evaluate(ARE_DRAWN)
    assert 3 <= len(re.findall(rb"/Type\s*/Page\b", report.pdf(format="A4"))) <= 6
    assert report.get_by_role("link").get_attribute("href").startswith(page.url.partition("#")[0] + "#step=3840&")

    page.reload()
    tab.ready()
    tab.button("Export").click()
    tab.button("Write a report…").click()
    expect(tab.control("Your notes")).to_have_value(NOTES)


@pytest.mark.only("server")
def test_a_report_from_python_draws_its_charts_offline_and_fits_a_phone(offline, tmp_path):
    write_report(Run({"data": {"name": "penguins"}}).seek(20), path := tmp_path / "report.html", notes=NOTES)
    report = offline(path, viewport={"width": 390, "height": 800})
    report.wait_for_function(f"() => {ARE_DRAWN}")
    assert "Chinstrap" in report.get_by_alt_text("Confusion matrix (validation)").get_attribute("src")
    assert report.evaluate("document.documentElement.scrollWidth") == 390
