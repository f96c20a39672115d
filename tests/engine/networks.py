"""Small random networks of every kind, for the gradient check and for comparison with PyTorch."""

import numpy as np

from nablab_engine.nn.activations import ACTIVATIONS
from nablab_engine.nn.network import Network, Vectors
from nablab_engine.recipe import Model
from nablab_engine.recipe.layer_specs import architecture_of

DENSE = {"hidden": (5, 5, 5), "activation": "tanh"}
CONV = {"conv": (3, 4), "hidden": (4,), "activation": "tanh"}
MODELS = {
    "no hidden layer": {"hidden": ()},
    **{name: {**DENSE, "activation": name} for name in ACTIVATIONS},
    "activation by layer": {**DENSE, "activations": {2: "gelu"}},
    "batch norm": {**DENSE, "norm": "batch"},
    "layer norm": {**DENSE, "norm": "layer"},
    "input norm": {**DENSE, "input_norm": True},
    "dropout": {**DENSE, "dropout": 0.3},
    "residual": {**DENSE, "hidden": (3, 3, 5, 5, 5), "residual": 0.7},
    "all of dense": {**DENSE, "norm": "batch", "input_norm": True, "dropout": 0.3, "residual": 0.7},
    "max pool": CONV,
    "max pool after ReLU": {**CONV, "activation": "relu"},
    "average pool": {**CONV, "pool": "average"},
    "no pool": {**CONV, "conv": (2, 1), "pool": "none"},
    "global max pool": {**CONV, "pool": "none", "global_pool": "max"},
    "global average pool": {**CONV, "global_pool": "average"},
    "convolution with layer norm": {**CONV, "norm": "layer"},
    "all of convolution": {**CONV, "norm": "batch", "input_norm": True, "dropout": 0.3},
}
OUTPUTS = 3


class Specimen:
    """A network with random weights, statistics and inputs. Every pass drops the same units."""

    def __init__(self, model, training=True, batch=6, outputs=OUTPUTS, dtype=np.float64, shape=None):
        self.rng, self.masks = np.random.default_rng(0), np.random.default_rng(1)
        self.first_mask = self.masks.bit_generator.state
        self.model = Model.check(model)
        self.architecture = architecture_of(self.model, shape or ((2, 7, 9) if self.model.conv else (3,)), outputs)
        self.weights = self.rng.normal(0, 0.5, self.architecture.parameters).astype(dtype)
        self.gradient = np.full_like(self.weights, np.nan)
        self.statistics = self.rng.uniform(0.5, 1.5, self.architecture.statistics).astype(dtype)
        self.x = self.rng.normal(size=(batch, np.prod(self.architecture.input_shape)))
        vectors = Vectors(self.weights, self.gradient, self.statistics)
        self.network = Network(self.architecture, vectors, batch, training, self.masks)

    def forward(self):
        self.masks.bit_generator.state = self.first_mask
        return self.network.forward(self.x)

    def backward(self, arriving):
        self.network.output.grad[...] = arriving
        self.network.backward()
        return self.gradient
