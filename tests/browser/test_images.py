"""Image data in the page."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from nablab_engine import Recipe, Run
from tests import hdf5 as h5py
from tests.pictures import pictures, zipped

DIGITS = {"data": {"name": "digits"}}
CNN = DIGITS | {"model": {"conv": [4, 6], "hidden": [16]}}


def pixels(canvas):
    """A canvas's red channel."""
    read = "c => [c.height, [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]]"
    height, values = canvas.evaluate(read)
    return np.reshape(values, (height, -1, 4))[..., 0]


def mistakes(tab):
    return tab.page.get_by_test_id("mistakes")


def mistake_cards(tab):
    return mistakes(tab).locator(".mistakes").get_by_role("button")


def count_wrong(tab, run):
    """How many validation images a run gets wrong, once the page says the same."""
    total = len(run.dataset.validation)
    wrong = round((1 - run.measure().validation.accuracy) * total)
    expect(mistakes(tab).locator(".note")).to_have_text(f"{wrong} wrong of {total} in validation")
    return wrong


def set_to(tab, key, value):
    tab.until(f"JSON.stringify(state.outline.settings['{key}']) === JSON.stringify({value})")


def test_mistakes_take_the_place_of_the_boundary_only_for_images(tab):
    images_tab = tab.page.get_by_role("tab", name="Images")
    expect(images_tab).to_be_hidden()
    tab.button("Digits").click()
    expect(mistake_cards(tab)).to_have_count(12)
    expect(tab.page.get_by_test_id("boundary")).to_be_hidden()

    images_tab.click()
    tab.button("Add two convolutions").click()
    expect(tab.page.locator("#feature-maps")).to_contain_text("Layer 2: 16 maps of 4×4")
    tab.button("Image settings").click()
    tab.control("Filter").select_option("laplace")
    set_to(tab, "data.filter", "'laplace'")

    tab.button("Moons").click()
    expect(tab.page.get_by_test_id("boundary")).to_be_visible()
    expect(mistakes(tab)).to_be_hidden()
    expect(images_tab).to_be_hidden()


def test_a_mistake_opens_its_feature_maps_and_both_follow_a_rewind(tab):
    tab.open(CNN, 60)
    run = Run(CNN).seek(60)
    late = count_wrong(tab, run)
    worst = mistake_cards(tab).first
    position = int(worst.get_attribute("value"))
    image = run.dataset.source.inputs[run.dataset.validation.rows[position]]
    said, truth = run.predict([image]).argmax(), int(run.dataset.validation.y[position])
    expect(worst).to_have_text(f"said {said}is {truth}")
    assert (pixels(worst.locator("canvas")) == image[0]).all()

    worst.press("Enter")
    expect(tab.control("Validation image")).to_have_value(str(position + 1))
    expect(tab.page.locator("#feature-maps .tiles canvas")).to_have_count(4 + 6)
    expect(tab.page.locator("#filters canvas")).to_have_count(4)
    assert (pixels(tab.control("The chosen image")) == image[0]).all()
    assert tab.serious_findings() == []

    tab.go_to(0)
    assert count_wrong(tab, run.seek(0)) > late


@pytest.mark.parametrize(
    "classes",
    [
        ("Tomato___Spider_mites Two-spotted_spider_mite", "Tomato___Yellow_Leaf_Curl_Virus"),
        ("butterflies", "moths"),
    ],
)
@pytest.mark.long
def test_a_mistake_shows_its_classes_whole_and_names_its_file(visit, tmp_path, classes):
    tab = visit(width=1366, height=768)
    path = zipped(tmp_path / "set.zip", pictures(f"{classes[row % 2]}/{row}.png" for row in range(120)))
    tab.button("Your own data").click()
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Choose a file").click()
    chooser.value.set_files(path)
    tab.button("Train on this").click()
    expect(mistake_cards(tab).first).to_contain_text(".png")
    cards = mistake_cards(tab).evaluate_all("""cards => cards.map(card => ({
        title: card.title,
        lines: [...card.querySelectorAll(".caption > span")].map(line => line.textContent),
        isCut: [card, ...card.querySelectorAll("span")].some(each =>
            each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight + 1),
    }))""")
    for card in cards:
        _, truth, file = card["lines"]
        assert truth == f"is {classes[int(file.removesuffix('.png')) % 2]}"
        assert card["title"].startswith(f"{truth.removeprefix('is ')}/{file} ")
        assert not card["isCut"]


