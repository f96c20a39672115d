"""A kind of layer that exists only in this file trains, passes the gradient check, is counted and is exported."""

from math import prod

import numpy as np
import pytest

from nablab_engine import Run, load, save
from nablab_engine.nn.activations import ActivationSpec
from nablab_engine.nn.dense import DenseSpec
from nablab_engine.nn.layer import Layer
from nablab_engine.nn.source import Call, sequential
from nablab_engine.nn.spec import Array, LayerCost, Spec
from nablab_engine.recipe import layer_specs
from tests.engine.exports import exported
from tests.engine.networks import Specimen
from tests.engine.runs import bits
from tests.engine.test_gradient_check import TOLERANCE, gradient_error

UNITS = 8
RECIPE = {"data": {"name": "moons", "samples": 200}}
TORCH_CLASS = """\
class Gated(nn.Linear):
    def __init__(self, inputs, units, gate):
        super().__init__(inputs, units)
        self.gate = gate

    def forward(self, x):
        return super().forward(x) * self.gate(x)"""


class Gated(Layer):
    """y = (Wᵀx + b) × G(x). The gate G is a branch, so x has two readers."""

    def __init__(self, x, gate, matrix, bias):
        super().__init__(x, gate.shape)
        self.gate, self.W, self.b = gate.read(), matrix, bias

    def forward(self):
        self.z = self.W.value.T @ self.x.value + self.b.value[:, None]
        np.multiply(self.z, self.gate.value, out=self.y.value)

    def backward(self):
        z_grad = self.y.grad * self.gate.value
        np.multiply(self.y.grad, self.z, out=self.gate.grad)
        np.matmul(self.x.value, z_grad.T, out=self.W.grad)
        z_grad.sum(axis=1, out=self.b.grad)
        np.matmul(self.W.value, z_grad, out=self.x.grad)


class GatedSpec(Spec):
    def __init__(self, input_shape, units):
        super().__init__(input_shape, (units,))
        self.inputs, self.units = prod(input_shape), units
        self.parameters = {"matrix": Array((self.inputs, units)), "bias": Array((units,), start=0.5)}
        self.branches = [[DenseSpec(input_shape, units), ActivationSpec((units,), "sigmoid")]]
        self.cost = LayerCost(multiplications=self.inputs * units, kept=units + self.inputs, temporary=2 * units)

    def build(self, x, context):
        return Gated(x, *context.branches, **context.parameters)

    def keras(self, export):
        dense = Call("layers.Dense", self.units, **export.options).holding(**export.arrays)
        return ["given = x", *export.branches[0], "gate, x = x, given", dense, "x = layers.Multiply()([gate, x])"]

    def torch(self, export):
        gate = sequential("nn.Sequential", export.branches[0])
        gated = Call("Gated", self.inputs, self.units, gate)
        gated.definition = TORCH_CLASS
        inner = {f"gate.{name}": array for name, array in gate.arrays.items()}
        return [gated.holding(weight=export.arrays["matrix"].T, bias=export.arrays["bias"], **inner)]


@pytest.fixture(autouse=True)
def gated_networks(monkeypatch):
    """No setting asks for the new kind, so every network here has two of it between two dense layers."""

    def specs_of(model, shape, outputs):
        return [DenseSpec(shape, UNITS), *[GatedSpec((UNITS,), UNITS)] * 2, DenseSpec((UNITS,), outputs)]

    monkeypatch.setattr(layer_specs, "specs_of", specs_of)


def test_it_learns_a_curved_boundary_and_each_of_its_layers_is_measured():
    run = Run(RECIPE)
    assert set(run.setup.architecture.layers[2].biases(run.state.weights)) == {0.5}
    found = run.advance(600).measure()
    assert found.train.accuracy > 0.95
    assert [layer.grad_norm > 0 for layer in found.layers] == [True] * 6
    assert [layer.activation for layer in run.layers[:3]] == ["Linear", "Sigmoid", "Linear"]


def test_it_can_be_frozen_rewound_and_saved(tmp_path):
    run = Run(RECIPE).advance(10).change({"train.frozen": [3]})
    before, layers = run.state.weights.copy(), run.setup.architecture.layers
    moved = run.advance(10).state.weights != before
    assert [layer.slot.of(moved).any() for layer in layers] == [True, True, False, True, True, True]
    save(run, tmp_path / "run.nablab")
    assert bits(load(tmp_path / "run.nablab").advance(5)) == bits(run.seek(3).seek(25))


def test_its_gradient_is_right_only_because_the_readers_gradients_are_added(monkeypatch):
    assert gradient_error({}) < TOLERANCE
    monkeypatch.setattr("nablab_engine.nn.layer.Tensor.add_gradients", lambda self: None)
    assert gradient_error({}) > 0.1


def test_its_cost_is_counted():
    run = Run(RECIPE)
    dense, gates = (2 + 1) * UNITS + (UNITS + 1), 2 * (UNITS + 1) * UNITS
    assert run.cost.step_multiplications == 32 * (dense + gates + 2 * UNITS * UNITS)

    net = Specimen({}, batch=100)
    net.backward(net.forward())
    tensors = [net.network.input, *(layer.y for layer in net.network.layers.values())]
    held = sum(array.size for tensor in tensors for array in (tensor.value, *tensor.reader_grads))
    held += sum(layer.z.size for layer in net.network.layers.values() if isinstance(layer, Gated))
    assert held <= 100 * net.architecture.floats_per_example < 1.5 * held


@pytest.mark.parametrize("framework", ["keras", "torch"])
def test_it_is_exported(framework, tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path))
    pytest.importorskip("jax" if framework == "keras" else "torch")
    pytest.importorskip(framework)
    run = Run(RECIPE).advance(50)
    rows = run.dataset.source.inputs[:20]
    with exported(run, tmp_path) as module:
        script = module(f"{framework}_model")
        np.testing.assert_allclose(script.predict(script.load_model(), rows), run.predict(rows), atol=1e-5)
