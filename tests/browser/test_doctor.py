"""From a broken run to an applied fix, and from a map cell to its run."""

import re

from playwright.sync_api import expect

from tests.browser.test_own_data import choose, train

SMALL = {"data": {"name": "circles", "samples": 300}, "model": {"hidden": [8]}}
BLOWN = {
    "data": {"name": "sine", "samples": 300},
    "model": {"hidden": [8, 8]},
    "train": {"optimizer": "sgd", "lr": 0.05},
    "changes": [{"step": 100, "set": {"train.lr": 5}}],
}


def status(tab):
    return tab.page.get_by_test_id("status")


def highlighted(tab, chart):
    return tab.page.locator(".panel.highlighted").get_by_test_id(chart)


def test_from_a_broken_run_to_an_applied_fix(tab):
    tab.open(SMALL | {"model": {"hidden": [8], "bias": -10}}, step=80)
    expect(status(tab)).to_contain_text("100% of layer 1's units are dead")
    expect(status(tab)).to_contain_text("(As of step 80.)")
    expect(highlighted(tab, "dead-chart")).to_be_visible()

    tab.button("Try fixes").click()
    best = tab.page.get_by_role("dialog", name="Fixes").get_by_role("row").nth(1)
    promised = best.get_by_role("cell").nth(1).inner_text().split()[0]
    assert int(promised.rstrip("%")) > 95
    assert tab.serious_findings() == []
    best.get_by_role("button", name="Apply").click()

    tab.until("state.outline.runs.length > 1 && state.clock.playing && state.clock.step > 80")
    tab.send("pause")
    tab.go_to(2080)
    expect(status(tab)).to_contain_text(f"{promised} on validation data")
    expect(tab.page.locator(".panel.highlighted")).to_have_count(0)


def test_the_cause_appears_by_itself_and_stays_while_the_run_plays(tab):
    tab.open(SMALL, step=600)
    expect(tab.page.locator("#status-actions").get_by_role("button", name="Try fixes")).to_have_count(0)
    tab.send("set", values={"model.activation": "linear"})
    tab.go_to(900)
    cause = "The cause is “Activation” = Linear: without the change at step 600"
    expect(status(tab)).to_contain_text(cause)
    expect(tab.page.locator("#status-actions").get_by_role("button", name="Try fixes")).to_be_visible()

    tab.page.evaluate("""() => {
        window.rewrites = 0;
        const changed = { childList: true, characterData: true, subtree: true };
        new MutationObserver(() => window.rewrites++).observe(document.getElementById("status"), changed);
    }""")
    for step in range(910, 1000, 10):
        tab.go_to(step)
    assert tab.page.evaluate("window.rewrites") == 0

    tab.go_to(590)
    expect(status(tab)).not_to_contain_text("cause")
    expect(tab.page.locator(".panel.highlighted")).to_have_count(0)


def test_an_overflow_gets_its_cause_a_post_mortem_and_a_rewind(tab):
    tab.open(BLOWN, step=200)
    expect(status(tab)).to_contain_text(re.compile(r"Diverged at step 1\d\d: .* rate 5 is too high"))
    last = tab.step

    tab.button("Post-mortem").click()
    sheet = tab.page.get_by_role("dialog", name="Post-mortem")
    expect(sheet).to_contain_text("The last change before it was at step 100: rate 5.")
    expect(sheet.locator(".scatterlayer").first.locator(".trace")).to_have_count(8)
    tab.control("Slow motion").press("ArrowLeft")
    expect(sheet).to_contain_text(f"After step {last - 1},")
    tab.page.keyboard.press("Escape")

    tab.button("Try fixes").click()
    undo = tab.page.get_by_role("row").filter(has_text="Undo the change at step 100").first
    undo.get_by_role("button", name="Apply").click()
    tab.until("state.clock.step > 120 && state.clock.status === 'running'")
    assert tab.setting("train.lr") < 5


