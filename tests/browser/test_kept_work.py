"""What a user does in the page is one change, is said truly, and is still there afterwards."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.test_runs import EXPLODING
from tests.browser.test_first_screen import plotted

SPIKED = {"changes": [{"step": 100, "set": {"train.lr": 2}}]}
# The page's sockets, which a test can close and keep closed.
UNPLUGGABLE = """
    const Socket = WebSocket;
    window.WebSocket = class extends Socket {
        constructor(url) {
            super(url);
            window.socket = this;
            this.addEventListener("open", (event) => {
                if (!window.unplugged) return;
                event.stopImmediatePropagation();
                this.close();
            });
        }
    };
"""
COUNTING_ADDRESSES = """
    const replace = history.replaceState.bind(history);
    window.addresses = new Set();
    history.replaceState = (...details) => (replace(...details), addresses.add(location.hash));
"""


def labels(tab):
    return tab.read("state.outline.flags.map((flag) => flag.label)")


def says(text):
    return f"layout.annotations.some((label) => label.text === '{text}')"


def test_one_gesture_is_one_change(tab):
    tab.open({}, step=20)
    run = tab.read("state.outline.active")
    box = tab.page.get_by_test_id("boundary").bounding_box()
    tab.button("Draw points of 1").click()
    tab.page.mouse.move(box["x"] + 20, box["y"] + 20)
    tab.page.mouse.down()
    for at in range(1, 6):
        tab.page.mouse.move(box["x"] + 20 + 30 * at, box["y"] + 20)
        tab.send("arrive")
    expect(tab.page.locator(".stroke span")).to_have_count(6)
    tab.page.mouse.up()
    tab.until("state.outline.settings['data.points'].length === 6")
    expect(tab.page.locator(".stroke")).to_have_count(0)

    # The page's timers stand still, so a slow machine cannot cut a gesture in two.
    tab.page.clock.install(time=0)
    tab.page.clock.pause_at(3600)  # it must still be in the future when the page hears of it
    for label, key in [("Learning rate", "ArrowUp"), ("Optimiser", "ArrowUp"), ("Width", "ArrowUp")]:
        tab.control(label).focus()
        for _ in range(9):
            tab.page.keyboard.press(key)
    width = int(tab.control("Width").input_value())
    tab.page.clock.resume()
    tab.until(f"state.outline.settings['model.hidden'][0] === {width}")
    assert width > 32 + 8
    assert tab.read("state.outline.active") == run + 1
    tab.button("Undo").click()
    tab.until(f"state.outline.active === {run}")
    assert [label.split()[0] for label in labels(tab)] == ["drawn", "rate", "SGD"]


def test_the_charts_name_what_each_stretch_measured(tab):
    changes = [{"step": 40, "set": {"model.activation": "relu", "train.loss": "mse"}}]
    tab.open({"model": {"activation": "tanh", "init_gain": 30}, "changes": changes}, step=80)
    tab.show("Health")
    expect(tab.page.get_by_role("heading", name="Dead or saturated over time")).to_be_visible()
    plotted(tab, "dead-history-chart", f"{says('saturated')} && {says('dead')}")
    plotted(tab, "loss-chart", "layout.yaxis.title.text === 'Cross-entropy, then MSE'")
    validation = "data.find((trace) => trace.name === 'validation')"
    plotted(tab, "loss-chart", f"{validation}.x[{validation}.y.indexOf(null)] === 40")

    # The twin keeps cross-entropy, so it is not drawn against MSE.
    tab.send("what_if_not", change=0, name="Twin")
    twin = "data.find((trace) => trace.name?.startsWith('Twin'))"
    last_drawn = f"{twin}.x[{twin}.y.findLastIndex((loss) => loss !== null)]"
    plotted(tab, "loss-chart", f"{twin}?.x.at(-1) === 80 && {last_drawn} === 38")


def test_every_flag_can_be_seen_and_chosen(tab):
    tab.open(SPIKED, step=150)
    tab.go_to(50)
    for values in [{"train.lr": 0.003}, {"train.optimizer": "sgd"}]:
        tab.send("set", values=values)
    tab.go_to(120)
    plotted(tab, "loss-chart", f"{says('rate 0.003, SGD')} && {says('rate 2')}")
    tab.button("Step 50: rate 0.003; Step 50: SGD").click()
    tab.control("Step 50: SGD").check()
    tab.button("What if I had not?").click()
    tab.until("state.outline.runs.at(-1).name === 'Without SGD'")


@pytest.mark.long
def test_a_rewound_run_and_its_link_say_what_is_ahead(visit):
    mine = visit()
    mine.open(SPIKED, step=150)
    mine.go_to(60)
    mine.page.wait_for_url("**/#step=60&*")
    theirs = visit(mine.page.url)
    for tab in (mine, theirs):
        expect(tab.page.get_by_test_id("ahead")).to_have_text("Rewound: Play repeats rate 2 at step 100.")
        expect(tab.button("Step 100: rate 2")).to_be_visible()
        assert (tab.send("arrive"), tab.read("state.clock.furthest")) == (60, 150)
    mine.button("Leave out").click()
    mine.go_to(150)
    assert mine.setting("train.lr") == 0.01

    # A link from an earlier nablab does not say how far the run had come.
    theirs.send("open_link", link=re.sub(r"furthest=\d+&", "", theirs.page.url))
    expect(theirs.page.get_by_test_id("ahead")).to_have_text("Still to come: rate 2 at step 100.")
    expect(theirs.button("Step 100: rate 2")).to_be_visible()

    mine.send("open", recipe=EXPLODING)
    expect(mine.page.get_by_test_id("status")).to_contain_text("overflow")
    expect(mine.button("Play")).to_be_visible()
    divergence = mine.read("state.clock.divergence")
    mine.page.wait_for_url(f"**/#step={divergence['step']}&*")
    theirs.page.goto(mine.page.url)
    expect(theirs.button("Post-mortem")).to_be_visible()
    assert theirs.read("state.clock.divergence") == divergence


def test_a_duplicated_tab_has_its_own_copy_and_a_reload_keeps_the_screen(tab):
    tab.open(SPIKED, step=120)
    tab.show("Compare")
    with tab.context.expect_page() as opened:
        tab.page.evaluate("window.open(location.href)")  # like Duplicate, this copies the tab's storage
    twin = opened.value
    expect(twin.get_by_test_id("step")).to_have_text("120")
    twin.get_by_role("button", name="Step", exact=True).click()
    expect(twin.get_by_test_id("step")).to_have_text("121")
    assert tab.send("arrive") == 120

    workspace = tab.read("lab.workspace")
    tab.page.reload()
    tab.ready()
    expect(tab.page.get_by_role("tab", name="Compare")).to_have_attribute("aria-selected", "true")
    assert (tab.read("lab.workspace"), tab.send("arrive")) == (workspace, 120)


@pytest.mark.only("server")
def test_changes_made_while_disconnected_are_made_when_the_connection_is_back(visit):
    tab = visit(script=UNPLUGGABLE)
    tab.open({}, step=20)
    tab.page.evaluate("window.unplugged = true; socket.close()")
    tab.until("state.connection === 'lost'")
    for label, text in [("Learning rate", "0.2"), ("Depth", "3"), ("Width", "5")]:
        tab.type(label, text)
    tab.control("Speed").select_option("5")
    expect(tab.page.get_by_test_id("status")).to_contain_text("your change will be made when it is back")
    tab.page.evaluate("window.unplugged = false")
    tab.until("String(state.outline.settings['model.hidden']) === '5,5,5' && state.clock.speed === 5")
    assert tab.setting("train.lr") == 0.2


def test_the_address_stands_still_while_a_run_plays(visit):
    tab = visit(script=COUNTING_ADDRESSES)
    tab.page.wait_for_url("**/#recipe=*")
    tab.until(f"state.clock.step > {tab.step} + 130")
    assert len(tab.read("[...addresses].filter(Boolean)")) == 1
    tab.page.wait_for_url(f"**/#step={tab.pause()}&*")


def test_a_run_that_was_put_away_is_named_and_can_be_brought_back(tab):
    tab.open({"model": {"hidden": [2]}}, step=5)
    first = tab.read("state.outline.active")
    for rate in range(1, 9):
        tab.send("set", values={"train.lr": rate})
        tab.send("reset")
    expect(tab.page.locator("#notices")).to_contain_text("Put away to make room: “Hidden layers [2], rate 1”.")
    tab.show("Compare")
    tab.button("Hidden layers [2], rate 1, step 5").click()
    tab.until(f"state.outline.active === {first} && state.clock.step === 5")
    assert labels(tab) == ["rate 1"]
