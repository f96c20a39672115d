"""The network in evaluation mode: losses, accuracy, and units that have stopped learning."""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from nablab_engine.arrays import Booleans, Floats, slices
from nablab_engine.data.dataset import Dataset, Split
from nablab_engine.data.source import PADDING
from nablab_engine.nn.buffers import Networks, evaluation_rows
from nablab_engine.nn.network import Network, Stage, Vectors
from nablab_engine.nn.norms import BatchNormSpec
from nablab_engine.randomness import Stream
from nablab_engine.recipe.settings import WRONG_MODES
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import State

SAMPLE_ROWS = 1024  # a larger training set is watched through a fixed sample of this size
SAMPLE_SEQUENCES = 256  # each of these is the work of many rows
SATURATED_SHARE = 0.9
MOST_ROWS, FEWEST_ROWS, MOST_VALUES = 256, 8, 400_000  # in a training pass
SAMPLES: WeakKeyDictionary[Dataset, Split] = WeakKeyDictionary()
WITH_DROPOUT, WITH_BATCH_STATISTICS = WRONG_MODES
LEFT_TRAINING = {
    WITH_DROPOUT: "Dropout is left in training mode, so each prediction is partly random.",
    WITH_BATCH_STATISTICS: "Batch norm is left in training mode, so a prediction depends on its batch.",
}


@dataclass(frozen=True)
class Score:
    loss: float
    accuracy: float | None


@dataclass(frozen=True)
class Evaluation:
    train: Score
    validation: Score
    # A flag for each unit of each hidden layer.
    dead: list[Booleans]  # its pre-activation is ≤ 0 on every training example
    saturated: list[Booleans]  # its slope is under a tenth of the peak on nine examples in ten

    @property
    def stuck(self) -> list[Booleans]:
        return [dead | saturated for dead, saturated in zip(self.dead, self.saturated, strict=True)]