def test_fixes_and_sweeps_reach_a_visitors_own_data(tab, tmp_path):
    rows = [f"{n % 17 / 17:.2f},{n % 13 / 13:.2f},{'high' if n % 13 > 6 else 'low'}" for n in range(200)]
    (tmp_path / "own.csv").write_text("\n".join(["size,share,kind", *rows]))
    tab.button("Your own data").click()
    choose(tab, "Choose a file", tmp_path / "own.csv")
    train(tab)
    tab.pause()
    tab.send("reset", values={"model.init": "zeros"})
    tab.go_to(60)
    expect(status(tab)).to_contain_text("Every weight started at 0")
    tab.button("Try fixes").click()
    tab.button("Apply").first.click()
    tab.until("state.outline.settings['model.init'] === 'he' && state.outline.data.target === 'kind'")

    tab.show("Sweep")
    tab.button("Stop varying this").first.click()
    tab.type("Values to try", "0.01")
    expect(tab.page.get_by_test_id("sweep-ranking")).to_contain_text("100% accuracy")


def test_a_healthy_run_is_offered_nothing_and_plays_on(tab):
    tab.open(SMALL, step=500)
    tab.crawl()
    tab.send("play")
    tab.page.locator("#more-button").click()
    tab.button("Try fixes").click()
    expect(tab.page.get_by_role("dialog", name="Fixes")).to_contain_text("The doctor finds nothing wrong. None of")
    tab.until("!state.clock.playing")
    tab.page.keyboard.press("Escape")
    tab.until("state.clock.playing")


def test_the_doctor_can_be_silenced(tab):
    tab.open(SMALL | {"model": {"init": "zeros"}}, step=60)
    expect(status(tab)).to_contain_text("Every weight started at 0")
    silence = "async (quiet) => (await import('./static/js/features/doctor.js')).silenceDoctor(quiet)"
    tab.page.evaluate(silence, True)
    expect(status(tab)).to_contain_text("Accuracy:")
    expect(tab.button("Try fixes")).to_be_hidden()
    expect(tab.page.locator(".panel.highlighted")).to_have_count(0)
    tab.page.evaluate(silence, False)
    expect(highlighted(tab, "gradient-chart")).to_be_visible()


def test_from_a_map_cell_to_its_run(tab):
    tab.open(SMALL)
    tab.show("Sweep")
    gains, rates = tab.control("Values to try").all()
    gains.fill("0, 1")
    rates.fill("1e-6, 0.03")
    tab.control("Steps").fill("300")
    tab.button("Run the sweep").click()
    cells = tab.page.get_by_test_id("failure-map").get_by_role("button")
    expect(cells).to_have_text([re.compile(mark) for mark in ("clones", "clones", "too slow", r"^(9\d|100)% $")])
    assert tab.serious_findings() == []

    score = cells.nth(2).inner_text().split()[0]
    cells.nth(2).click()
    tab.until("state.clock.step === 300")
    assert (tab.setting("model.init_gain"), tab.setting("train.lr")) == (1, 1e-6)
    expect(status(tab)).to_contain_text("1e-6 is too low")
    tab.page.evaluate("async () => (await import('./static/js/features/doctor.js')).silenceDoctor(true)")
    expect(status(tab)).to_contain_text(f"{score} on validation data")


def test_a_sweep_is_checked_can_be_cancelled_and_ranks_random_draws(tab):
    tab.open(SMALL)
    tab.show("Sweep")
    tab.button("Stop varying this").first.click()
    tab.type("Values to try", "0.1, -1")
    expect(tab.page.locator(".sweep .error")).to_contain_text("Learning rate: should be")

    tab.control("Steps").fill("100,000")
    tab.type("Values to try", "0.1, 0.01, 0.001")
    expect(tab.page.locator(".sweep")).to_contain_text("0 of 3 runs")
    tab.button("Cancel").click()
    expect(tab.page.locator(".sweep")).to_contain_text("Cancelled.")

    tab.control("Search").select_option("random")
    for label, text in {"Draws": "4", "Seeds": "2", "Steps": "100"}.items():
        tab.control(label).fill(text)
    tab.type("Values to try", "0.0001..0.1")
    results = tab.page.get_by_test_id("sweep-ranking").locator("td:nth-child(2)", has_text="±")
    expect(results).to_have_count(4)
    scores = [int(text.split("%")[0]) for text in results.all_inner_texts()]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > scores[-1]


def test_the_range_test_suggests_a_rate_that_one_click_sets(tab):
    tab.open(SMALL | {"train": {"lr": 1e-6}})
    tab.show("Sweep")
    tab.button("Test rates").click()
    tab.page.get_by_role("button", name=re.compile(r"^Use 0\.")).click()
    tab.until("state.outline.settings['train.lr'] >= 0.005")
    expect(tab.page.get_by_test_id("range-chart").locator(".trace")).to_have_count(1)