def test_every_image_setting_works_from_the_controls(tab):
    tab.open(DIGITS)
    tab.show("Images")
    tab.button("Image settings").click()
    prepared, augmented = (tab.page.get_by_test_id(f"images-{name}") for name in ("prepared", "augmented"))
    expect(prepared).to_contain_text("8×8, from 0 to 1")
    expect(augmented).to_be_hidden()

    tab.type("Crop", "0, 9, 0, 8")
    expect(tab.page.locator("[data-key='data.crop'] .error")).to_contain_text("top < bottom ≤ 8")
    for label, text, size in [("Crop", "0, 8, 1, 7", "8×6"), ("Resize", "16 12", "16×12"), ("Pad", "2", "20×16")]:
        tab.type(label, text)
        expect(prepared).to_contain_text(size)
    tab.control("Grey-scale").check()
    set_to(tab, "data.grey", "true")
    tab.control("Pixel range").select_option("centred")
    expect(prepared).to_contain_text("from −1 to 1")
    tab.control("Filter").select_option("kernel")
    tab.type("Row 2, column 2", "2,5")
    expect(prepared).to_contain_text("from −2.5 to 2.5")

    tab.control("Random flip").check()
    expect(augmented).to_be_visible()
    for label, key in [
        ("Random shift", "augment_shift"),
        ("Random noise", "augment_noise"),
        ("Shift validation", "validation_shift"),
    ]:
        tab.type(label, "1")
        set_to(tab, f"data.{key}", 1)
    tab.type("Convolutions", "4")
    tab.control("Pooling").select_option("average")
    set_to(tab, "model.pool", "'average'")
    tab.control("Global pooling").select_option("max")
    set_to(tab, "model.global_pool", "'max'")
    expect(tab.page.locator("#feature-maps")).to_contain_text("4 maps of 20×16")


def write_house_numbers(path):
    """Faint digits on walls of any shade, between two neighbours. Validation repeats training and test."""
    source, random = Run(DIGITS).dataset.source, np.random.default_rng(0)
    digits = source.inputs[:, 0] / 255
    ink = np.concatenate([random.permutation(digits), digits, random.permutation(digits)], axis=2)
    images = 40 * ink + random.uniform(0, 215, (len(ink), 1, 1))
    with h5py.File(path, "w") as file:
        for split, rows in {"train": slice(0, 1200), "test": slice(1200, None), "val": slice(None)}.items():
            file[f"X_{split}"], file[f"y_{split}"] = images[rows].astype(np.float32), source.targets[rows]
    return path


@pytest.mark.only("server")  # its file is HDF5
def test_a_house_numbers_project_from_the_upload_to_a_better_score(tab, tmp_path):
    def accuracy():
        tab.send("pause")
        tab.go_to(240)
        recipe = {"data": {"file": str(path)}}
        settings = {key: value for key, value in tab.read("state.outline.settings").items() if value is not None}
        run = Run(Recipe.check(recipe).updated(settings)).seek(240)
        return 1 - count_wrong(tab, run) / len(run.dataset.validation)

    path = write_house_numbers(tmp_path / "houses.h5")
    tab.button("Your own data").click()
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Choose a file").click()
    chooser.value.set_files(path)
    expect(tab.page.get_by_role("dialog")).to_contain_text(re.compile("splits overlap.*1,797 images"))
    tab.button("Train on this").click()
    expect(mistakes(tab)).to_be_visible()
    tab.button("Pause").click()

    tab.control("Optimiser").select_option("sgd")
    for label, text in [("Learning rate", "0.1"), ("Batch size", "100"), ("Split", "0.8, 0.2, 0")]:
        tab.type(label, text)
    tab.type("Hidden layers", "256, 128")
    set_to(tab, "model.hidden", [256, 128])
    raw = accuracy()

    tab.control("Filter").select_option("sobel_x")
    tab.type("Crop", "0, 8, 8, 16")
    set_to(tab, "data.crop", [0, 8, 8, 16])
    assert raw < 0.6 < 0.85 < accuracy()
