"""Steering a running network from the first screen."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from nablab_engine import Run
from nablab_engine.links import read_link
from tests.reaching import reached


def plotted(tab, chart, expression):
    """Wait until something holds of a chart's Plotly `data` and `layout`."""
    tab.page.wait_for_function(
        f"""() => {{
            const {{ data, layout }} = document.querySelector("[data-testid={chart}]");
            return data && ({expression});
        }}"""
    )


def train_to(tab, step):
    """Play the last stretch to a fixed step, since what holds at one step may not hold at the next."""
    tab.go_to(step - 50)
    tab.control("Speed").select_option("max")
    tab.send("play", until=step)
    tab.until(f"state.clock.step === {step} && !state.clock.playing")
    tab.until(f"curve('batch_loss').steps.at(-1) >= {step}")  # curves may come a frame after the clock


def last(tab, name):
    """A curve's latest row by the step on screen."""
    row = f"curve('{name}').steps.findLastIndex((step) => step <= state.clock.step)"
    return np.array(tab.read(f"curve('{name}').columns.map((column) => column[{row}])"))


def engine_twin(tab):
    """What the engine makes of the page's own link."""
    link = tab.read("state.outline.runs.find((run) => run.id === state.outline.active).link")
    return tab.trained(Run(read_link(link)[0]), tab.step)


def test_it_opens_training_with_everything_on_one_screen(tab):
    tab.until("state.clock.step > 5")
    assert tab.read("state.clock.playing")
    for name in ("boundary", "loss-chart", "gradient-chart", "dead-chart", "status", "step"):
        expect(tab.page.get_by_test_id(name)).to_be_in_viewport(ratio=0.99)
    train_to(tab, 800)
    expect(tab.page.get_by_test_id("step")).to_have_text(f"{tab.step:,}")
    assert last(tab, "validation_accuracy") > 0.95


def test_the_main_controls_can_be_found_by_name_alone(tab):
    for label in ("Learning rate", "Optimiser", "Initialisation", "Speed"):
        expect(tab.page.get_by_label(label)).to_have_count(1)


def test_rate_optimiser_and_initialisation_change_mid_run(tab):
    tab.until("state.clock.step > 10")
    run = tab.read("state.outline.active")

    tab.type("Learning rate", "0,003")
    tab.until("curve('rate').columns[0].at(-1) === 0.003")
    tab.control("Optimiser").select_option("sgd")
    # Under SGD each update is the rate times the gradient, which is a small part of what Adam takes.
    tab.until("state.outline.applied === 2 && curve('update_ratio').columns[1].at(-1) < 3e-4")
    tab.until("state.clock.step > state.outline.flags[1].step")  # changes at one step share a label
    tab.control("Initialisation").select_option("zeros")
    tab.until("curve('grad_norm').columns[0].at(-1) === 0")
    expect(tab.page.get_by_text("Exactly 0 in 3 of 3 layers")).to_be_visible()

    flags = tab.read("state.outline.flags")
    assert [flag["label"] for flag in flags] == ["rate 0.003", "SGD", "Zeros"]
    assert 10 < flags[0]["step"] <= flags[1]["step"] <= flags[2]["step"]
    tab.until(f"state.clock.step > {flags[2]['step']} + 5")
    assert tab.read("state.outline.active") == run
    plotted(tab, "loss-chart", "layout.annotations.some((label) => label.text === 'Zeros')")


def test_the_charts_show_the_engines_numbers(tab):
    tab.open({"seed": 3, "model": {"hidden": [8, 8, 8], "bias": -0.5}}, step=77)
    layers = engine_twin(tab).measure().layers
    run = f"Run(read_link({tab.read('lab.activeRun().link')!r})[0]).seek({tab.step})"
    norms = tab.computed(f"[layer.grad_norm for layer in {run}.measure().layers]")
    plotted(tab, "gradient-chart", f"String(data[0].y) === String({norms})")
    assert any(layer.dead for layer in layers)
    plotted(tab, "dead-chart", f"String(data[0].y) === String({[layer.dead / 8 for layer in layers[:-1]]})")


