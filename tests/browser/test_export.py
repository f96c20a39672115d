"""The Export dialog and the Keras tab."""

import csv
import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nablab_engine import Run, load, save
from tests.engine.runs import SMALL, bits, saved


def downloaded(tab, button):
    with tab.page.expect_download() as waiting:
        tab.page.get_by_role("dialog", name="Export").get_by_role("button", name=button, exact=True).click()
    return waiting.value


def choose(tab, name, content):
    with tab.page.expect_file_chooser() as waiting:
        tab.button("Load…").click()
    waiting.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def test_a_run_saved_in_the_page_goes_on_in_python_and_comes_back_in_another_browser(tab, visit):
    tab.open(SMALL | {"changes": [{"step": 20, "set": {"train.lr": 0.1}}]}, 300)
    tab.button("Export").click()
    assert tab.serious_findings() == []
    expect(tab.page.get_by_text("includes the rows")).to_be_hidden()
    file = downloaded(tab, "Save")
    assert file.suggested_filename.endswith("-step-300.nablab")
    run = load(file.path())
    assert bits(run) == bits(tab.trained(Run(run.recipe), 300))

    other = visit()
    other.button("Export").click()
    choose(other, "<b>mine.nablab", saved(run.seek(500).seek(400)))
    other.until("state.clock.step === 400 && state.clock.furthest === 500 && !state.clock.playing")
    expect(other.page.get_by_role("dialog", name="Export")).to_be_hidden()
    assert other.read("state.outline.runs.find((run) => run.id === state.outline.active).name") == "<b>mine"
    other.go_to(600)
    other.button("Export").click()
    assert bits(load(downloaded(other, "Save").path())) == bits(other.trained(run, 600))


def test_a_bad_file_is_explained_and_leaves_the_run_alone_and_a_recipe_opens(tab):
    tab.open(SMALL, 50)
    tab.button("Export").click()
    before = tab.read("state.outline")
    for name, content, message in [
        ("cut.nablab", saved(Run(SMALL))[:-100], "The file is cut off or damaged."),
        ("own.toml", b'data.file = "table.csv"', "cannot name a file"),
    ]:
        choose(tab, name, content)
        expect(tab.page.get_by_role("dialog", name="Export").get_by_role("alert")).to_contain_text(message)
    assert (tab.step, tab.read("state.outline")) == (50, before)
    requests = 0 if tab.page.workers else 2  # the site sends none
    assert ["status of 400" in problem for problem in tab.problems] == [True] * requests
    tab.problems.clear()

    choose(tab, "recipe.toml", b"model.hidden = [7]")
    tab.until("state.outline.layers[0].units === 7 && state.clock.playing")


def test_own_rows_are_announced_in_a_save_and_exported_only_by_choice(tab, tmp_path):
    x = np.random.default_rng(0).random((40, 3))
    save(run := Run({}, (x, x.sum(axis=1))).seek(10), tmp_path / "own.nablab")
    tab.button("Export").click()
    choose(tab, "own.nablab", (tmp_path / "own.nablab").read_bytes())
    tab.until("state.outline.settings['data.digest']")
    expect(tab.page.get_by_role("dialog", name="Export")).to_be_hidden()

    tab.button("Export").click()
    expect(tab.page.get_by_text("includes the rows")).to_be_visible()
    assert bits(load(downloaded(tab, "Save").path()).advance(5)) == bits(run.advance(5))
    for wanted in (False, True):
        tab.page.get_by_label("Include my rows").set_checked(wanted)
        with zipfile.ZipFile(downloaded(tab, "Model as zip").path()) as archive:
            assert ("keras_model.py" in archive.namelist(), "data.npz" in archive.namelist()) == (True, wanted)


def test_curves_come_as_csv_with_a_run_s_name_as_text(tab):
    tab.send("open", recipe=SMALL, name="=cmd()", step=5)
    tab.send("arrive")
    tab.button("Export").click()
    rows = list(csv.DictReader(io.StringIO(downloaded(tab, "Curves as CSV").path().read_text("utf-8-sig"))))
    assert {row["run"] for row in rows} == {"'=cmd()"}
    assert float(rows[-1]["validation_loss"]) == tab.trained(Run(SMALL), 5).history["validation_loss"].values[-1]


@pytest.mark.parametrize("test_id", ["boundary", "loss-chart"])
def test_a_picture_comes_as_an_opaque_png_with_something_in_it(tab, test_id):
    tab.open({}, 300)
    expect(tab.page.get_by_test_id("loss-chart").locator(".scatterlayer path").first).to_be_attached()
    title = tab.page.locator(".panel", has=tab.page.get_by_test_id(test_id)).locator("h2").text_content()
    tab.button("Export").click()
    with Image.open(downloaded(tab, title).path()) as image:
        pixels = np.asarray(image.convert("RGBA")).astype(int)
    assert pixels[..., 3].min() == 255
    assert np.count_nonzero(np.ptp(pixels[..., :3], axis=2) > 60) > 500


def test_the_keras_code_follows_the_controls(tab):
    tab.open(SMALL, 5)
    tab.button("Export").click()
    tab.button("Show the Keras code").click()
    code = tab.page.get_by_role("tabpanel", name="Keras")
    expect(code).to_contain_text('layers.Dense(4, activation="relu"')
    tab.type("Learning rate", "0.003")
    expect(code.locator("mark")).to_have_text(
        ["optimizer = Adam(learning_rate=0.003, beta_1=0.9, beta_2=0.999, epsilon=1e-08)"]
    )
    assert tab.serious_findings() == []


def test_export_offers_the_best_weights_of_a_run_that_has_overfitted(tab):
    tab.open({"data": {"name": "moons", "samples": 100, "label_noise": 0.3}}, step=1500)
    tab.button("Export").click()
    tab.button("Use those weights").click()
    expect(tab.button("Use those weights")).to_be_hidden()
    assert len(tab.read("state.outline.flags")) == 1


def test_export_offers_them_at_twice_the_best_loss_however_small(tab):
    recipe = {"data": {"name": "sine", "noise": 0}, "changes": [{"step": 1500, "set": {"train.lr": 0.05}}]}
    run = Run(recipe).seek(1500)
    while (now := run.advance(1).measure()).validation.loss < 2 * now.best.loss:
        assert run.step < 2000
    assert now.validation.loss - now.best.loss < 0.05 * run.setup.objective.chance()
    tab.open(recipe, step=run.step)
    tab.button("Export").click()
    expect(tab.button("Use those weights")).to_be_visible()
