"""The microscope's numbers: right by hand, right by finite differences, and those of the real run."""

import math
import re

import numpy as np
import pytest

from nablab_engine import InputError, Recipe, Run
from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.losses import LOSSES
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.probes.microscope.example import Example, Weight
from nablab_engine.probes.microscope.graph import Graph
from nablab_engine.probes.microscope.update import loss_along_step, next_updates
from tests.engine.runs import bits
from tests.engine.test_mathematics import on_paper

FIRST = Weight(layer=1, unit=1, input=1)
SMALL = {"data.name": "moons", "data.samples": 100, "model.hidden": (3, 2), "model.activation": "tanh"}
THREE = {"data.name": "blobs", "data.classes": 3}
DIGITS = {"data.name": "digits", "model.hidden": (6,)}
DISTANCES = [name for name in LOSSES if name != "cross_entropy"]
WHOLE = {
    **{name: {"model.activation": name} for name in ACTIVATIONS},
    **{f"{loss} of a value": {"data.name": "sine", "train.loss": loss} for loss in DISTANCES},
    **{f"{loss} of two classes": {"train.loss": loss} for loss in LOSSES},
    **{f"{loss} of three classes": {**THREE, "train.loss": loss} for loss in LOSSES},
    "tanh output": {"model.output": "tanh"},
    "class weights": {**THREE, "train.class_weights": (2, 3, 4)},
    "weighted MSE": {"train.class_weights": (2, 3), "train.loss": "mse"},
    "no hidden layer": {"model.hidden": ()},
    "dropout": {"model.dropout": 0.5},
}
FOLLOWED = {
    "wide": {"model.hidden": (30, 30)},
    "deep": {**THREE, "model.hidden": (3,) * 8},
    "batch norm": {"model.norm": "batch", "model.input_norm": True},
    "layer norm": {"model.norm": "layer", "model.hidden": (5, 5)},
    "residual": {"model.hidden": (4, 4, 4), "model.residual": 0.5},
    "a scaled target": {"data.name": "wine", "data.task": "regression"},
    "ten classes": DIGITS,
    "ten classes under MSE": {**DIGITS, "train.loss": "mse"},
    "convolutions": {**DIGITS, "model.conv": (2, 3), "model.norm": "batch", "model.pool": "average"},
}
FUNCTIONS = {
    "ln": math.log,
    "exp": math.exp,
    "sqrt": math.sqrt,
    "abs": abs,
    "sign": np.sign,
    "clip": np.clip,
    "sigmoid": lambda z: 1 / (1 + math.exp(-z)),
    "tanh": math.tanh,
    "huber": lambda e: e * e / 2 if abs(e) <= 1 else abs(e) - 0.5,
    "shrink": lambda w, by: np.sign(w) * max(abs(w) - by, 0),
}


def trained(settings, steps=7):
    return Run(Recipe().updated({**SMALL, **settings}), dtype=np.float64).advance(steps)


def worked_step(rate):
    return on_paper([[2, 1]], [[[0.5], [0.5]], [[2], [-1]]], lr=rate)


def next_update(run, weight):
    return next_updates(run, [weight])[0]


def worked_out(rule, values):
    """What a learner would get from a rule with a calculator."""
    text = re.sub(r"√(\S+)", r"sqrt(\1)", rule)
    text = re.sub(r"[^\s()²^,−]+", lambda found: f"({values[found[0]]})" if found[0] in values else found[0], text)
    return eval(text.translate(str.maketrans({"×": "*", "−": "-", "²": "**2", "^": "**", "½": "0.5"})), FUNCTIONS)


def test_the_worked_step_forward_and_backward():
    graph = Graph(Example(worked_step(0.05)), FIRST)
    assert {wire.name: (wire.value, wire.gradient) for wire in graph.wires.values()} == {
        "x₁": (2, None),
        "w₁": (0.5, 4),
        "b₁": (0.5, 2),
        "z₁": (1.5, 2),
        "h₁": (1.5, 2),
        "w₂": (2, 1.5),
        "b₂": (-1, 1),
        "ŷ": (2, 1),
        "L": (0.5, 1),
    }


@pytest.mark.parametrize(
    ("rate", "weights", "values"),
    [
        (0.05, [0.3, 0.4, 1.925, -1.05], [1, 1, 0.875, 0.0078125]),
        (0.1, [0.1, 0.3, 1.85, -1.1], [0.5, 0.5, -0.175, 0.6903125]),
    ],
)
def test_the_worked_step_through_the_update(rate, weights, values):
    run = worked_step(rate)
    updates = next_updates(run, [Weight(layer, 1, source) for layer in (1, 2) for source in (1, 0)])
    assert [update.lines[-1].value for update in updates] == pytest.approx(weights)
    found = loss_along_step(run)
    assert (found.before, found.after) == pytest.approx((0.5, values[-1]))
    assert np.interp([0.05, 0.1], found.rates, found.losses) == pytest.approx([0.0078125, 0.6903125])
    graph = Graph(Example(run.advance()), FIRST)
    assert [graph.wires[name].value for name in ("z₁", "h₁", "ŷ", "L")] == pytest.approx(values)


