"""All that follows from a run's settings and does not change as it trains."""

from dataclasses import dataclass
from typing import Self
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike

from nablab_engine import limits
from nablab_engine.data.dataset import Dataset
from nablab_engine.data.loading import load_source
from nablab_engine.data.source import Source
from nablab_engine.errors import InputError
from nablab_engine.nn.architecture import Architecture
from nablab_engine.recipe import Settings
from nablab_engine.recipe.layer_specs import architecture_of
from nablab_engine.training.objective import Objective

# Runs on the same data share one copy of it for as long as any of them lives.
DATASETS: WeakValueDictionary[tuple[object, ...], Dataset] = WeakValueDictionary()


@dataclass(frozen=True)
class Setup:
    settings: Settings
    dataset: Dataset
    architecture: Architecture
    objective: Objective

    def __post_init__(self) -> None:
        self._check_layers()
        model = self.settings.model
        if self.batch_size == 1 and (model.input_norm or (model.norm == "batch" and model.hidden)):
            raise InputError("train.batch_size: batch norm needs at least 2 examples; layer norm works with 1")
        check_size(self.architecture, self.batch_size)

    @classmethod
    def build(cls, settings: Settings, source: Source, dtype: DTypeLike) -> Self:
        """Prepare the data and lay out the network, or say why the settings do not fit together."""
        dataset = dataset_of(settings, source, dtype)
        architecture = architecture_of(settings.model, dataset.encoder.shape, dataset.outputs, source.sequences)
        return cls(settings, dataset, architecture, Objective(settings, dataset))

    def changed(self, settings: Settings) -> Self:
        """Return the set-up that follows a change made on the way."""
        setup = self.with_same_layers(settings)
        if settings.model is self.settings.model:
            return setup
        return self.build(settings, setup.dataset.source, self.dtype)

    def with_same_layers(self, settings: Settings) -> Self:
        """Do all of `changed` but list the layers again. That is enough to find a bad change, and much quicker."""
        old, source = self.dataset, self.dataset.source
        if source.generated and settings.data != self.settings.data:
            source = load_source(settings.data, settings.seed)
        new = dataset_of(settings, source, self.dtype)
        if (new.encoder.shape, new.outputs) != (old.encoder.shape, old.outputs):
            raise InputError("that would change the network's shape, which starts a new run")
        return type(self)(settings, new, self.architecture, Objective(settings, new))

    @property
    def dtype(self) -> DTypeLike:
        return self.dataset.train.x.dtype

    @property
    def batch_size(self) -> int:
        return min(self.settings.train.batch_size, len(self.dataset.train))

    @property
    def sees_its_targets(self) -> bool:
        """Whether attention can read the very symbols that the network is asked to predict."""
        model = self.settings.model
        return self.dataset.source.sequences == "next" and model.blocks > 0 and not model.causal

    def _check_layers(self) -> None:
        model, layers = self.settings.model, self.architecture.layers
        numbered = {
            "model.activations": (model.activations, len(layers) - 1),
            "train.frozen": (self.settings.train.frozen, len(layers)),
        }
        for key, (numbers, count) in numbered.items():
            if missing := [number for number in numbers if not 1 <= number <= count]:
                raise InputError(f"{key}: there is no layer {missing[0]} among the {count} that it can name")
        if plain := [number for number in model.activations if not layers[number - 1].has_activation]:
            role = layers[plain[0] - 1].spec.role
            raise InputError(f"model.activations: layer {plain[0]} ({role}) has no activation to choose")
        if model.weights is not None:
            shapes = [layer.slot.array.shape for layer in layers]
            if [(len(rows), *{len(row) for row in rows}) for rows in model.weights] != shapes:
                sizes = ", ".join(f"{rows}×{units}" for rows, units in shapes)
                raise InputError(f"model.weights: should be matrices of {sizes}, with the biases as the last row")


def dataset_of(settings: Settings, source: Source, dtype: DTypeLike) -> Dataset:
    key = (source.generated or id(source), settings.data.model_dump_json(), settings.seed, np.dtype(dtype))
    if (dataset := DATASETS.get(key)) is None:
        dataset = DATASETS[key] = Dataset(source, settings.data, settings.seed, dtype)
    return dataset


def largest_batch(architecture: Architecture) -> int:
    return min(
        limits.STEP_MULTIPLICATIONS // architecture.multiplications, limits.STEP_VALUES // architecture.values
    )


def check_size(architecture: Architecture, batch: int) -> None:
    """Refuse a network or a step that is past the limits."""
    if architecture.parameters > limits.PARAMETERS:
        raise InputError(
            f"the network has {architecture.parameters:,} parameters; the limit is {limits.PARAMETERS:,}"
        )
    if batch > (largest := largest_batch(architecture)):
        raise InputError(f"train.batch_size: one step of this network is limited to {largest:,} examples")
