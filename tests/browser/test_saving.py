"""A panel's picture and its numbers, as files."""

import csv
import io
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from nablab_engine import Run
from nablab_engine.probes.metrics import metrics
from tests.browser.test_panels import from_menu, panel, registry
from tests.browser.test_sequence_panels import LSTM
from tests.saved_panels import saved_files

DEEP = {"data": {"name": "moons", "samples": 5000}, "model": {"hidden": [3] * 14, "init": "zeros"}}
NAME = '=1+1,"<b>\x01'


def saved(tab, name, kind):
    registry(tab, f"panels.revealPanel('{name}').name")
    expect(panel(tab, name).locator(".main-svg, canvas, td").first).to_be_visible()
    with tab.page.expect_download() as waiting:
        from_menu(tab, name, f"Save as {kind}")
    return waiting.value.path()


def rows_of(tab, name):
    return list(csv.DictReader(io.StringIO(saved(tab, name, "CSV").read_text("utf-8-sig"), newline="")))


def words_in(tab, name):
    drawing = ElementTree.parse(saved(tab, name, "SVG"))
    assert not drawing.findall(".//{*}foreignObject")
    return ["".join(text.itertext()).strip() for text in drawing.iterfind(".//{*}text")]


def test_a_picture_has_its_title_axes_and_key_and_is_sharp(tab):
    tab.open({"data": {"name": "moons"}}, 60)
    assert {"Loss", "step", "Cross-entropy", "train", "validation", "chance"} <= set(words_in(tab, "loss"))
    assert {"Decision boundary", "x₁", "x₂", "0", "1", "○ validation"} <= set(words_in(tab, "boundary"))
    with Image.open(saved(tab, "boundary", "PNG")) as image:
        pixels = np.asarray(image.convert("RGBA")).astype(int)
    assert pixels.shape[1] == pytest.approx(3 * panel(tab, "boundary").bounding_box()["width"], abs=3)
    assert pixels[..., 3].min() == 255
    # Points that were enlarged from the screen's pixels could not change this much from one pixel to the next.
    middle = pixels[len(pixels) // 4 : -len(pixels) // 4, 150:-60, :3]
    assert np.count_nonzero(np.abs(np.diff(middle, axis=1)).max(axis=2) > 90) > 300


def test_sequence_panels_keep_their_size_and_their_labels(tab):
    tab.open(LSTM, 5)
    tab.show("Sequence")
    expect(panel(tab, "embeddings")).to_contain_text("of the variance")
    expect(panel(tab, "gates")).to_contain_text("Each row is a unit")
    expect(panel(tab, "gradient_by_position").locator(".xtitle")).to_be_visible()
    before = panel(tab, "embeddings").bounding_box()
    for name in ("gradient_by_position", "embeddings", "gates"):
        files, faults = saved_files(tab, name)
        assert (set(files), faults) == ({"svg", "png", "csv"}, [])
        assert Image.open(io.BytesIO(files["png"])).height < 3 * 900
    assert panel(tab, "embeddings").bounding_box() == before


@pytest.mark.long
def test_the_numbers_are_whole_and_a_users_text_stays_text(tab):
    tab.send("open", recipe=DEEP, name=NAME, step=3)
    tab.send("arrive")
    norms = tab.computed(f"[layer.grad_norm for layer in Run({DEEP}).seek(3).measure().layers]")
    last = rows_of(tab, "gradient_history")[-1]
    assert last["run"] == f"'{NAME}"
    # The chart draws 12 of the 15 layers, and none of these zeros.
    assert [float(value) for value in list(last.values())[2:]] == norms
    assert '=1+1,"<b>\ufffd' in words_in(tab, "runs")

    wide = {"data": {"name": "moons", "samples": 5000, "noise": 1}}
    tab.open(wide, 1100)
    run = tab.trained(Run(wide), 1100)
    recall = metrics(run, "validation").ranking.recall
    assert len(recall) > 300
    assert [float(row["recall"]) for row in rows_of(tab, "roc")] == recall.tolist()
    losses = rows_of(tab, "loss")
    assert float(losses[-1]["validation loss"]) == tab.computed(f"Run({wide}).seek(1100).measure().validation.loss")
    assert list(losses[0])[-1].startswith("Note: a long run keeps only")

    grid = [row for row in rows_of(tab, "boundary") if row["kind"] == "grid"][::97]
    points = [[float(row["x₁"]), float(row["x₂"])] for row in grid]
    assert [float(row["chance of 1"]) for row in grid] == pytest.approx(run.predict(np.array(points)), abs=1e-5)
