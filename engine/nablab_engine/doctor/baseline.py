"""The baseline is what a simple method, which needs no training, achieves on the same rows.

A flat loss curve does not say whether the network is stuck or the data is noisy. The baseline tells them apart.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from nablab_engine.arrays import Floats, Integers, chunks
from nablab_engine.data.dataset import Dataset, Split
from nablab_engine.data.source import PADDING
from nablab_engine.doctor.measure import Measure
from nablab_engine.randomness import Stream
from nablab_engine.training.evaluation import SAMPLE_ROWS

NEIGHBOURS = (1, 4, 12, 36)
RIDGE = 0.1  # added for each input
MOST_INPUTS = 400


@dataclass(frozen=True)
class Baseline:
    """Each number is an error, in the data's `Measure`."""

    method: str
    train: float  # each training row is predicted from the others
    validation: float
    linear: float  # the error of the linear fit, on the training rows


BASELINES: WeakKeyDictionary[Dataset, Baseline] = WeakKeyDictionary()


def baseline_of(dataset: Dataset, sample: Split) -> Baseline:
    """Fit a linear model and several nearest-neighbour rules to a sample of training rows, and keep the best."""
    if dataset not in BASELINES:
        BASELINES[dataset] = (method_for_sequences if dataset.source.is_sequences else best_method)(dataset, sample)
    return BASELINES[dataset]


def best_method(dataset: Dataset, sample: Split) -> Baseline:
    measure, y, rows = Measure.of(dataset), sample.y, len(sample)
    targets = 1.0 * (y[:, None] == np.arange(len(dataset.classes))) if dataset.classes else y
    weights = measure.importance(y) / measure.importance(y).mean()
    if not dataset.has_validation or rows < 2:
        return Baseline("a look-up table", 0.0, 0.0, np.inf)

    held_out = slice(None, None, 1 + len(dataset.validation) // SAMPLE_ROWS)
    held_rows = np.arange(len(dataset.validation))[held_out]
    x = np.concatenate([some_inputs(sample, np.arange(rows)), some_inputs(dataset.validation, held_rows)])
    x = standardised(x, rows, dataset.source.is_images)
    methods = [("a linear fit", linear_fit(x, targets, weights))]
    methods += [("a nearest-neighbour rule", found) for found in nearest_neighbours(x, targets, weights)]
    method, predictions = min(methods, key=lambda pair: measure.error(pair[1][:rows], y))
    validation = measure.error(predictions[rows:], dataset.validation.y[held_out])
    return Baseline(
        method, measure.error(predictions[:rows], y), validation, measure.error(methods[0][1][:rows], y)
    )


def method_for_sequences(dataset: Dataset, sample: Split) -> Baseline:
    """A generated task has a rule that can be learned exactly. The next symbol is guessed from the one before."""
    train, symbols = dataset.train, len(dataset.classes)
    if dataset.source.sequences != "next":
        wrong = dataset.source.targets[sample.rows] != sample.targets  # only label noise breaks the rule
        return Baseline("the task's own rule", wrong.sum() / len(sample.y), 0.0, np.inf)
    pairs = np.bincount((train.x[train.x != PADDING] * symbols + train.y).astype(int), minlength=symbols**2)
    likeliest = pairs.reshape(symbols, symbols).argmax(axis=1)
    errors = [np.mean(likeliest[s.x[s.x != PADDING].astype(int)] != s.y) for s in (sample, dataset.validation)]
    return Baseline("a table of pairs of symbols", float(errors[0]), float(errors[1]), np.inf)


def some_inputs(split: Split, rows: Integers) -> Floats:
    """Pick the same few inputs from each row. An image has very many, so rows are read a chunk at a time."""
    width = split.x[:1].shape[1]
    chosen = Stream(0, "inputs").at().permutation(width)[:MOST_INPUTS]
    return np.concatenate([split.x[rows[chunk]][:, chosen] for chunk in chunks(len(rows), width)])


def standardised(x: Floats, rows: int, is_images: bool) -> Floats:
    """Standardise the inputs, however the run itself scales them. Pixels share one scale."""
    x = x.astype(np.float64)
    spread = x[:rows].std(axis=0)
    spread = spread.mean() if is_images else spread
    return np.nan_to_num((x - x[:rows].mean(axis=0)) / np.where(spread > 0, spread, 1))


def linear_fit(x: Floats, targets: Floats, weights: Floats) -> Floats:
    """Predict by ridge regression. The first rows of x are the training rows, which are predicted leave-one-out."""
    x = np.column_stack([x, np.full(len(x), 100.0)])  # a large column keeps the penalty off the intercept
    known, inputs = x[: len(targets)], x.shape[1]
    solver = np.linalg.solve((known.T * weights) @ known + RIDGE * inputs * np.eye(inputs), known.T * weights)
    predictions = x @ (solver @ targets)
    leverage = np.einsum("ij,ji->i", known, solver)
    predictions[: len(targets)] = ((predictions[: len(targets)].T - leverage * targets.T) / (1 - leverage)).T
    return predictions


def nearest_neighbours(x: Floats, targets: Floats, weights: Floats) -> list[Floats]:
    """For each count in `NEIGHBOURS`, predict the mean target of that many nearest training rows."""
    x = x.astype(np.float32)
    known = x[: len(targets)]
    distances = np.square(known).sum(axis=1) - 2 * x @ known.T  # squared, less a constant for each row
    np.fill_diagonal(distances, np.inf)  # a row is not its own neighbour
    counts = [count for count in NEIGHBOURS if count < len(known)]
    most = counts[-1]
    near = np.empty((len(x), most), int)
    for chunk in chunks(*distances.shape):
        near[chunk] = np.argpartition(distances[chunk], most, axis=1)[:, :most]
    near = np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(axis=1), 1)
    votes = (targets.T * weights).T

    def mean_of(rows: Integers) -> Floats:
        return (votes[rows].sum(axis=1).T / weights[rows].sum(axis=1)).T

    parts = list(chunks(len(x), most * votes[0].size))
    return [np.concatenate([mean_of(near[part, :count]) for part in parts]) for count in counts]
