"""Rewinding, forking, comparing and sharing in the page."""

import re

import pytest
from playwright.sync_api import expect

from nablab_engine import Run
from tests.browser.test_first_screen import engine_twin, plotted
from tests.servers import Server

SPIKED = {"model": {"dropout": 0.1}, "changes": [{"step": 100, "set": {"train.lr": 0.5}}]}


def picture(tab, step):
    canvas = tab.page.get_by_test_id("boundary")
    expect(canvas).to_have_attribute("data-step", str(step))
    return canvas.evaluate("(canvas) => canvas.toDataURL()")


def scrub(tab, step):
    tab.control("Timeline").fill(str(step))
    expect(tab.page.get_by_test_id("step")).to_have_text(f"{step:,}")


def names(tab):
    return tab.read("state.outline.runs.map((run) => run.name)")


def test_scrubbing_moves_every_panel_to_the_very_same_state(tab):
    tab.open(SPIKED, step=60)
    then = picture(tab, 60)
    tab.go_to(700)
    assert picture(tab, 700) != then
    expect(tab.control("Learning rate")).to_have_value("0.5")

    scrub(tab, 60)
    assert picture(tab, 60) == then
    expect(tab.control("Learning rate")).to_have_value("0.01")
    norms = tab.computed(f"[layer.grad_norm for layer in Run({SPIKED}).advance(60).measure().layers]")
    plotted(tab, "gradient-chart", f"String(data[0].y) === String({norms})")
    assert tab.read("state.clock.furthest") == 700


def test_a_change_in_the_past_forks_and_undo_takes_it_back(tab):
    tab.open(SPIKED, step=300)
    old = tab.read("state.outline.active")
    scrub(tab, 80)
    tab.control("Optimiser").select_option("sgd")
    tab.until(f"state.outline.active !== {old} && state.clock.places[{old}].step === 300")
    assert tab.read("state.outline.flags") == [{"step": 80, "label": "SGD"}]
    tab.go_to(200)

    tab.show("Compare")
    table = tab.page.get_by_role("group", name="Settings that differ")
    expect(table.get_by_role("rowheader")).to_contain_text(["Optimiser", "Learning rate"])
    expect(table).not_to_contain_text("Activation")

    tab.button("Undo").click()
    tab.until("state.clock.step === 80 && state.outline.flags.length === 0")
    expect(tab.control("Optimiser")).to_have_value("adam")
    tab.button(f"Open run {old}").click()
    expect(tab.page.get_by_test_id("step")).to_have_text("300")


def test_what_if_i_had_not_trains_the_unchanged_twin(tab):
    tab.open(SPIKED, step=256)
    tab.button("Step 100: rate 0.5").click()
    tab.button("What if I had not?").click()
    unchanged = tab.trained(Run({"model": SPIKED["model"]}), 256).history["validation_loss"].values[-1]
    twin = "data.find((trace) => trace.name === 'Without rate 0.5')"
    plotted(tab, "loss-chart", f"{twin}?.y.at(-1) === {unchanged}")
    tab.go_to(512)
    plotted(tab, "loss-chart", f"{twin}.x.at(-1) === 512")


def test_a_race_gives_each_rival_its_own_rate(tab):
    tab.open({}, step=20)
    tab.show("Compare")
    tab.button("Race…").click()
    tab.control("Rate for SGD").fill("0,25")
    tab.button("Start the race").click()
    tab.until("state.outline.runs.filter((run) => run.linked).length === 3")
    assert names(tab)[-2:] == ["SGD, rate 0.25", "Momentum, rate 0.03"]
    tab.until("state.outline.runs.every((run) => !run.linked || state.clock.places[run.id].step > 40)")


def test_seeds_show_as_a_median_and_a_band(tab):
    tab.open({}, step=128)
    tab.show("Compare")
    tab.button("Try 5 seeds").click()
    losses = tab.computed("sorted(Run({'seed': n}).advance(128).measure().validation.loss for n in range(5))")
    for name, loss in [("lowest", losses[0]), ("median of 5", losses[2]), ("highest", losses[4])]:
        plotted(tab, "loss-chart", f"data.find((trace) => trace.name === '{name}')?.y.at(-1) === {loss}")
    assert tab.serious_findings() == []


