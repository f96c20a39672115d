"""The Network and Metrics tabs, and the deeper Health panels."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from nablab_engine import Run
from nablab_engine.probes.metrics import metrics
from nablab_engine.probes.signals import spreads, watch
from tests.reaching import reached

FOLDS = ["Signal by depth", "Gradients and updates", "Slopes and saturation", "Neuron life"]
SMALL = {"data": {"name": "circles"}, "model": {"hidden": [4, 3]}}


def chart(tab, name, expression, condition="true"):
    """An expression of a chart's Plotly `data` and `layout`, once a condition on them holds."""
    element = tab.page.get_by_test_id(f"{name}-chart")
    element.scroll_into_view_if_needed()
    script = f"({{ data, layout }}) => data?.length && ({condition}) && [{expression}]"
    return tab.page.wait_for_function(script, arg=element.element_handle()).json_value()[0]


def picture(tab, name):
    return tab.page.get_by_test_id(name).evaluate("(canvas) => canvas.toDataURL()")


def redrawn(tab, name, before):
    canvas = tab.page.get_by_test_id(name).element_handle()
    tab.page.wait_for_function("([canvas, before]) => canvas.toDataURL() !== before", arg=[canvas, before])


def score(tab, name):
    """The cells of one row of the scores: now, and on the test rows."""
    heading = tab.page.get_by_role("rowheader", name=name, exact=True)
    return tab.page.get_by_test_id("scores").get_by_role("row").filter(has=heading).get_by_role("cell")


def test_choosing_a_neuron_and_typing_its_weights_by_keyboard(tab):
    tab.open(SMALL, 50)
    tab.show("Network")
    expect(tab.page.get_by_test_id("edge-scale")).to_contain_text("Up to")
    output, diagram = picture(tab, "boundary"), tab.page.get_by_test_id("network")
    for key in ("ArrowRight", "ArrowDown", "ArrowRight"):
        diagram.press(key)
    expect(tab.page.get_by_role("heading", name="Layer 2, unit 2")).to_have_count(2)
    redrawn(tab, "boundary", output)
    assert tab.step == 50

    tab.type("Weight from input 3", "steep")
    expect(tab.page.locator(".inspector").get_by_role("alert")).to_contain_text("Should be a number")
    tab.type("Weight from input 3", "0,25")
    tab.type("Bias of this neuron", "-1e3")
    tab.until("state.outline.flags.length === 2")
    twin = Run(SMALL).advance(50).act("weight", layer=2, unit=2, input=3, value=0.25)
    twin.act("weight", layer=2, unit=2, value=-1000)
    loss = tab.computed(f"Run({twin.recipe.model_dump(mode='json')}).seek(50).measure().validation.loss")
    tab.until(f"curve('validation_loss').columns[0].at(-1) === {loss}")
    expect(tab.page.locator(".captions > div").nth(2)).to_contain_text(f"{twin.measure().layers[1].dead} dead")

    diagram.press("Escape")
    expect(tab.page.get_by_role("heading", name="Decision boundary")).to_be_visible()


def test_the_pointer_chooses_a_neuron_and_the_buttons_reshape_the_network(tab):
    tab.open({"model": {"hidden": [1]}})
    tab.show("Network")
    expect(tab.page.get_by_test_id("edge-scale")).to_contain_text("Up to")
    diagram = tab.page.get_by_test_id("network")
    box = diagram.bounding_box()
    diagram.click(position={"x": box["width"] / 2, "y": box["height"] / 2 - 27})  # on the one hidden neuron
    tab.until("String(state.picked.neuron) === '1,1'")
    tab.button("Let go of the neuron").click()

    expect(tab.button("Remove a unit from layer 1")).to_be_disabled()
    tab.button("Add a unit to layer 1").press("Enter")
    tab.page.keyboard.press("Enter")
    tab.button("Add a layer").click()
    tab.button("Remove a unit from layer 2").click()
    cells = ["1", "3", "9", "2", "2", "8", "output", "1", "3", "all", "", "20"]
    expect(reached(tab.page.get_by_test_id("parameters")).get_by_role("cell")).to_have_text(cells)
    tab.button("Remove the last layer").click()
    tab.until("String(state.outline.settings['model.hidden']) === '3'")


