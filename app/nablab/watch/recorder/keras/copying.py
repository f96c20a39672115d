"""A copy of a Keras model to try cures on."""

from collections.abc import Iterator
from itertools import count
from math import prod
from typing import Any

import keras
import numpy as np

from nablab.watch.recorder.keras.probing import Rows, array, layers_of, matrices, prediction
from nablab.watch.recorder.predictions import Targets
from nablab.watch.recorder.samples import Array
from nablab.watch.recorder.trials import Cure

USUAL_RATES = {"SGD": 0.03, "Adagrad": 0.03, "Adadelta": 1.0}
SCORED_ROWS = 512


def usual_rate(model: Any) -> float:
    return USUAL_RATES.get(type(model.optimizer).__name__, 1e-3)


class ModelCopy:
    def __init__(self, model: Any, rows: Rows, batch_size: int) -> None:
        self._model, self._rows, self._batch_size = model, rows, batch_size
        self._weights = model.get_weights()
        self._clones: dict[tuple[bool, ...], tuple[Any, list[Array]]] = {}
        self.rate, self.usual_rate = 0.0, usual_rate(model)

    def train(self, cure: Cure) -> Iterator[None]:
        rows, clone = self._rows, self._clone_for(cure)
        x, y = (
            standardised(rows.x) if cure.scales_inputs else rows.x,
            standardised(rows.y) if cure.scales_targets else rows.y,
        )
        # Scoring a copy on rows that it has trained on would make any higher rate look like a cure.
        kept = rows.count - min(rows.count // 4, SCORED_ROWS) if rows.count >= 100 else rows.count
        self._clone, trained = clone, Rows(x, y, kept)
        self._scored = keras.tree.map_structure(lambda part: part[kept % rows.count :], (x, y))
        clone.set_weights(self._weights)
        clone.optimizer.learning_rate = self.rate * cure.rate
        random = np.random.default_rng(0)
        for _, layer in layers_of(clone) if cure.redraws else ():
            if hasattr(layer, "kernel") and matrices(layer):
                shape = layer.kernel.shape
                layer.kernel.assign(random.normal(0, (2 / prod(shape[:-1])) ** 0.5, shape))
                if layer.bias is not None:
                    layer.bias.assign(np.zeros(layer.bias.shape))
        for number in count():
            clone.train_on_batch(*trained.batch(number, self._batch_size))
            yield

    def loss_of_chance(self) -> float:
        x, y = self._scored
        targets, seen = Targets(), prediction(self._model, array(self._clone.predict_on_batch(x)), y)
        assert seen
        targets.add(seen)
        return targets.loss_of_chance(seen)

    def _clone_for(self, cure: Cure) -> Any:
        """A clone is compiled once, and then reset for each cure that has the same layers."""
        last = [layer for _, layer in layers_of(self._model)][-1]

        def changed(layer: Any) -> Any:
            config = layer.get_config() | ({"trainable": True} if cure.trains_all else {})
            if cure.frees:
                config |= {key: None for key in config if key.endswith("_regularizer")}
                config |= {"rate": 0.0} if isinstance(layer, keras.layers.Dropout) else {}
            if cure.uses_relu and layer is not last and config.get("activation") in ("sigmoid", "tanh"):
                config["activation"] = "relu"
            return type(layer).from_config(config)

        if (key := (cure.frees, cure.uses_relu, cure.trains_all)) not in self._clones:
            clone = keras.models.clone_model(self._model, clone_function=changed if any(key) else None)
            clone(self._rows.batch(0, 1)[0])
            optimiser = getattr(self._model.optimizer, "inner_optimizer", self._model.optimizer)
            config = (
                optimiser.get_config()
                | {"learning_rate": self.rate}
                | ({"weight_decay": None} if cure.frees else {})
            )
            clone.compile(type(optimiser).from_config(config), self._model.loss)
            clone.optimizer.build(clone.trainable_variables)
            self._clones[key] = clone, [array(variable).copy() for variable in clone.optimizer.variables]
        clone, state = self._clones[key]
        clone.optimizer.set_weights(state)
        return clone


def standardised(values: Array) -> Array:
    """Each column of a table is scaled by itself, and anything else as a whole."""
    axis = 0 if values.ndim == 2 else None
    spread = values.std(axis)
    return ((values - values.mean(axis)) / np.where(spread > 0, spread, 1)).astype(np.float32)
