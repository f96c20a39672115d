"""Dropout's masks, the two modes, the start and fine-tuning, on the page."""

from math import log

import pytest
from playwright.sync_api import expect

from nablab_engine import Run
from nablab_engine.probes.modes import batch_norms, validation_in_mode
from tests.browser.test_views import chart, picture, redrawn

STATEFUL = {"data": {"name": "penguins"}, "model": {"hidden": [6, 5], "norm": "batch", "dropout": 0.4}}


def test_the_masks_the_statistics_and_a_wrong_mode(tab):
    page, run = tab.page, tab.trained(Run(STATEFUL), 60)
    tab.open(STATEFUL, 60)
    tab.show("Network")
    expect(page.get_by_test_id("dropped")).to_have_text("dropped in step 61")
    masked = picture(tab, "network")
    tab.send("set", values={"model.dropout": 0})
    expect(page.get_by_test_id("dropped")).to_be_empty()
    redrawn(tab, "network", masked)
    tab.send("undo")

    tab.show("Health")
    tab.button("Two modes").click()
    tab.control("Which batch norm").select_option("Layer 2")
    means = chart(tab, "batch-norm", "data.map(({ y }) => y)", "data.length === 2 && data[0].y.length === 5")
    reading = batch_norms(run)[1]
    assert means == [pytest.approx(reading.batch_mean, abs=1e-5), pytest.approx(reading.running_mean, abs=1e-5)]
    accuracy = validation_in_mode(run, "model.predict_with_batch_statistics").accuracy
    expect(page.get_by_test_id("mode-scores").get_by_role("row").last).to_contain_text(f"{accuracy:.0%}")
    tab.control("Leave dropout training").check()
    expect(page.get_by_test_id("status")).to_contain_text("Dropout is left in training mode")
    assert tab.serious_findings() == []


def test_the_first_loss_follows_the_gain_of_the_head(tab):
    tab.open({"data": {"name": "digits"}, "model": {"hidden": [4], "output_gain": 50}}, 20)
    tab.show("Health")
    tab.button("The start").click()
    first, even = chart(tab, "first-loss", "data[0].y", "layout.yaxis.range[1] > 5")
    assert (first > 5, even) == (True, pytest.approx(log(10)))
    assert chart(tab, "activation-gradients", "data.length") == 1
    tab.type("Gain of the head", "0")
    assert chart(tab, "first-loss", "data[0].y", "data[0].y[0] < 3") == pytest.approx([log(10)] * 2)
    tab.button("Gradients and updates").click()
    assert chart(tab, "update-history", "data[0].x[0]") == 0


def test_a_fine_tuned_run_says_what_its_link_holds_and_survives_a_reload(tab):
    page = tab.page
    tab.open({"model": {"hidden": [5, 4]}}, 40)
    tab.show("Compare")
    tab.button("Fine-tune…").click()
    tab.control("New data").select_option("blobs")
    tab.control("Its classes").select_option("3")
    page.get_by_label("Freeze the hidden layers").check()
    tab.button("Start fine-tuning").click()
    expect(page.get_by_role("row", name="Pretrained layers")).to_contain_text("40 steps on Spiral")
    tab.send("pause")
    tab.go_to(30)
    assert (tab.setting("train.frozen"), tab.read("state.outline.layers.at(-1).units")) == ([1, 2], 3)
    tab.until("state.clock.step === 30")
    tab.show("Network")
    expect(page.get_by_test_id("frozen")).to_have_text("Frozen: layers 1, 2")
    expect(page.locator(".captions .note", has_text="frozen")).to_have_count(2)
    first_loss = tab.read("curve('validation_loss').columns[0][0]")
    tab.button("Share").click()
    expect(page.locator("#share")).to_contain_text("It also holds the pretrained weights")

    page.reload()
    tab.ready()
    tab.until("state.clock.step === 30 && curve('validation_loss').steps.length")
    assert tab.setting("model.pretrained")["steps"] == 40
    assert tab.read("curve('validation_loss').columns[0][0]") == first_loss