def test_the_worked_nudge():
    nudge = Example(worked_step(0.05)).nudge(FIRST, 0.001)
    assert (nudge.sum, nudge.output, nudge.loss) == pytest.approx((1.502, 2.004, 0.504008))
    assert (nudge.one_sided, nudge.central) == pytest.approx((4.008, 4))


@pytest.mark.parametrize("name", WHOLE | FOLLOWED)
def test_every_gradient_is_arriving_gradient_times_local_slope(name):
    run = trained((WHOLE | FOLLOWED)[name])
    for layer in range(1, len(run.setup.architecture.layers) + 1):
        example = Example(run, number=layer)
        for weight in (example.steepest(layer), Weight(layer, 1, 0)):
            graph = Graph(example, weight)
            assert graph.whole == (name in WHOLE)
            for wire in graph.wires.values():
                if wire.paths and not wire.elsewhere:
                    arriving = sum(graph.wires[path.via].gradient * path.slope for path in wire.paths)
                    assert wire.gradient == pytest.approx(arriving, rel=1e-9, abs=1e-14), wire.name
                if wire.weight:
                    assert wire.gradient == pytest.approx(example.nudge(wire.weight, 1e-6).central, abs=1e-7)


@pytest.mark.parametrize("name", [name for name in WHOLE if name not in ACTIVATIONS])
def test_the_rules_that_are_shown_give_the_numbers_that_are_shown(name):
    for number in (1, 2):  # one example of each class
        graph = Graph(Example(trained(WHOLE[name]), number), FIRST)
        values = graph.given | {wire.name: wire.value for wire in graph.wires.values()}
        for wire in graph.wires.values():
            if wire.rule:
                assert worked_out(wire.rule.replace("Tanh", "tanh"), values) == pytest.approx(wire.value)
            for path in wire.paths:
                if not {"∂", "′"} & set(path.rule):
                    assert worked_out(path.rule, values) == pytest.approx(path.slope)


def test_a_filters_weight_is_followed_to_a_pixel_where_it_really_multiplies_x():
    example = Example(trained(FOLLOWED["convolutions"]))
    weight = Weight(layer=2, unit=3, input=12)
    graph, sums = Graph(example, weight), example.network.stages[1].sums
    before = sums.value.copy()
    example.weights[weight.position(example.setup)] += 1
    example.network.forward(example.x)
    x = sums.value - before
    pixel = np.abs(x * sums.grad).argmax()
    assert (graph.wires["x"].value, graph.wires["z"].value) == pytest.approx((x.item(pixel), before.item(pixel)))


def test_the_examples_gradients_average_to_the_step_that_training_takes():
    run = trained({**THREE, "train.batch_size": 1000, "train.class_weights": (1, 2, 3)})
    rows = len(run.dataset.train)
    mean = np.mean([Example(run, number).gradient[0] for number in range(1, rows + 1)])
    update = next_update(run, FIRST)
    assert (update.examples, update.given["g"]) == (rows, pytest.approx(mean))


@pytest.mark.parametrize("weight", [FIRST, Weight(2, 2, 0)], ids=["a weight", "a bias"])
@pytest.mark.parametrize("penalty", [0, 0.02])
@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_the_updates_arithmetic_leads_to_the_runs_next_weight(optimiser, penalty, weight):
    penalties = dict.fromkeys(["train.l1", "train.l2", "train.weight_decay", "train.clip_norm"], penalty)
    run = trained({"train.optimizer": optimiser, "train.warmup": 20, "model.dropout": 0.1, **penalties})
    update = next_update(run, weight)
    values = dict(update.given)
    for line in update.lines:
        values[line.name] = worked_out(line.rule, values)
        assert line.value == pytest.approx(values[line.name], rel=1e-9), line
    assert values["w"] == pytest.approx(run.advance().state.weights[weight.position(run.setup)], rel=1e-9)


def test_a_frozen_weight_has_no_update():
    assert next_update(trained({"train.frozen": (1,)}), FIRST).lines == []


def test_the_loss_along_the_step_is_the_loss_that_another_rate_would_give():
    run = trained({"train.batch_size": 1000})
    found = loss_along_step(run)
    for rate, loss in list(zip(found.rates, found.losses, strict=True))[::10]:
        assert run.fork().change({"train.lr": rate}).advance().measure().train.loss == pytest.approx(loss)


def test_looking_leaves_the_run_bit_for_bit_the_same():
    settings = {"model.norm": "batch", "model.dropout": 0.2}
    watched = trained(settings, steps=0)
    for _ in range(10):
        example = Example(watched)
        Graph(example, FIRST), example.nudge(FIRST, 1), next_update(watched, FIRST), loss_along_step(watched)
        watched.advance()
    assert bits(watched) == bits(trained(settings, steps=10))


@pytest.mark.parametrize(
    ("number", "weight", "message"),
    [(81, FIRST, "from 1 to 80"), (1, Weight(4, 1, 1), "no layer 4"), (1, Weight(1, 4, 1), "has 3 units")],
)
def test_a_missing_example_or_weight_is_named(number, weight, message):
    with pytest.raises(InputError, match=message):
        Graph(Example(trained({}), number), weight)
