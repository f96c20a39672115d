"""The guide says only what holds of the run on screen, whatever has happened to the page."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from nablab.lessons.drills import SHOWN_STEPS, drill_numbered
from nablab_engine.doctor.findings import KINDS
from tests.guides import at_full_speed, guide, reload, revealed, start

DEAD = next(number for number in range(1, 11) if drill_numbered(number).kind == "dead_units")
# This notes each frame in which the settings of a run, or the doctor's words, could be seen.
SPY = """
window.seen = new Set();
(function look() {
    if (document.querySelector("#status")?.dataset.tone === "warn") seen.add("doctor");
    const hasRun = document.querySelector("[data-testid=step]")?.textContent > "0";
    if (hasRun && document.querySelector("#control-groups")?.checkVisibility()) seen.add("settings");
    requestAnimationFrame(look);
})();
"""


def start_drill(tab, number):
    tab.read(f"localStorage.setItem('drills-done', '{number - 1}')")
    at_full_speed(tab)
    tab.button("Drills").click()
    expect(guide(tab)).to_contain_text(f"Drill {number}")
    tab.until(f"state.clock.step === {SHOWN_STEPS} && !state.clock.playing")


def reload_slowly(tab):
    """The lessons' own code arrives last, after the run has been drawn and the doctor has had its chance."""
    held = []
    tab.page.route("**/features/lessons.js*", lambda route: held.append(route))
    tab.page.reload(wait_until="commit")
    expect(tab.page.locator("button", has_text="Try fixes")).to_be_attached()
    expect(tab.page.get_by_test_id("status")).not_to_have_text("Connecting…")
    tab.page.evaluate("""async () => {
        const { send } = await import("./static/js/core/connection.js");
        for (let round = 0; round < 5; round++) await send("arrive").then(() => new Promise(requestAnimationFrame));
    }""")
    held[0].continue_()
    tab.page.unroute("**/features/lessons.js*")
    tab.ready()


@pytest.mark.long
def test_an_unanswered_drill_keeps_its_secret_through_a_reload_and_out_of_the_address(visit):
    tab = visit(script=SPY)
    tab.until("location.hash")
    start_drill(tab, DEAD)
    tab.until("!location.hash")
    reload_slowly(tab)
    expect(guide(tab)).to_contain_text("what is it?")
    assert (tab.read("[...seen]"), urlsplit(tab.page.url).fragment) == ([], "")

    tab.button(KINDS["dead_units"]).click()
    tab.button("That is my answer").click()
    tab.until("seen.size === 2 && location.hash")


def test_undo_stays_in_the_drill_and_an_answered_one_reopens_with_its_repair(tab):
    start_drill(tab, DEAD)
    tab.button(KINDS["symmetry"]).click()
    tab.button("That is my answer").click()
    tab.type("Learning rate", "0.05")
    tab.until("state.outline.applied")
    tab.button("Next drill").click()
    expect(guide(tab)).to_contain_text(f"Drill {DEAD + 1}")
    expect(tab.button("Undo")).to_be_hidden()

    tab.button("Previous drill").click()
    expect(guide(tab)).to_contain_text(f"You said “{KINDS['symmetry']}”. In fact: {KINDS['dead_units']}.")
    assert tab.setting("train.lr") == 0.05
    assert f"Drill {DEAD + 1}" not in tab.read("state.outline.runs.map((run) => run.name)")


def test_a_presented_drill_shows_its_charts_and_follows_the_clicker(visit):
    tab = visit(width=1280, height=720)
    start_drill(tab, DEAD)
    tab.button("Present").click()
    reload(tab)
    expect(tab.button("Stop presenting")).to_be_visible()
    for chart in ("boundary", "loss-chart", "gradient-chart", "dead-chart"):
        expect(tab.page.get_by_test_id(chart)).to_be_in_viewport(ratio=0.99)
    tab.page.keyboard.press("PageDown")
    expect(guide(tab)).to_contain_text("A whole layer is dead")
    tab.page.keyboard.press("PageDown")
    expect(guide(tab)).to_contain_text(f"Drill {DEAD + 1}")


