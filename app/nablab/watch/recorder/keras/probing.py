"""Keras shows no gradients or activations, so a probe computes them on some of the script's rows.

The probe runs in a stateless scope, where nothing that it does can change a variable or a seed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import keras
import numpy as np

from nablab.watch.recorder.predictions import Expected, Prediction
from nablab.watch.recorder.samples import Array

ROWS_BYTES, MOST_ROWS = 64_000_000, 8192
LARGEST_PROBE = 256  # rows
# By a loss's name without underscores: what it expects, and what it expects with from_logits.
EXPECTED: dict[str, tuple[Expected, Expected]] = {
    "categoricalcrossentropy": ("probabilities", "logits"),
    "sparsecategoricalcrossentropy": ("probabilities", "logits"),
    "binarycrossentropy": ("binary probabilities", "binary logits"),
    "meansquarederror": ("values", "values"),
    "meanabsoluteerror": ("values", "values"),
    "huber": ("values", "values"),
}


def array(tensor: Any) -> Array:
    return tensor.to_numpy() if hasattr(tensor, "to_numpy") else keras.ops.convert_to_numpy(tensor)


def layers_of(model: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for layer in model.layers:
        if isinstance(layer, keras.Model):
            yield from layers_of(layer, f"{prefix}{layer.name}.")
        elif not isinstance(layer, keras.layers.InputLayer):
            yield prefix + layer.name, layer


def matrices(layer: Any) -> list[Any]:
    return [each for each in layer.trainable_weights if len(each.shape) > 1 and "bias" not in each.name]


def activation_of(layer: Any) -> str:
    if isinstance(layer, keras.layers.ReLU | keras.layers.Softmax | keras.layers.LeakyReLU | keras.layers.ELU):
        return "leaky_relu" if getattr(layer, "negative_slope", 0) else type(layer).__name__.lower()
    name = (
        "" if isinstance(layer, keras.layers.RNN) else getattr(getattr(layer, "activation", None), "__name__", "")
    )
    return "" if name == "linear" else name


@dataclass
class Rows:
    """Some of the training rows, in an order of their own."""

    x: Any
    y: Any
    count: int

    @classmethod
    def of(cls, x: Any, y: Any, count: int) -> "Rows":
        size = sum(part[:1].nbytes for part in keras.tree.flatten((x, y)))
        chosen = np.random.default_rng(0).permutation(count)[: min(MOST_ROWS, ROWS_BYTES // size or 1)]

        def some(part: Array) -> Array:
            return part[chosen].astype(np.float32) if part.dtype.kind in "fOb" else part[chosen]

        return cls(keras.tree.map_structure(some, x), keras.tree.map_structure(some, y), len(chosen))

    def batch(self, number: int, size: int) -> tuple[Any, Any]:
        rows = (number * size + np.arange(min(size, self.count))) % self.count
        return keras.tree.map_structure(lambda part: part[rows], (self.x, self.y))


def prediction(model: Any, output: Any, y: Any, activation: str = "", where: str = "") -> Prediction | None:
    """Return None unless the model has one output and a standard loss. The shapes may still not match."""
    loss = model.loss[0] if isinstance(model.loss, list) and len(model.loss) == 1 else model.loss
    if not (isinstance(output, np.ndarray) and isinstance(y, np.ndarray)) or isinstance(loss, list | tuple | dict):
        return None
    loss = keras.losses.get(loss)
    name = getattr(loss, "__name__", type(loss).__name__)
    if not (kinds := EXPECTED.get(name.lower().replace("_", ""))):
        return None
    options = loss.get_config() if isinstance(loss, keras.losses.Loss) else {}  # not all are attributes
    expects = kinds[bool(options.get("from_logits"))]
    columns = output.shape[-1] if output.ndim == 2 or expects in ("probabilities", "logits") else 1
    rows = output.astype(np.float32).reshape(-1, columns)
    target: Array
    if "sparse" in name.lower():
        target = y.reshape(-1).astype(int)
        if len(target) == len(rows) and (kept := target != options.get("ignore_class")).any():
            rows, target = rows[kept], target[kept]
    else:
        target = y.reshape(-1, columns) if y.size == rows.size else y.reshape(len(y), -1)
    return Prediction(name, expects, rows, target, activation, where)


class Probe:
    def __init__(self, model: Any) -> None:
        self._model = model
        self.order: list[str] = []  # the names of the layers, in the order of their calls
        self._measure = self._forward_and_backward
        if keras.backend.backend() == "jax":
            self._measure = import_module("jax").jit(self._measure)

    def measure(self, x: Any, y: Any, shares: Any = None) -> tuple[Any, dict[str, Any], dict[int, Any]]:
        """Return the model's output, each layer's output by its name, and each weight's gradient by its id.

        `shares` are Keras's sample weights.
        """
        model = self._model
        weights, others = (
            [each.value for each in group] for group in (model.trainable_variables, model.non_trainable_variables)
        )
        batch = keras.tree.map_structure(keras.ops.convert_to_tensor, (x, y, shares), none_is_leaf=False)
        output, outputs, gradients = self._measure(weights, others, batch)
        by_id = dict(zip(map(id, model.trainable_variables), gradients, strict=True))
        return keras.tree.map_structure(array, output), outputs, by_id

    def _forward_and_backward(self, weights: list[Any], others: list[Any], batch: Any) -> tuple[Any, Any, Any]:
        model, (x, y, shares) = self._model, batch

        def forward(weights: list[Any]) -> tuple[Any, Any]:
            variables = [*model.trainable_variables, *model.non_trainable_variables]
            with keras.StatelessScope(list(zip(variables, [*weights, *others], strict=True)), collect_losses=True):
                output = model(x, training=True)
                return output, model.compute_loss(x, y, output, shares)

        with self._listening() as outputs:
            output, _ = forward(weights)
        self.order = list(outputs)
        return output, outputs, keras.ops.grad(lambda given: forward(given)[1])(weights) if weights else []

    @contextmanager
    def _listening(self) -> Iterator[dict[str, Any]]:
        outputs: dict[str, Any] = {}

        def listener(name: str, call: Any) -> Any:
            def heard(*arguments: Any, **options: Any) -> Any:
                outputs.setdefault(name, keras.tree.flatten(result := call(*arguments, **options))[0])
                return result

            return heard

        layers = {name: layer for name, layer in layers_of(self._model) if "call" not in vars(layer)}
        for name, layer in layers.items():
            vars(layer)["call"] = listener(name, layer.call)
        try:
            yield outputs
        finally:
            for layer in layers.values():
                vars(layer).pop("call", None)
