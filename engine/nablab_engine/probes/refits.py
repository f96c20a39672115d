"""Bias and variance: the run's settings, trained again on other training sets."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from nablab_engine.arrays import Booleans, Floats
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.data.generators import Generated
from nablab_engine.data.loading import load_source
from nablab_engine.errors import InputError
from nablab_engine.nn.buffers import evaluation_rows
from nablab_engine.probes.past import stride_of
from nablab_engine.randomness import Stream
from nablab_engine.training.cost import ROW_BYTES, TOOL_VECTORS
from nablab_engine.training.evaluation import Evaluator
from nablab_engine.training.loop import TrainingLoop
from nablab_engine.training.objective import Objective
from nablab_engine.training.run import Run
from nablab_engine.training.setup import Setup
from nablab_engine.training.weights import first_state

FITS = 20
TEST_ROWS = 500
# Every fit has its own copy of each of these, and a step that is this short has no yield point.
MOST_PARAMETERS, MOST_TABLE_VALUES, MOST_BATCH_VALUES, MOST_MULTIPLICATIONS = 20_000, 100_000, 60_000, 4_000_000
NODE_BYTES = 8000  # the Python objects of one node in a network


@dataclass(frozen=True)
class ErrorParts:
    """The fits' mean squared error on rows that they did not train on. It is the sum of the other three."""

    error: float
    bias: float  # squared; it includes the noise, if that is not known
    variance: float
    noise: float | None


def split_error(predictions: Floats, y: Floats, is_unseen: Booleans, truth: Floats | None = None) -> ErrorParts:
    """Predictions are by (fit, row, output). Only the fits that did not train on a row count for it.

    Given the true values, each row is tested with its noise and with the opposite noise. The noise then averages
    exactly 0 at every row, so the parts add up exactly, and not only in the long run.
    """
    shares = is_unseen / is_unseen.sum(axis=0)

    def mean_square(differences: Floats) -> float:
        return float((shares * np.square(differences).sum(axis=-1)).sum(axis=0).mean())

    mean = (shares[..., None] * predictions).sum(axis=0)
    error, variance = mean_square(predictions - y), mean_square(predictions - mean)
    if truth is None:
        return ErrorParts(error, mean_square(mean - y), variance, None)
    error = (error + mean_square(predictions - (2 * truth - y))) / 2
    return ErrorParts(error, mean_square(mean - truth), variance, mean_square(y - truth))


