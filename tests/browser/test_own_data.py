"""A visitor's own data, from the file to the predictions."""

import csv
import io

import numpy as np
import pytest
from playwright.sync_api import expect

from nablab_engine import Run, save
from nablab_engine.data.tables.shipped import FOLDER
from tests.engine.tables import CLEAN

WINE = FOLDER / "wine.csv"
PASTE = """(text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""
DROP = """(text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], "homes.csv"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def choose(tab, button, file):
    with tab.page.expect_file_chooser() as chooser:
        tab.button(button).click()
    chooser.value.set_files(file)


def train(tab):
    tab.button("Train on this").click()
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    tab.until("state.outline.settings['data.digest'] && state.clock.step > 0")


def test_a_tabular_regression_from_start_to_finish(tab):
    page = tab.page
    tab.button("Your own data").click()
    choose(tab, "Choose a file", WINE)
    expect(page.get_by_test_id("file-summary")).to_contain_text("1,599 rows")
    assert tab.serious_findings() == []
    train(tab)
    tab.button("Pause").click()

    tab.show("Data")
    expect(page.get_by_role("row").filter(has_text="6 to 289")).to_be_visible()
    expect(page.get_by_text("The strongest correlation shown is −0.68")).to_be_visible()
    assert tab.serious_findings() == []

    tab.type("Width", "10")
    tab.type("Batch size", "10")
    tab.control("Optimiser").select_option("sgd")
    tab.control("Batch norm on inputs").check()
    tab.until("state.outline.settings['model.input_norm'] && state.outline.layers[0].units === 10")
    tab.go_to(30 * 128)
    tab.until("curve('validation_loss').steps.at(-1) > 3700")
    assert min(tab.read("curve('validation_loss').columns[0]")) < 0.46

    with page.expect_download() as download:
        choose(tab, "Predict on a file…", WINE)
    _, *rows = csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    true, predicted = np.array(rows, float)[:, -2:].T
    assert len(rows) == 1599
    assert np.mean((true - predicted) ** 2) < 0.46


def test_a_pasted_table_can_be_corrected_and_its_text_stays_text(tab):
    page = tab.page
    page.evaluate(PASTE, "Homes\n" + CLEAN.replace(",", "\t").replace("Lima", "<img src=x>"))
    page.get_by_text("Which rows were skipped").click()
    expect(page.get_by_text("Line 1: above the table")).to_be_visible()
    tab.control("Target").select_option("city")
    expect(page.get_by_test_id("file-summary")).to_contain_text("<img src=x> (8)")
    tab.control("Kind of rooms").select_option("Left out")
    expect(page.get_by_text("Left out: rooms (by choice)")).to_be_visible()
    train(tab)
    assert tab.read("state.outline.data.columns") == ["price", "sold"]

    tab.show("Data")
    expect(page.get_by_role("rowheader", name="<img src=x>")).to_be_visible()
    tab.button("Change how it is read…").click()
    tab.control("Split the rows").select_option("By time: price")
    expect(page.get_by_text("price (it splits the rows)")).to_be_visible()
    train(tab)
    assert (tab.setting("data.time"), tab.read("state.outline.data.columns")) == ("price", ["sold"])


@pytest.mark.long
def test_a_link_asks_another_visitor_for_the_file(visit):
    owner = visit()
    owner.page.evaluate(DROP, CLEAN)
    train(owner)
    owner.go_to(40)
    owner.until("location.hash.startsWith('#step=40&')")
    link, digest = owner.page.url, owner.setting("data.digest")

    other = visit(link)
    expect(other.page.get_by_text("Give the same file to open it")).to_be_visible()
    other.page.evaluate(DROP, CLEAN + "Oslo,1,2,no\n")
    expect(other.page.get_by_text("not the file that the run was made on")).to_be_visible()
    other.page.evaluate(DROP, CLEAN)
    other.until(f"state.outline.settings['data.digest'] === '{digest}' && state.clock.step === 40")

    again = owner.context.new_page()
    again.goto(link)
    expect(again.get_by_test_id("step")).to_have_text("40")
    expect(again.get_by_role("dialog")).to_be_hidden()


