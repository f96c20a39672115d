"""Every choice of `model.output`, on every task: against PyTorch, and in all that reads a prediction."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nablab.workspace.views.boundary import Boundary
from nablab_engine import InputError, Recipe, Run
from nablab_engine.arrays import by_class
from nablab_engine.nn.heads import OUTPUTS
from nablab_engine.probes.boundary import plane_of
from nablab_engine.probes.metrics import metrics
from nablab_engine.probes.microscope.calculator import compiled
from nablab_engine.probes.microscope.example import Example, Weight
from nablab_engine.probes.microscope.graph import Graph
from tests.engine.exports import exported

TASKS = {"regression": {"data.name": "sine"}, "binary": {}, "multiclass": {"data.classes": 3}}
CASES = [(task, output) for task in TASKS for output in OUTPUTS if output != "tanh"]
WITH_CLASSES = [case for case in CASES if case[0] != "regression"]


def run_of(task, output, dtype=np.float64, **train):
    values = {"data.samples": 60, "model.hidden": [4], "model.activation": "tanh", "model.output": output}
    values |= {"model.output_bias": 0.3} | {f"train.{name}": value for name, value in train.items()}
    return Run(Recipe().updated(values | TASKS[task]), dtype=dtype)


@pytest.mark.parametrize("loss", ["auto", "mse"])
@pytest.mark.parametrize(("task", "output"), CASES)
def test_the_loss_and_its_gradient_are_pytorchs(task, output, loss):
    torch = pytest.importorskip("torch")
    functional, run = torch.nn.functional, run_of(task, output, loss=loss)
    objective, y = run.setup.objective, run.dataset.train.y
    sums = np.random.default_rng(0).normal(0.3, 1, (run.dataset.outputs, len(y)))
    z, labels = torch.tensor(sums.T, requires_grad=True), torch.tensor(y)
    heads = {"linear": z, "sigmoid": z.sigmoid(), "softmax": z.softmax(1), "relu": z.relu()}
    p = z.softmax(1).softmax(1) if output == "softmax_twice" else heads[output]
    wanted = functional.one_hot(labels.long()).double() if task == "multiclass" else labels[:, None]
    if task == "regression" or loss == "mse":
        expected = functional.mse_loss(p, wanted)
    elif task == "binary":
        expected = functional.binary_cross_entropy(p.clamp(1e-7, 1 - 1e-7), wanted)
    elif output == "softmax_twice":  # this is the mistake as people make it
        expected = functional.cross_entropy(z.softmax(1), labels.long())
    else:
        expected = functional.cross_entropy(p.clamp(1e-7, 1 - 1e-7).log(), labels.long())
    expected.backward()
    assert objective.losses(sums, y).mean() == pytest.approx(expected.item(), rel=1e-7)
    gradient = objective.loss.gradient(sums, objective.targets(y), np.empty_like(sums))
    assert_allclose(gradient.T / len(y), z.grad.numpy(), rtol=1e-6, atol=1e-10)


@pytest.mark.parametrize(("task", "output"), [*zip(TASKS, ["linear", "sigmoid", "softmax"], strict=True)])
def test_naming_the_tasks_own_output_changes_nothing(task, output):
    named, auto = (run_of(task, name).advance(20).state.weights for name in (output, "auto"))
    assert named.tobytes() == auto.tobytes()


def test_tanh_needs_two_classes():
    with pytest.raises(InputError, match="tanh needs two classes"):
        run_of("multiclass", "tanh")


@pytest.mark.parametrize(("task", "output"), WITH_CLASSES)
def test_accuracy_metrics_and_the_boundary_follow_the_predictions(task, output):
    run = run_of(task, output, np.float32).advance(30)
    split = run.dataset.validation
    chances = by_class(run.evaluator.predict(split.x))
    assert chances.min() >= 0
    assert_allclose(chances.sum(axis=1), 1, rtol=1e-6)
    accuracy = np.mean(chances.argmax(axis=1) == split.y)
    assert run.measure().validation.accuracy == metrics(run).accuracy == accuracy
    grid = plane_of(run.dataset).grid(8)
    odds = np.exp(Boundary()._values(run, grid).T)
    drawn = odds / odds.sum(axis=1, keepdims=True) if task == "multiclass" else (odds / (1 + odds))[:, 0]
    assert_allclose(drawn, run.evaluator.predict(grid), atol=0.01)


@pytest.mark.parametrize("loss", ["auto", "mse"])
@pytest.mark.parametrize(("task", "output"), CASES)
def test_the_microscopes_rules_and_gradients_are_right(task, output, loss):
    run = run_of(task, output, loss=loss).advance(5)
    for number in (1, 2, 3):
        example = Example(run, number)
        graph = Graph(example, Weight(1, 1, 1))
        values = graph.given | {wire.name: wire.value for wire in graph.wires.values()}
        for wire in graph.wires.values():
            if wire.rule:
                assert compiled(wire.rule)[1](values | wire.given) == pytest.approx(wire.value), wire.rule
            if wire.paths:
                arriving = sum(graph.wires[path.via].gradient * path.slope for path in wire.paths)
                assert wire.gradient == pytest.approx(arriving, abs=1e-12), wire.name
            if wire.weight:
                assert wire.gradient == pytest.approx(example.nudge(wire.weight, 1e-6).central, abs=1e-6)


@pytest.mark.parametrize("framework", ["torch", "keras"])
@pytest.mark.parametrize(
    ("task", "output"),
    [("regression", "softmax"), ("regression", "relu"), ("binary", "linear"), ("multiclass", "softmax_twice"),
     ("multiclass", "sigmoid")],
)  # fmt: skip
@pytest.mark.filterwarnings("ignore:You are using a softmax over axis")
def test_an_exported_script_trains_and_predicts_alike(task, output, framework, tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    pytest.importorskip("jax" if framework == "keras" else "torch")
    pytest.importorskip(framework)
    run = run_of(task, output, np.float32, optimizer="sgd", lr=0.02, batch_size=1000)
    rows = run.dataset.source.inputs[:20]
    with exported(run, tmp_path) as imported:
        script = imported(f"{framework}_model")
        model = script.load_model()
        script.train(model, *script.processing.load_data(), epochs=3)
        assert_allclose(script.predict(model, rows), run.advance(3).predict(rows), atol=1e-4)