def test_edges_show_weights_or_gradients_and_the_pictures_follow_training(tab):
    tab.open(SMALL, 50)
    tab.show("Network")
    twin, scale = Run(SMALL).advance(50), tab.page.get_by_test_id("edge-scale")
    is_weight = twin.setup.architecture.weight_mask()
    expect(scale).to_have_text(f"Up to {abs(twin.state.weights[is_weight]).max():.2g}")
    tab.control("Edges").select_option("gradients")
    expect(scale).to_have_text(f"Up to {abs(twin.next_step().gradient[is_weight]).max():.2g}")
    before = picture(tab, "network")
    tab.go_to(100)
    redrawn(tab, "network", before)


def test_large_networks_are_summed_up_and_any_weight_can_be_reached(tab):
    tab.open({"model": {"hidden": [16] * 30}})
    tab.show("Network")
    expect(tab.page.get_by_test_id("edge-scale")).to_contain_text("Bars")
    tab.open({"data": {"name": "digits"}, "model": {"conv": [4], "hidden": [1024]}})
    tab.read("lab.pick({ neuron: [3, 1] })")
    tab.page.locator(".inspector").get_by_role("spinbutton").fill("1024")
    expect(tab.control("Weight from input 1,024")).to_be_visible()
    tab.read("lab.pick({ neuron: [2, 1024] })")
    expect(tab.page.locator(".captions")).to_contain_text("–1,024")
    tab.button("Add a filter to layer 1").click()
    tab.until("String(state.outline.settings['model.conv']) === '5'")


def test_the_dial_redraws_and_the_spread_follows_its_prediction(tab):
    recipe = {"model": {"hidden": [64] * 5, "init": "xavier"}, "train": {"lr": 0}}
    tab.open(recipe)
    tab.show("Health")
    tab.button("Signal by depth").press("Enter")
    predicted, measured = chart(tab, "spread", "data.map((trace) => trace.y)", "data[0].y.length === 5")
    assert measured == pytest.approx(spreads(watch(Run(recipe))))
    assert predicted == pytest.approx(measured, rel=0.5)
    assert chart(tab, "activations", "data.length") == 5
    tab.type("Dial", "2")
    doubled = chart(tab, "spread", "data.map((trace) => trace.y[4])", "data.every((trace) => trace.y[4] > 0.3)")
    assert doubled == pytest.approx([32 * predicted[4], 32 * measured[4]], rel=1e-4)


def test_gradients_update_ratios_the_rate_and_slopes(tab):
    model = {"hidden": [8, 8], "activations": {2: "tanh"}}
    recipe = {"model": model, "train": {"warmup": 20, "schedule": "cosine", "decay_steps": 40}}
    tab.open(recipe, 40)
    tab.show("Health")
    tab.button("Gradients and updates").click()
    ratios = [layer.update_ratio for layer in Run(recipe).advance(40).measure().layers]
    assert chart(tab, "update-ratio", "[data[0].y, layout.shapes[0].y0]") == [pytest.approx(ratios), 1e-3]
    rates = dict(zip(*chart(tab, "rate", "[data[0].x, data[0].y]"), strict=True))
    assert [rates[0], rates[20], rates[40]] == pytest.approx([0.0005, 0.01, 0.005])
    assert chart(tab, "gradient-sizes", "[data.length, layout.yaxis.type]") == [3, "log"]

    tab.button("Slopes and saturation").click()
    assert 0.2 < chart(tab, "saturation", "data[0].y[0]") < 0.8
    assert chart(tab, "slope", "Math.min(...data[1].y)") == 0
    tab.control("Whose activation to draw").select_option(label="Layer 2: Tanh")
    z, a = chart(tab, "slope", "[data[1].x, data[1].y]", "data[1].y[0] < 0")
    assert a == pytest.approx(np.tanh(z))


