"""A report's account of where the network is wrong, on the validation rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nablab.report.blocks import FEWEST_ROWS, Block, Pictures, Table, Text, number
from nablab_engine import Run
from nablab_engine.data.images.png import png_url
from nablab_engine.data.sequences.text import VISIBLE
from nablab_engine.data.source import Source
from nablab_engine.data.tables.dates import format_date
from nablab_engine.probes.images import worst_first
from nablab_engine.probes.metrics import ClassMetrics, RegressionMetrics, metrics

MOST_CONFUSIONS, MOST_ROWS, MOST_PICTURES, MOST_INPUTS = 6, 8, 12, 12
PICTURE_SIDE = 128  # a larger picture is thinned to about this


def mistakes(run: Run, threshold: float, with_rows: bool) -> list[Block]:
    found = metrics(run, threshold=threshold)
    blocks = confusions(run, found) if isinstance(found, ClassMetrics) else errors(found, with_rows)
    has_one_target = run.dataset.validation.targets.ndim == 1
    return blocks + (worst(run, threshold) if with_rows and has_one_target else [])


def confusions(run: Run, found: ClassMetrics) -> list[Block]:
    names, totals = [VISIBLE.get(name, name) for name in run.dataset.classes], found.confusion.sum(axis=1)
    wrong = found.confusion - np.diag(found.confusion.diagonal())
    commonest = [divmod(at, len(names)) for at in np.argsort(-wrong, axis=None, kind="stable")[:MOST_CONFUSIONS]]
    rows = [
        [names[true], names[named], f"{count:,}", f"{count / totals[true]:.1%}"]
        for true, named in commonest
        if (count := wrong[true, named])
    ]
    head = ["True class", "Taken for", "Times", "Share of the true class"]
    words = Text(f"{wrong.sum():,} of {totals.sum():,} validation predictions are wrong.")
    return [words, Table(head, rows, labels=2)] if rows else [words]


def errors(found: RegressionMetrics, with_rows: bool) -> list[Block]:
    if len(found.true) < FEWEST_ROWS and not with_rows:
        return []
    error = found.predicted - found.true
    if lost := np.count_nonzero(~np.isfinite(error)):
        return [Text(f"{lost:,} of {len(error):,} validation predictions overflow.")]
    half, most = map(number, np.quantile(np.abs(error), [0.5, 0.9]))
    words = f"Half of the validation predictions are within {half} of the truth, and nine in ten within {most}."
    return [Text(f"{words} {np.mean(error > 0):.0%} are too high.")]


def worst(run: Run, threshold: float) -> list[Block]:
    dataset, source, classes = run.dataset, run.dataset.source, run.dataset.classes
    found = worst_first(run, np.arange(len(dataset.validation)), threshold)
    count = min(int(np.sum(found.true != found.predicted)), MOST_PICTURES if source.is_images else MOST_ROWS)
    if not count:
        return []
    true, predicted = (
        [classes[int(value)] if classes else number(value) for value in values[:count]]
        for values in (found.true, found.predicted)
    )
    if found.chance is not None:
        predicted = [f"{name} ({chance:.0%})" for name, chance in zip(predicted, found.chance, strict=False)]
    inputs = source.inputs[dataset.validation.rows[found.positions[:count]]]
    title = Text("The worst, with the chance that the network gave its answer:" if classes else "The worst:")
    if source.is_images:
        captions = [f"{right}, taken for {said}" for right, said in zip(true, predicted, strict=True)]
        return [title, Pictures(list(zip(map(thumbnail, inputs), captions, strict=True)))]
    if source.is_sequences:
        texts = map(dataset.sequence_encoder.text_of, inputs)
        return [title, Table(["True", "Predicted", "Sequence"], list(zip(true, predicted, texts, strict=True)), 3)]
    # Each mistake is a column, so that a table with many inputs still fits the paper.
    rows = [[f"true {source.target}", *true], ["predicted", *predicted]]
    rows += [
        [name, *(cell(source, name, value) for value in values)]
        for name, values in zip(source.columns[:MOST_INPUTS], inputs.T, strict=False)
    ]
    return [title, Table(["", *map(str, range(1, count + 1))], rows)]


def cell(source: Source, column: str, value: float) -> str:
    if np.isnan(value):
        return "missing"
    if column in source.categories:
        return source.categories[column][int(value)][:40]
    return format_date(value) if column in source.dates else number(value)


def thumbnail(image: NDArray[Any]) -> str:
    """The image has the shape (channels, height, width), and values from 0 to 255."""
    every = -(-max(image.shape) // PICTURE_SIDE)
    return png_url(np.moveaxis(image[:, ::every, ::every], 0, -1).astype(np.uint8))