def test_the_boundary_has_each_class_where_the_network_puts_it(tab):
    tab.open({"data": {"name": "blobs"}}, step=100)
    expect(tab.page.get_by_test_id("boundary")).to_have_attribute("data-step", "100")
    lower_left, upper_right = tab.page.get_by_test_id("boundary").evaluate(
        """(canvas) => [[0.2, 0.8], [0.8, 0.2]].map(([x, y]) =>
            [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data])"""
    )
    assert list(engine_twin(tab).predict([[-1.5, -1.5], [1.5, 1.5]]) > 0.5) == [False, True]
    assert lower_left[0] > lower_left[2] + 50  # orange
    assert upper_right[2] > upper_right[0] + 50  # blue


def test_typed_values_leave_a_flag(tab):
    typed = [
        ("Learning rate", "3e-4", "train.lr", 0.0003),
        ("Gain", "2", "model.init_gain", 2),
        ("Batch size", "1,000", "train.batch_size", 1000),
        ("Clip gradient", " 0,5 ", "train.clip_norm", 0.5),
    ]
    for count, (label, text, key, value) in enumerate(typed, 1):
        tab.type(label, text)
        tab.until(f"state.outline.flags.length === {count}")
        assert tab.setting(key) == value


def test_a_bad_value_is_explained_beside_its_control_and_changes_nothing(tab):
    tab.open({"data": {"name": "sine"}}, step=5)
    for text, words in [("fast", "Should be a number"), ("-1", "greater than or equal to 0")]:
        tab.type("Learning rate", text)
        expect(tab.page.locator("[id='train.lr-error']")).to_contain_text(words)
    tab.control("Loss").select_option("cross_entropy")
    expect(tab.page.locator("[id='train.loss-error']")).to_contain_text("needs probabilities")
    expect(tab.control("Loss")).to_have_value("auto")
    tab.type("Depth", "65")
    expect(tab.page.get_by_text("from 0 to 64")).to_be_visible()
    assert (tab.step, tab.setting("train.lr"), tab.read("state.outline.flags")) == (5, 0.01, [])


def test_pause_step_reset_redraw_and_new_seed(tab):
    tab.until("state.clock.step > 3")
    tab.button("Pause").click()
    expect(tab.button("Play")).to_be_visible()
    step = tab.send("arrive")
    tab.button("Step").click()
    tab.page.locator("h1").click()
    tab.page.keyboard.press("ArrowRight")
    expect(tab.page.get_by_test_id("step")).to_have_text(f"{step + 2:,}")

    tab.button("Redraw weights").click()
    tab.until(f"state.clock.drawn_at === {step + 2}")
    tab.type("Learning rate", "0.5")
    tab.button("Reset").click()
    tab.until("state.clock.step === 0 && state.outline.flags.length === 0")
    assert tab.setting("train.lr") == 0.5
    seed = tab.setting("seed")
    tab.button("New seed").click()
    tab.until(f"state.outline.settings.seed === {seed + 1}")

    tab.page.locator("h1").click()
    tab.page.keyboard.press("Space")
    tab.until("state.clock.step > 0")


@pytest.mark.long
def test_depth_width_and_every_data_set(tab):
    tab.type("Depth", "3")
    tab.until("state.outline.layers.length === 4")
    tab.type("Width", "5")
    tab.until("String(state.outline.settings['model.hidden']) === '5,5,5'")
    tab.control("Loss").select_option("cross_entropy")
    for thumbnail in tab.page.locator(".data-sets button[value]").all():
        reached(thumbnail).click()
        tab.until(f"state.outline.settings['data.name'] === '{thumbnail.get_attribute('value')}'")
        tab.until("state.clock.step > 2")
        usual_rate = 0.003 if tab.setting("model.blocks") else 0.01
        assert tab.setting("train.lr") == (0.001 if tab.setting("data.name") == "fashion" else usual_rate)
    reached(tab.page.locator(".data-sets button[value=spiral]")).click()
    tab.until("state.outline.settings['data.name'] === 'spiral'")
    assert tab.setting("train.lr") == 0.01
    tab.type("Depth", "0")
    tab.until("state.outline.layers.length === 1 && state.clock.step > 2")


