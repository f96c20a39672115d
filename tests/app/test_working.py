"""Every line that the Backprop tab prints holds on a calculator."""

import pytest

from nablab.workspace.views.backprop import Microscope
from nablab_engine import Recipe, Run
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.training.arithmetic import steady_arithmetic
from tests.calculator import calculate, holds
from tests.engine.test_microscope import DIGITS, FOLLOWED, SMALL, THREE, WHOLE

ALONE = {"data.name": "points", "data.points": [[2, 1]], "data.standardize": False, "train.optimizer": "sgd"}
ALONE |= {"model.hidden": [1], "model.activation": "relu", "model.weights": [[[0.5], [0.5]], [[2], [-1]]]}
ALONE |= {"train.loss": "half_mse", "train.lr": 0.1}
PENALTIES = dict.fromkeys(["train.l1", "train.l2", "train.weight_decay", "train.clip_norm"], 0.02)
SCHEDULED = {"train.warmup": 7, "train.schedule": "cosine"}
ORDINARY = {
    **WHOLE,
    **FOLLOWED,
    **{name: {"train.optimizer": name} for name in OPTIMISERS},
    **{f"{name} with penalties": {"train.optimizer": name, **PENALTIES, **SCHEDULED} for name in OPTIMISERS},
    **{f"one example with {key}": {**ALONE, key: value} for key, value in PENALTIES.items()},
    "one example": ALONE,
    "one example, partly frozen": {**ALONE, "train.frozen": [2]},
    "frozen under momentum": {"train.frozen": [1, 3], "train.optimizer": "momentum"},
    "balanced classes": {**THREE, "data.imbalance": 0.7, "train.balance_classes": True},
    "ten weighted classes": {**DIGITS, "train.class_weights": [1 + n / 7 for n in range(10)]},
    "a slow rate": {"train.lr": 1e-5, "train.beta2": 0.99999},
    "layer norm over filters": {**DIGITS, "model.conv": [2], "model.norm": "layer"},
}
EXTREME = {
    "sure of itself": {**THREE, "train.lr": 0.3, "model.activation": "relu"},
    "confidently wrong": {"model.output_bias": 40, "train.lr": 1e-4},
    "vanishing": {"model.hidden": [3] * 30, "model.activation": "sigmoid"},
    "huge logits": {**DIGITS, "model.init_gain": 40, "model.activation": "relu"},
    "overflowing": {**THREE, "model.hidden": [4] * 20, "model.init_gain": 1e20, "model.activation": "linear"},
}


@steady_arithmetic()
def look(run, **fields):
    return Microscope(**fields).look(run)


def run_of(settings):
    return Run(Recipe().updated(SMALL | settings))


def traces(settings):
    run = run_of(settings)
    for step, example, nudge in [(0, 1, 0.001), (3, 2, 1), (40, 3, 1e-6), (150, 4, 0.1)]:
        run.seek(step)
        yield look(run, example=example, nudge=nudge)
        yield look(run, example=example + 4, layer=9, unit=1, input=example % 2)


def lines_of(trace):
    lines = [equation.working for equation in trace["equations"]] + [line for _, line in trace["update"]["lines"]]
    return [line for line in lines if line.rule]


def sums_in_tables(trace):
    """The arithmetic that the two tables invite, each with its printed result."""
    (_, weight), *rows = trace["nudge"]
    rows = dict(rows)
    (now, above), (_, below) = rows["L"].split(" → "), rows["L, other way"].split(" → ")
    size = "(({1}) − ({0}))".format(*weight.split(" → "))
    yield f"({above} − {now}) / {size}", rows["ΔL / nudge"]
    yield f"({above} − {below}) / (2 × {size})", rows["Both ways"]
    if table := trace["softmax"]:
        for k, (own, p, gradient) in enumerate(
            zip(table["logits"], table["chances"], table["gradients"], strict=True)
        ):
            yield "1 / (" + " + ".join(f"exp({logit} − ({own}))" for logit in table["logits"]) + ")", p
            if table["rule"]:
                numbers = {"c": table["c"], "p": p, "y": str(int(k == trace["label"]))}
                yield table["rule"].translate(str.maketrans(numbers)), gradient


def wrong_sums(trace):
    sums = [(line.numbers, line.result) for line in lines_of(trace) if line.numbers] + list(sums_in_tables(trace))
    return [pair for pair in sums if "overflow" not in "".join(pair) and not holds(*pair)]


@pytest.mark.parametrize(
    ("numbers", "result", "right"),
    [
        ("2 − 0.1 × 1.5", "2", False),
        ("−ln(0.9997)", "3.364e-4", False),
        ("−ln(0.99966366)", "3.364e-4", True),
        ("1 − 1", "−3.36e-4", False),
        ("0.01 × (−2) / (√(4e-8) + (1e-8))", "−100", True),
    ],
)
def test_the_calculator_tells_a_false_line_from_a_true_one(numbers, result, right):
    assert holds(numbers, result) == right


@pytest.mark.parametrize("name", ORDINARY)
def test_every_line_has_its_numbers_and_holds(name):
    found = list(traces(ORDINARY[name]))
    assert [pair for trace in found for pair in wrong_sums(trace)] == []
    lines = [line for trace in found for line in lines_of(trace)]
    # A line goes without only where 32-bit numbers cancel, which is rare but depends on the machine.
    assert sum(not line.numbers for line in lines) <= 0.02 * len(lines)


@pytest.mark.parametrize("name", EXTREME)
def test_no_line_is_false_where_the_numbers_are_extreme(name):
    assert [pair for trace in traces(EXTREME[name]) for pair in wrong_sums(trace)] == []


@pytest.mark.parametrize("name", ["one example", "one example, partly frozen", "adamw with penalties"])
def test_each_new_weight_is_the_one_that_the_next_step_gives(name):
    run = run_of(ORDINARY[name])
    updates = [each for each in look(run)["equations"] if each.phase == "Update"]
    after = {wire.name: wire.value for column in look(run.advance())["columns"] for wire in column}
    assert [each.wire for each in updates if not holds(repr(after[each.wire]), each.working.result)] == []
    assert [each.wire for each in updates if each.step == "frozen"] == ["w₂", "b₂"] * ("frozen" in name)


@pytest.mark.parametrize("name", ["class weights", "cross_entropy of three classes", "mae of three classes"])
def test_the_softmax_table_ends_with_the_gradient_of_each_logit(name):
    trace = look(run_of(ORDINARY[name]).seek(5))
    gradients = [wire.gradient for column in trace["columns"] for wire in column if wire.name.startswith("o")]
    assert [float(calculate(cell)) for cell in trace["softmax"]["gradients"]] == pytest.approx(gradients, rel=0.005)