def test_the_life_chart_shows_the_dead_and_the_button_revives_them(tab):
    tab.open({"model": {"hidden": [8], "bias": -50}}, 20)
    tab.show("Health")
    tab.button("Neuron life").click()
    assert chart(tab, "life", "data[0].z.flatMap((row) => [...row])") == [100] * 8 * 21
    tab.button("Revive the dead units").click()
    expect(tab.button("Revive the dead units")).to_be_disabled()
    last = chart(tab, "life", "data[0].z.map((row) => row.at(-1))", "!data[0].z[0].at(-1) && layout.annotations")
    assert last == [0] * 8
    assert chart(tab, "life", "layout.annotations[0].text") == "revived units"


def test_the_threshold_moves_the_scores_and_the_boundary(tab):
    recipe = {"data": {"name": "fraud", "samples": 2000, "split": [0.5, 0.3, 0.2]}, "model": {"hidden": [8]}}
    twin = Run(recipe).advance(200)
    tab.open(recipe, 200)
    tab.show("Metrics")
    expect(score(tab, "Majority baseline")).to_have_text(["98.0%"])
    expect(score(tab, "Recall")).to_have_text([f"{metrics(twin).recall:.1%}"])
    before = picture(tab, "boundary")
    tab.type("Threshold", "2")
    expect(tab.page.get_by_text("Should be between 0 and 1.")).to_be_visible()
    tab.type("Threshold", "0,03")
    tab.page.get_by_role("slider", name="cut-off").press("ArrowLeft")
    low = metrics(twin, threshold=0.02)
    cells = tab.page.get_by_test_id("confusion").locator("tr + tr td")
    expect(cells).to_have_text([str(count) for count in low.confusion.ravel()])
    expect(score(tab, "Recall")).to_have_text([f"{low.recall:.1%}"])
    redrawn(tab, "boundary", before)
    # An earlier threshold may have had the same recall, so it is the precision that is waited for.
    assert chart(tab, "precision", "data[2].x[0]", f"data[2].y[0] === {low.precision}") == low.recall
    assert np.trapezoid(*chart(tab, "roc", "[data[1].y, data[1].x]")) == pytest.approx(low.ranking.auc, abs=0.005)
    tab.page.get_by_label("Score on").select_option("train")
    expect(score(tab, "F1")).to_have_text([f"{metrics(twin, 'train', 0.02).f1:.1%}"])


def test_the_test_scores_are_shown_only_on_request_and_each_look_is_counted(tab):
    recipe, looks = {"data": {"name": "sine"}}, tab.page.get_by_test_id("test-looks")
    tab.open(recipe, 30)
    tab.show("Metrics")
    twin = Run(recipe).advance(30)
    now, test = (f"{metrics(twin, split).mse:.3g}" for split in ("validation", "test"))
    expect(score(tab, "MSE")).to_have_text([now])
    expect(looks).to_have_text("Not seen yet")
    predicted = tab.computed(f"metrics(Run({recipe}).advance(30)).predicted.tolist()")
    assert chart(tab, "fit", "data[1].y") == pytest.approx(predicted)
    tab.button("Reveal the test scores").click()
    expect(score(tab, "MSE")).to_have_text([now, test])
    tab.go_to(60)
    expect(score(tab, "MSE")).to_have_text([f"{metrics(twin.seek(60)).mse:.3g}", test])

    tab.open(recipe | {"seed": 1})
    expect(score(tab, "MSE")).to_have_count(1)
    tab.button("Reveal the test scores").click()
    expect(looks).to_contain_text("Seen 2 times")
    tab.open({"data": {"split": [0.5, 0.5, 0]}})
    expect(tab.button("Reveal the test scores")).to_be_disabled()


