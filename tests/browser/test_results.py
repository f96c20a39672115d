"""A result or a pick is shown only under the conditions that it was made in, and a reload keeps it."""

import re

from playwright.sync_api import expect

from tests.browser.test_doctor import BLOWN, SMALL
from tests.browser.test_views import score


def reload(tab):
    tab.page.reload()
    tab.ready()


def test_the_range_tests_rate_is_offered_only_for_its_optimiser_and_outlasts_a_schedule(tab):
    tab.open(SMALL | {"train": {"optimizer": "sgd", "schedule": "cosine", "decay_steps": 5}}, 10)
    tab.show("Sweep")
    tab.button("Test rates").click()
    use = tab.page.get_by_role("button", name=re.compile(r"^Use \d"))
    rate = float(use.inner_text().split()[1])
    tab.control("Optimiser").select_option("adam")
    expect(use).to_be_hidden()
    expect(tab.page.get_by_text("The run has changed since the last test.")).to_be_visible()

    tab.control("Optimiser").select_option("sgd")
    tab.until("state.outline.applied === 2")
    reload(tab)
    use.click()
    tab.until(f"state.outline.settings['train.lr'] === {rate}")
    tab.go_to(60)
    losses = tab.read("curve('train_loss').columns[0]")
    assert losses[-1] < 0.9 * losses[0]


def test_the_test_scores_are_for_one_class_and_one_state_of_the_data(tab):
    tab.open({"data": {"name": "blobs", "classes": 3, "noise": 1}}, 5)
    tab.show("Metrics")
    auc, curves_for = score(tab, "ROC AUC"), tab.page.get_by_label("Curves for")
    curves_for.select_option(index=2)
    tab.button("Reveal the test scores").click()
    expect(auc).to_have_text([re.compile(r"\d")] * 2)
    revealed = auc.last.inner_text()
    curves_for.select_option(index=1)
    expect(auc).to_have_count(1)
    curves_for.select_option(index=2)
    reload(tab)
    expect(auc).to_have_text([re.compile(r"\d"), revealed])
    tab.send("set", values={"data.noise": 2})
    expect(auc).to_have_count(1)


def test_a_neuron_and_a_threshold_belong_to_their_run(tab):
    tab.open(SMALL, 20)
    tab.show("Metrics")
    tab.type("Threshold", "0.2")
    tab.show("Network")
    tab.page.get_by_test_id("network").press("ArrowRight")
    reload(tab)
    expect(tab.page.get_by_role("heading", name="Layer 1, unit 1")).to_have_count(2)
    expect(tab.control("Threshold")).to_have_value("0.2")

    # Typing a weight in the past forks the run, and the neuron stays open.
    tab.go_to(10)
    before = tab.read("state.outline.active")
    tab.type("Bias of this neuron", "0.25")
    tab.until(f"state.outline.active !== {before} && String(state.picked.neuron) === '1,1'")

    tab.read("lab.pick({ threshold: 0.2 })")
    tab.send("reset")
    expect(tab.page.get_by_role("heading", name="Decision boundary")).to_be_visible()
    expect(tab.control("Threshold")).to_have_value("0.5")


def test_the_doctors_dialogs_close_when_their_run_leaves_the_screen(tab):
    for button, dialog, words in [
        ("Post-mortem", "Post-mortem", "The last change"),
        ("Try fixes", "Fixes", "best of"),
    ]:
        tab.open(BLOWN | {"steps": 110}, 200)
        tab.button(button).click()
        sheet = tab.page.get_by_role("dialog", name=dialog)
        expect(sheet).to_contain_text(words)
        tab.open(SMALL)
        expect(sheet).to_be_hidden()
    assert not tab.read("state.clock.playing")


def test_a_dead_unit_is_revived_from_the_diagram_and_a_failure_is_said(tab):
    tab.open({"model": {"hidden": [32] * 4, "bias": -20}})
    tab.show("Network")
    tab.page.get_by_test_id("network").press("ArrowRight")
    revive = tab.page.locator(".inspector").get_by_role("button", name="Revive the dead units")
    revive.click()
    expect(tab.page.locator("#notices")).to_contain_text("Revived 128 units. None is dead now.")
    expect(revive).to_be_hidden()

    tab.open({"model": {"hidden": [3], "init": "zeros"}})
    tab.page.get_by_test_id("network").press("ArrowRight")
    revive.click()
    expect(tab.page.locator("#notices")).to_contain_text("Of 3 dead units, 3 are still dead.")