class Refits:
    """Each fit has its own training set, starting weights and order of batches.

    Generated data is generated anew. Any other rows are drawn from the run's own, with replacement.
    """

    def __init__(self, setup: Setup) -> None:
        self.setup, data, source = setup, setup.settings.data, setup.dataset.source
        maker = DATA_SETS[data.name].make if source.generated and not data.points else None
        self.is_fresh = isinstance(maker, Generated)
        self.truth = maker.truth if isinstance(maker, Generated) else None
        self._seed, *seeds = Stream(setup.settings.seed, "refits").at().integers(2**32, size=FITS + 1).tolist()
        setups = [(self._fresh if self.is_fresh else self._resampled)(seed) for seed in seeds]
        self.fits = [TrainingLoop(each, first_state(each)) for each in setups]
        self._state = first_state(setup)
        self._evaluator = Evaluator(setup, self._state)

    @property
    def step(self) -> int:
        return max(fit.state.step for fit in self.fits)

    def train(self, step: int) -> Iterator[None]:
        """Take every fit to a step, or until it halts, and pause now and then."""
        for fit in self.fits:
            while fit.state.step < step and fit.state.status == "running":
                fit.train(min(step - fit.state.step, stride_of(fit.setup)))
                if fit.setup.settings.train.patience:
                    fit.record(None)
                yield

    def predict(self, inputs: Floats) -> Floats:
        """Predict for rows in the data's own units, by (fit, row, output). With two classes there is one output."""
        found = []
        for fit in self.fits:
            self._state.become(fit.state)
            found.append(self._evaluator.predict(fit.setup.dataset.encoder.encode(inputs)))
        return np.array(found, float).reshape(FITS, len(inputs), -1)

    def error_parts(self) -> ErrorParts:
        """With classes, this is the squared error of the chances, which is called the Brier score."""
        inputs, y, is_unseen = self._test_rows()
        outputs = self.setup.dataset.outputs
        targets = np.eye(outputs)[y.astype(int)] if outputs > 1 else y[:, None]
        return split_error(self.predict(inputs), targets, is_unseen, self.truth and self.truth(inputs)[:, None])

    def _test_rows(self) -> tuple[Floats, Floats, Booleans]:
        dataset, data = self.setup.dataset, self.setup.settings.data
        if self.is_fresh:
            fresh = load_source(data.model_copy(update={"samples": TEST_ROWS}), self._seed)
            return fresh.inputs, fresh.targets, np.ones((FITS, len(fresh.inputs)), bool)
        # Drawn points are never held out, so they are tested on the fits that happened not to get them.
        split = dataset.train if data.points else dataset.validation
        is_unseen = np.array([~np.isin(split.rows, fit.setup.dataset.train.rows) for fit in self.fits])
        usable = np.flatnonzero(is_unseen.sum(axis=0) > 1)
        if not len(usable):
            raise InputError("there are too few rows to leave any out of a training set")
        usable = usable[:: 1 + len(usable) // (2 * TEST_ROWS)]
        return dataset.source.inputs[split.rows[usable]], split.y[usable], is_unseen[:, usable]

    def _fresh(self, seed: int) -> Setup:
        settings = self.setup.settings.updated({"seed": seed})
        return Setup.build(settings, load_source(settings.data, seed), self.setup.dtype)

    def _resampled(self, seed: int) -> Setup:
        settings, dataset = self.setup.settings.updated({"seed": seed}), copy.copy(self.setup.dataset)
        count = len(dataset.train)
        dataset.train = dataset.train.take(Stream(seed, "resample").at().integers(count, size=count))
        return Setup(settings, dataset, self.setup.architecture, Objective(settings, dataset))


def check_size(setup: Setup) -> None:
    source, architecture = setup.dataset.source, setup.architecture
    if source.is_images or source.is_sequences:
        raise InputError("bias and variance are measured for tables and generated points")
    if architecture.parameters > MOST_PARAMETERS:
        raise InputError(f"{FITS} networks are trained, so each may have up to {MOST_PARAMETERS:,} parameters")
    if len(source.inputs) * setup.dataset.encoder.shape[0] > MOST_TABLE_VALUES:
        raise InputError(f"{FITS} training sets are kept, so the data may have up to {MOST_TABLE_VALUES:,} values")
    largest = min(MOST_BATCH_VALUES // architecture.values, MOST_MULTIPLICATIONS // architecture.multiplications)
    if setup.batch_size > largest:
        raise InputError(f"{FITS} networks of this size are trained, so a batch may have up to {largest:,} rows")


def kept_bytes(setup: Setup) -> int:
    """An upper bound on the fits' rows, weights and networks."""
    dataset, architecture, itemsize = setup.dataset, setup.architecture, np.dtype(setup.dtype).itemsize
    source, chunk = dataset.source, evaluation_rows(architecture)

    def two_networks(rows: int, chunk: int) -> int:
        """One is for a whole chunk, and the other is for the rows that are left over."""
        floats = min(rows, 2 * chunk) * architecture.floats_per_example
        return floats * itemsize + 2 * len(architecture.nodes) * NODE_BYTES

    data = source.inputs.nbytes + len(source.inputs) * (ROW_BYTES + 2 * dataset.encoder.shape[0] * itemsize)
    vectors = TOOL_VECTORS * (architecture.parameters + architecture.statistics) * itemsize
    fit = data + vectors + two_networks(len(dataset.train), setup.batch_size)
    if setup.settings.train.patience:
        fit += two_networks(len(dataset.validation), chunk)
    # The fits share the networks for the rows that are tested, and for those that are drawn.
    return FITS * fit + 2 * two_networks(2 * TEST_ROWS, chunk)


KEPT: WeakKeyDictionary[Run, Refits] = WeakKeyDictionary()


def refits_of(run: Run) -> Refits:
    """Return fits under the run's present settings. They are kept, so that they can go on as the run does."""
    kept = KEPT.get(run)
    if not kept or kept.setup.settings != run.settings or kept.step > run.state.steps_trained:
        KEPT.pop(run, None)
        run.reserve(0)
        check_size(run.setup)
        run.reserve(kept_bytes(run.setup))
        kept = KEPT[run] = Refits(run.setup)
    return kept