def test_many_classes_have_a_curve_each(tab):
    recipe = {"data": {"name": "penguins", "target": "island"}}
    tab.open(recipe, 20)
    tab.show("Metrics")
    tab.page.get_by_label("Curves for").select_option(label="Torgersen")
    twin = Run(recipe).advance(20)
    auc = metrics(twin, positive=twin.dataset.classes.index("Torgersen")).ranking.auc
    expect(score(tab, "ROC AUC")).to_have_text([f"{auc:.3f}"])
    expect(tab.control("Threshold")).to_be_hidden()


def test_only_what_is_open_is_computed_and_watching_changes_nothing(visit):
    tab = visit(height=2200)
    recipe = {"model": {"hidden": [8, 8], "norm": "batch", "dropout": 0.2}}
    tab.show("Health")
    tab.open(recipe)
    tab.read("(window.seen = new Set(), lab.on('view', ({ key }) => seen.add(JSON.parse(key)[0])))")
    views = ["activations", "gradient_sizes", "slopes", "lives", "diagram", "metrics"]
    for at, name in enumerate([*FOLDS, "Network", "Metrics"]):
        assert not set(tab.read("[...seen]")) & set(views[at:])
        (tab.button(name) if name in FOLDS else tab.page.get_by_role("tab", name=name)).click()
        tab.until(f"seen.has('{views[at]}')")
        tab.send("play", until=10 * at + 10)
        tab.until(f"curve('batch_loss').steps.at(-1) === {10 * at + 10}")
    assert (
        tab.read("curve('batch_loss').columns[0]")
        == tab.trained(Run(recipe), 60).history["batch_loss"].values.tolist()
    )


def each_view(tab):
    """Show each tab in turn with everything in it drawn."""
    tab.show("Health")
    for fold in FOLDS:
        tab.button(fold).click()
    expect(tab.page.locator("#deeper .js-plotly-plot")).to_have_count(9)
    yield "Health"
    tab.show("Network")
    tab.page.get_by_test_id("network").press("ArrowDown")
    expect(tab.control("Bias of this neuron")).to_have_value(re.compile(r"\d"))
    yield "Network"
    tab.show("Metrics")
    expect(tab.page.locator("#metrics-view .js-plotly-plot").first).to_be_visible()
    yield "Metrics"


@pytest.mark.parametrize(("depth", "width", "theme"), [(2, 1440, "dark"), (30, 390, "light")])
@pytest.mark.long
def test_no_view_has_a_serious_accessibility_fault_or_is_wider_than_the_screen(visit, depth, width, theme):
    tab = visit(width=width, height=4400, color_scheme=theme)
    tab.open({"model": {"hidden": [8] * depth}}, 5)
    for view in each_view(tab):
        assert tab.serious_findings() == [], view
        assert tab.read("document.documentElement.scrollWidth") == width, view


@pytest.mark.parametrize(
    ("model", "words"), [({"hidden": [8] * 8, "init_gain": 1e6}, "overflow"), ({"hidden": []}, "No hidden layers")]
)
def test_what_cannot_be_drawn_is_said_in_words(visit, model, words):
    tab = visit(height=2400)
    tab.open({"data": {"name": "sine"}, "model": model}, 5)
    for view in each_view(tab):
        if view == "Health":
            expect(tab.page.locator("#deeper .panel").nth(1)).to_contain_text(words)
        expect(tab.page.locator("#views")).not_to_contain_text(re.compile("NaN|Infinity|null"), use_inner_text=True)


def test_a_playground_link_opens_and_a_malformed_one_names_its_key(visit, server):
    tab = visit(f"{server.url}#dataset=xor&networkShape=5,2&regularization=L2&regularizationRate=0.01")
    tab.until("state.outline.settings['data.name'] === 'playground_xor'")
    assert (tab.setting("model.hidden"), tab.setting("train.l2")) == ([5, 2], 0.005)
    expect(tab.page.locator("#notices")).to_contain_text("is 0.005 here")
    tab.button("Share").click()
    tab.type("Open a link from nablab or TensorFlow Playground", "https://playground.tensorflow.org/#batchSize=ten")
    expect(tab.page.get_by_text("batchSize: should be a whole number")).to_be_visible()