def test_vanishing_gradients_and_their_cure(tab):
    tab.crawl()
    tab.button("Vanishing gradients").click()
    tab.until("state.outline.layers.length === 11")
    train_to(tab, 200)
    plotted(tab, "gradient-chart", "data[0].y[0] / data[0].y[10] < 1e-5")
    assert last(tab, "validation_accuracy") < 0.6

    tab.control("Activation").select_option("relu")
    tab.until("state.outline.applied === 1")
    train_to(tab, 1000)
    assert last(tab, "validation_accuracy") > 0.95
    plotted(tab, "gradient-chart", "data[0].y[0] / data[0].y[10] > 1e-2")


def test_exploding_gradients_and_their_cure(tab):
    tab.button("Exploding gradients").click()
    tab.until("state.clock.status === 'diverged'")
    divergence = engine_twin(tab).advance().state.divergence
    expect(tab.page.get_by_test_id("status")).to_contain_text(f"step {divergence.step}")
    expect(tab.page.get_by_test_id("status")).to_contain_text(f"layer {divergence.layer}")
    expect(tab.page.get_by_text("Last finite picture")).to_be_visible()
    plotted(tab, "gradient-chart", "data[0].y.every((norm) => norm > 1e5)")

    tab.button("Go on from redrawn weights").click()
    tab.until(f"state.clock.divergence?.step > {divergence.step}")
    tab.button("Start again with these settings").click()
    tab.until(f"state.clock.divergence?.step === {divergence.step}")

    tab.control("Initialisation").select_option("he")
    tab.until("state.clock.step > 10")
    train_to(tab, 2000)
    assert last(tab, "validation_loss") < 0.06


def test_dying_relus_and_their_cure(tab):
    def dead_share():
        return last(tab, "stuck").sum() / sum(tab.setting("model.hidden"))

    tab.crawl()
    tab.button("Dying ReLUs").click()
    tab.until("state.outline.flags.length === 2")
    train_to(tab, 900)
    assert dead_share() > 0.5
    assert last(tab, "validation_accuracy") < 0.75

    tab.button("Redraw weights").click()
    tab.until("state.outline.applied === 3")
    train_to(tab, 1800)
    assert dead_share() < 0.3
    assert last(tab, "validation_accuracy") > 0.95


def test_points_are_drawn_and_erased_while_it_trains(tab):
    rows = tab.read("state.outline.data.rows.train")
    picture = tab.page.get_by_test_id("boundary")
    expect(picture).to_have_attribute("data-step", re.compile(r"\d"))
    tab.button("Draw points of 1").click()
    picture.click(position={"x": 20, "y": 20})
    tab.until(f"state.outline.data.rows.train === {rows + 1}")
    ((x1, x2, target),) = tab.setting("data.points")
    assert (x1 < -2, x2 > 2, target) == (True, True, 1)

    tab.button("Erase points").click()
    picture.click(position={"x": 22, "y": 20})
    picture.click()
    tab.until(f"state.outline.data.rows.train < {rows}")
    assert tab.setting("data.points") == []
    assert tab.read("state.outline.runs.length") == 1