def test_a_runs_name_stays_text_and_a_ninth_run_is_refused(tab):
    name = '<a href="x">b</a>'
    tab.open({}, step=30)
    first = tab.read("state.outline.active")
    tab.show("Compare")
    tab.type(f"Name of run {first}", name)
    for _ in range(7):
        tab.send("fork")
    expect(tab.page.get_by_test_id("loss-chart")).to_contain_text(name)
    expect(tab.page.locator("main a[href=x], main svg a")).to_have_count(0)

    tab.button("Fork").click()
    expect(tab.page.locator("#notices")).to_contain_text("8 runs is the most")
    tab.button(f"Remove run {first}").click()
    tab.until("state.outline.runs.length === 7")


def test_a_long_replay_shows_progress_and_can_be_cancelled(tab):
    tab.send("open", recipe={}, step=500_000_000)
    expect(tab.page.get_by_test_id("status")).to_contain_text("of 500,000,000")
    tab.button("Cancel").click()
    tab.until("!state.clock.replay && state.clock.step > 0")


@pytest.mark.long
def test_the_address_is_a_link_that_a_second_browser_replays(visit):
    mine = visit()
    mine.open(SPIKED, step=150)
    mine.send("act", change={"action": "draw", "points": [[1, 1, 0]]})
    mine.go_to(222)
    mine.page.wait_for_url("**/#step=222&*")
    mine.button("Share").click()
    expect(mine.page.get_by_role("dialog")).to_be_visible()
    assert re.sub(r"show=[\w-]+&", "", mine.control("Link to this run").input_value()) == mine.page.url

    theirs = visit(mine.page.url)
    assert picture(theirs, 222) == picture(mine, 222)
    assert theirs.read("state.outline.flags") == mine.read("state.outline.flags")
    assert theirs.read("state.outline.runs.length") == 1


def test_a_bad_link_is_explained_and_leaves_the_run_alone(tab):
    tab.open(SPIKED, step=120)
    tab.page.wait_for_url("**/#step=120&*")
    link = tab.page.url
    tab.button("Share").click()
    for bad, words in [(link[:-3], "cut off"), (link.replace("recipe=2.", "recipe=9."), "newer")]:
        tab.page.get_by_label("Open a link").fill(bad)
        tab.page.get_by_label("Open a link").press("Enter")
        expect(tab.page.get_by_role("dialog")).to_contain_text(words)
    assert (tab.step, tab.setting("train.lr")) == (120, 0.5)


@pytest.mark.only("server")
@pytest.mark.long
def test_it_carries_on_with_its_forks_when_the_server_is_killed(visit, tmp_path):
    with Server(tmp_path) as server:
        tab = visit(server.url)
        tab.open(SPIKED, step=400)
        scrub(tab, 90)
        tab.type("Learning rate", "0.02")
        tab.until("state.outline.flags[0].step === 90")
        tab.go_to(250)
        before = picture(tab, 250), names(tab), tab.read("state.clock.places")

        server.kill()
        expect(tab.page.get_by_test_id("status")).to_contain_text("connection is lost")
        with server.restarted():
            tab.until("state.connection === 'open'")
            tab.send("arrive")
            tab.until("!state.clock.replay")
            assert (picture(tab, 250), names(tab), tab.read("state.clock.places")) == before
            tab.go_to(346)
            loss = engine_twin(tab).measure().validation.loss
            tab.until(f"curve('validation_loss').columns[0].at(-1) === {loss}")
            tab.page.close()
    while_dead = ("WebSocket connection", "ERR_CONNECTION_REFUSED")
    tab.problems[:] = [problem for problem in tab.problems if not any(words in problem for words in while_dead)]


def test_a_double_click_forks_once(tab):
    tab.open({}, step=20)
    before = tab.read("state.outline.runs.length")
    tab.show("Compare")
    tab.button("Fork").dblclick()
    tab.go_to(10)
    tab.until("state.clock.step === 10")
    assert tab.read("state.outline.runs.length") == before + 1