def test_images_are_previewed_and_trained_on(tab, tmp_path):
    pixels = np.random.default_rng(0).integers(256, size=(40, 8, 8), dtype=np.uint8)
    np.savez(path := tmp_path / "noise.npz", X=pixels, y=np.arange(40) % 4)
    tab.button("Your own data").click()
    choose(tab, "Choose a file", path)
    expect(tab.page.get_by_test_id("file-summary")).to_contain_text("40 images of 8×8, grey")
    expect(tab.page.get_by_alt_text("Some images of each class")).to_be_visible()
    train(tab)
    assert tab.read("state.outline.data.shape") == [1, 8, 8]


def test_a_file_that_cannot_be_read_says_why_and_leaves_the_run(tab):
    tab.page.evaluate(DROP, "%PDF-1.7")
    expect(tab.page.get_by_text("This is a PDF")).to_be_visible()
    expect(tab.button("Train on this")).to_be_disabled()
    assert tab.setting("data.digest") is None
    tab.problems[:] = [problem for problem in tab.problems if "status of 400" not in problem]


def test_a_shipped_table_takes_another_target_in_the_data_view(tab):
    tab.open({"data": {"name": "penguins"}})
    tab.show("Data")
    expect(tab.page.get_by_role("row", name="Chinstrap")).to_contain_text("20%")
    tab.control("Predict").select_option("body_mass_g")
    tab.until("state.outline.data.task === 'regression' && state.outline.data.target === 'body_mass_g'")


def paste_deliveries(tab):
    outcomes = ["on time", "late", "very late", "lost in transit", "returned to sender", "damaged"]
    days = np.datetime64("2024-03-01") + np.arange(120)
    rows = [f"{day},{at * 37 % 101 / 4},{outcomes[at % 6]}" for at, day in enumerate(days)]
    tab.page.evaluate(PASTE, "\n".join(["sent,weight,outcome", *rows]))
    train(tab)
    tab.button("Pause").click()


def test_dates_and_long_class_names_stay_legible(tab):
    paste_deliveries(tab)
    expect(tab.page.locator("#picture").get_by_text("2024-02-")).to_be_visible()
    tab.show("Metrics")
    matrix = tab.page.get_by_role("group", name="Confusion matrix")
    expect(matrix.get_by_role("rowheader")).to_have_count(6)
    assert matrix.evaluate("box => box.scrollWidth <= box.clientWidth")

    tab.show("Compare")
    differences = tab.page.get_by_role("group", name="Settings that differ")
    expect(differences.get_by_role("row", name="Data set")).to_contain_text("SpiralYour file")
    expect(differences).not_to_contain_text("Separator")


def test_the_data_set_from_before_an_upload_can_be_chosen_again(tab):
    paste_deliveries(tab)
    tab.button("Spiral").click()
    tab.until("state.outline.data.kind === 'plane'")


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_na_can_be_made_a_label_and_unreadable_new_rows_are_named(tab):
    rows = "".join(
        f"{('Europe', 'NA', 'Asia')[row % 3]},{row * 7 % 50 + 20} m²,{row % 3 == 1}\n" for row in range(60)
    )
    tab.button("Export").click()
    choose(tab, "Load…", upload("regions.csv", f"region,area,churn\n{rows}".encode()))
    tab.control("NA in region").select_option("NA is a label")
    expect(tab.page.get_by_text("20 missing")).to_be_hidden()
    train(tab)
    assert tab.setting("data.na_is_label") == {"region": True}

    tab.show("Data")
    with tab.page.expect_download() as download:
        choose(tab, "Predict on a file…", upload("new.csv", "area;region\n50;NA\n500 ft²;NA\n".encode()))
    expect(tab.page.get_by_text("No prediction for line 3: area should be a number in m²")).to_be_visible()
    lines = download.value.path().read_text("utf-8").splitlines()
    assert lines[0].startswith("\ufeffarea;region;predicted churn")
    assert lines[2].startswith("500 ft²;NA;;")


def test_a_saved_run_given_as_data_is_opened(tab):
    save(Run({"model": {"hidden": [3]}}).advance(7), content := io.BytesIO())
    tab.button("Your own data").click()
    choose(tab, "Choose a file", upload("mine.nablab", content.getvalue()))
    tab.until("state.clock.step === 7 && state.outline.layers[0].units === 3")
    expect(tab.page.get_by_role("dialog")).to_be_hidden()


def test_the_page_says_what_new_data_changed(tab):
    tab.open({"data": {"name": "wine"}, "model": {"hidden": [10, 10], "input_norm": True}})
    tab.button("Fashion").click()
    expect(tab.page.get_by_text("Hidden layers from [10, 10] to [32, 32]")).to_contain_text("from 0.01 to 0.001")