def test_every_folded_control_reaches_the_run(tab):
    tab.open({"model": {"hidden": [6, 6]}}, step=3)
    tab.control("Schedule").select_option("step")
    typed = {
        "Samples": ("data.samples", 300),
        "Noise": ("data.noise", 0.2),
        "Label noise": ("data.label_noise", 0.1),
        "Imbalance": ("data.imbalance", 0.5),
        "Scale of x₂": ("data.input_scale", 100),
        "Residual": ("model.residual", 0.5),
        "Hidden bias": ("model.bias", -0.1),
        "Output bias": ("model.output_bias", 2),
        "Warm-up": ("train.warmup", 10),
        "Decay steps": ("train.decay_steps", 50),
        "Decay factor": ("train.decay_factor", 0.5),
        "β₁": ("train.beta1", 0.8),
        "ε": ("train.epsilon", 1e-6),
        "Dropout": ("model.dropout", 0.2),
        "L1": ("train.l1", 0.001),
        "L2": ("train.l2", 0.002),
        "Weight decay": ("train.weight_decay", 0.1),
    }
    for label, (_, value) in typed.items():
        tab.type(label, str(value))
    tab.type("Class weights", "1, 3")
    tab.control("Balance classes").check()
    tab.button("Freeze layer 2").click()
    tab.control("Layer 1").select_option("tanh")
    tab.until(f"state.outline.applied === {len(typed) + 5}")
    assert tab.step == 3

    tab.control("Normalisation").select_option("batch")
    tab.until("state.clock.step === 0")
    tab.button("sin x₁").click()
    tab.until("state.outline.data.shape[0] === 3")
    expected = dict(typed.values()) | {
        "train.class_weights": [1, 3],
        "train.balance_classes": True,
        "train.frozen": [2],
        "model.activations": {"1": "tanh"},
        "model.norm": "batch",
    }
    assert {key: tab.setting(key) for key in expected} == expected


def test_early_stopping_offers_the_best_weights(tab):
    overfit = {"data": {"name": "gauss", "samples": 120, "split": [0.5, 0.5, 0]}, "train": {"patience": 30}}
    tab.open(overfit, step=5000)
    expect(tab.page.get_by_test_id("status")).to_contain_text("Stopped early")
    best = engine_twin(tab).state.best
    assert last(tab, "validation_loss") > best.loss
    tab.button("Restore the best weights").click()
    tab.until(f"curve('validation_loss').columns[0].at(-1) === {best.loss}")


@pytest.mark.long
def test_a_reload_keeps_the_run_and_another_visitor_has_their_own(visit):
    mine, theirs = visit(), visit()
    theirs.crawl()
    mine.go_to(20)
    mine.type("Learning rate", "0.07")
    mine.until("state.outline.applied === 1")
    mine.go_to(321)
    runs = mine.read("state.outline.runs")
    mine.page.reload()
    mine.ready()
    expect(mine.page.get_by_test_id("step")).to_have_text("321")
    expect(mine.control("Learning rate")).to_have_value("0.07")
    assert mine.read("state.outline.runs") == runs
    expect(theirs.control("Learning rate")).to_have_value("0.01")


def test_a_zoom_survives_updates(tab):
    plotted(tab, "loss-chart", "true")
    box = tab.page.get_by_test_id("loss-chart").bounding_box()
    tab.page.mouse.move(box["x"] + 100, box["y"] + 60)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + 300, box["y"] + 200, steps=4)
    tab.page.mouse.up()
    tab.until(f"state.clock.step > {tab.step} + 30")
    plotted(tab, "loss-chart", f"layout.xaxis.range[0] > 0 && data[0].x.at(-1) >= {tab.step}")
    tab.button("Zoom out").click()
    plotted(tab, "loss-chart", "layout.xaxis.range[0] === 0")


@pytest.mark.parametrize("options", [{}, {"color_scheme": "dark"}, {"width": 390, "height": 800}])
def test_it_is_accessible_and_fits(visit, options):
    tab = visit(**options)
    tab.open({}, step=50)
    tab.page.get_by_text("All settings").click()
    assert tab.serious_findings() == []
    assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_there_is_a_way_back_to_the_defaults(tab):
    defaults = tab.read("state.outline.settings")
    tab.button("Vanishing gradients").click()
    expect(tab.control("Activation")).to_have_value("sigmoid")
    tab.button("Back to the defaults").click()
    expect(tab.control("Activation")).to_have_value("relu")
    assert tab.read("state.outline.settings") == defaults