class Evaluator:
    """It measures a state with networks of its own, so it never disturbs training."""

    def __init__(self, setup: Setup, state: State) -> None:
        self.setup = setup
        self.vectors = Vectors(state.weights, np.empty_like(state.weights), state.statistics)
        self._state, wrong = state, wrong_modes(setup)
        # Dropout that is left on has random numbers of its own, so it takes none from training.
        self._masks = Stream(setup.settings.seed, "predict") if WITH_DROPOUT in wrong else None
        self._batch_size = setup.batch_size if WITH_BATCH_STATISTICS in wrong else None
        random = self._masks.at() if self._masks else None
        self._networks = Networks(setup.architecture, self.vectors, training=False, random=random)

    @property
    def sample(self) -> Split:
        """The training rows that are watched."""
        dataset, train = self.setup.dataset, self.setup.dataset.train
        if len(train) == (count := watched_rows(dataset)):
            return train
        if dataset not in SAMPLES:
            rows = Stream(self.setup.settings.seed, "sample").at().choice(len(train), count, replace=False)
            SAMPLES[dataset] = train.take(rows)
        return SAMPLES[dataset]

    def passes(self, x: Floats) -> Iterator[Network]:
        """Run encoded inputs forward in chunks, yielding the network while it holds each chunk's values."""
        for chunk in slices(len(x), self._batch_size or evaluation_rows(self.setup.architecture)):
            part = x[chunk]
            network = self._networks[len(part)]
            if self._masks:  # the same step and rows get the same masks, whatever else has been measured
                self._masks.at(chunk.start << 32 | self._state.step)
            network.forward(part)
            yield network

    def training_pass(self) -> Network:
        """Return a new network that holds the signals of some training rows, always the same ones.

        Batch norm uses these rows' own statistics, as it does in training. Dropout is off.
        """
        architecture, x = self.setup.architecture, self.sample.x
        fewest = min(FEWEST_ROWS, max(evaluation_rows(architecture), min(self.setup.batch_size, 2)))
        rows = min(max(MOST_VALUES // architecture.values, fewest), MOST_ROWS, len(x))
        vectors = self.vectors._replace(statistics=self.vectors.statistics.copy())
        network = Networks(architecture, vectors, training=True)[rows]
        # An irrational stride cannot fall into step with classes that take turns.
        network.forward(x[np.argsort(np.arange(len(x)) * np.sqrt(2) % 1)[:rows]])
        return network

    def outputs(self, x: Floats) -> Floats:
        """Return the output layer's sums, with a column for each example, or for each of its real positions."""
        parts = [outputs_of(network) for network in self.passes(x)]
        return np.concatenate(parts or [np.empty((self.setup.dataset.outputs, 0))], axis=1)

    def predict(self, x: Floats) -> Floats:
        return self.setup.objective.predictions(self.outputs(x))

    def by_position(self, x: Floats) -> Floats:
        """Predict for sequences, by (example, position, class). With one label there is one position."""
        positions, classes = self.setup.architecture.positions, self.setup.dataset.outputs
        chances = np.full((len(x), positions, classes), np.nan, self.setup.dtype)
        chances[x != PADDING if positions > 1 else (slice(None), 0)] = self.predict(x)
        return chances

    def score(self, split: Split) -> Score:
        return self._score(self.outputs(split.x), split.y)

    def evaluate(self) -> Evaluation:
        """Find the losses and the stuck units, in one pass over the sample and one over the validation set."""
        outputs, shares = [], []
        for network in self.passes(self.sample.x):
            outputs.append(outputs_of(network))
            hidden = network.stages[:-1]
            shares.append([responsive(stage, network.input.value.shape[1]) for stage in hidden])
        dead, saturated = [], []
        for stage, parts in zip(hidden, zip(*shares, strict=True), strict=True):
            total, kind = sum(parts[1:], start=parts[0]), stage.block.activation
            dead.append((total == 0) & kind.can_die)
            few = total <= (1 - SATURATED_SHARE) * len(self.sample)
            saturated.append(few & (kind.saturates_beyond is not None))
        train = self._score(np.concatenate(outputs, axis=1), self.sample.y)
        return Evaluation(train, self.score(self.setup.dataset.validation), dead, saturated)

    def _score(self, z: Floats, y: Floats) -> Score:
        objective = self.setup.objective
        return Score(float(objective.losses(z, y).sum()) / len(y), objective.accuracy(z, y))


def possible_modes(setup: Setup) -> list[str]:
    """List those of `WRONG_MODES` for which the network has the kind of layer."""
    architecture = setup.architecture
    has_batch_norm = any(isinstance(node.spec, BatchNormSpec) for node in architecture.nodes)
    return [WITH_DROPOUT] * architecture.is_random + [WITH_BATCH_STATISTICS] * has_batch_norm


def wrong_modes(setup: Setup) -> list[str]:
    """List the settings that leave a layer of this network in training mode while it predicts."""
    return [key for key in WRONG_MODES if setup.settings.get(key) and key in possible_modes(setup)]


def wrong_mode_in_words(setup: Setup) -> str:
    return " ".join(LEFT_TRAINING[key] for key in wrong_modes(setup))


def watched_rows(dataset: Dataset) -> int:
    return min(len(dataset.train), SAMPLE_SEQUENCES if dataset.source.is_sequences else SAMPLE_ROWS)


def outputs_of(network: Network) -> Floats:
    return network.output.without_padding(network.output.value).copy()


def responsive(stage: Stage, examples: int) -> Floats:
    """Count the examples on which each unit is off its activation's flat part. For ReLU, the count stops at 1."""
    if not (activation := stage.activation):
        return np.ones(stage.block.units)
    z = activation.x.without_padding(activation.z).reshape(activation.x.shape[0], -1)
    if activation.saturates_beyond is None:
        return 1.0 - (z.max(axis=1) <= 0)
    places = z.shape[1] / examples  # each example has this many pixels or positions
    return np.count_nonzero(np.abs(z) <= activation.saturates_beyond, axis=1) / places