@pytest.mark.only("server")  # on the site, nothing trains during a reload
def test_a_scene_that_ends_during_a_reload_is_revealed(tab):
    start(tab, "vanishing-gradients")
    tab.send("set_speed", speed=1)
    # The scene sets its own speed, so the page itself pauses it, in the first frame that it plays.
    tab.read("lab.on('clock', () => state.clock.playing && state.clock.until === 300 && send('pause'))")
    tab.button("Run it").click()
    expect(guide(tab)).to_contain_text("Paused before step 300")
    tab.page.evaluate("addEventListener('pagehide', () => lab.send('seek', { step: 300 }))")
    reload_slowly(tab)
    assert "layer 1" in revealed(tab, 0).lower()


def test_a_reveal_stands_only_over_its_own_run(tab):
    start(tab, "one-step")
    tab.button("Run it").click()
    text = revealed(tab, 0)
    tab.go_to(5)
    expect(guide(tab)).to_contain_text("Training loss, at step 1")
    tab.type("Learning rate", "0.01")
    expect(guide(tab)).to_contain_text("The run has changed since")
    tab.button("Undo").click()
    assert revealed(tab, 0) == text

    tab.button("Dying ReLUs").click()
    expect(guide(tab)).to_contain_text("not the lesson's")
    tab.pause()
    reload(tab)
    expect(guide(tab)).to_contain_text("not the lesson's")
    expect(tab.page.get_by_test_id("lesson-figure")).to_have_count(0)
    tab.button("Run it again").click()
    assert revealed(tab, 0) == text


def test_the_line_of_the_first_lesson_stays_on_the_chart(tab):
    start(tab, "one-step")
    canvas = "document.querySelector('[data-testid=boundary]')"
    inked = f"{canvas}.getContext('2d').getImageData(0, 0, {canvas}.width, {canvas}.height).data.some(Boolean)"
    lowest = "Number(document.querySelector('.axis.upright span').textContent.replace('−', '-'))"
    for position, line in enumerate([-0.36, -1.2]):
        guide(tab).locator(".primary").click()
        revealed(tab, position)
        tab.until(f"{lowest} < {line} && {inked}")


def test_dying_relus_name_the_cure_only_after_the_spike(tab):
    status = tab.page.get_by_test_id("status")
    tab.send("set_speed", speed=1)
    tab.button("Dying ReLUs").click()
    expect(status).to_contain_text("At step 300 the learning rate jumps")
    expect(status).not_to_contain_text("redraw")
    reload(tab)
    expect(status).to_contain_text("At step 300 the learning rate jumps")
    tab.go_to(400)
    expect(status).to_contain_text("redraw the weights")
    expect(tab.page.locator(".panel.highlighted").get_by_test_id("dead-chart")).to_be_visible()


def test_a_twin_under_another_loss_is_named_over_the_steps_where_it_is_drawn(tab):
    start(tab, "outliers")
    for position in range(2):
        guide(tab).locator(".primary").click()
        revealed(tab, position)
    tab.show("Compare")  # only a wide chart has names on its lines
    # One expression reads both, since a redraw replaces the chart's elements.
    box = (
        "[...document.querySelectorAll('[data-testid=loss-chart] text')].find((text) => {}.test(text.textContent))"
    )
    name, tick = (f"{box.format(words)}?.getBoundingClientRect()" for words in ("/other loss/", "/^500$/"))
    tab.until(f"{name}?.right < {tick}?.right")


def test_a_scene_with_no_steps_to_run_leaves_the_speed_alone(tab):
    start(tab, "memorising-noise")
    tab.button("Run it").click()
    revealed(tab, 0)
    tab.send("set_speed", speed=200)
    tab.button("Fix: Restore the best weights").click()
    revealed(tab, 1)
    assert tab.read("state.clock.speed") == 200
