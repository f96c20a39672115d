"""Charts of how good the predictions are, on one split."""

from typing import get_args

from nablab_engine.charts import drawing as draw
from nablab_engine.charts.drawing import Chart, Figure, Need
from nablab_engine.errors import InputError
from nablab_engine.probes.metrics import ClassMetrics, RegressionMetrics, SplitName, metrics
from nablab_engine.training.run import Run

MOST_POINTS = 3000
MOST_NUMBERED = 20  # a matrix of more classes has no room for its counts


def scored(
    run: Run, split: SplitName, threshold: float = 0.5, positive: int = 1
) -> ClassMetrics | RegressionMetrics:
    if split not in get_args(SplitName):
        raise InputError(f"split: choose train, validation or test; got {split!r:.60}")
    return metrics(run, split, threshold, positive)


def confusion(run: Run, split: SplitName = "validation", threshold: float = 0.5) -> Figure:
    found, classes = scored(run, split, threshold), run.dataset.classes
    assert isinstance(found, ClassMetrics)
    counts = {"texttemplate": "%{z:,}"} if len(classes) <= MOST_NUMBERED else {}
    trace = draw.heatmap(found.confusion, zmin=0, showscale=not counts, **counts)
    axes = draw.named_axis("predicted", classes), draw.named_axis("true", classes, autorange="reversed")
    return draw.laid_out(f"Confusion matrix ({split})", [trace], *axes)


def roc(run: Run, split: SplitName = "validation", positive: int = 1) -> Figure:
    found = scored(run, split, positive=positive)
    assert isinstance(found, ClassMetrics)
    curve = found.ranking
    name = f"AUC {curve.auc:.3f}" if curve.auc >= 0 else "AUC undefined"
    traces = [
        draw.line("chance", [0, 1], [0, 1], draw.MUTED, dash="dot"),
        draw.line(name, curve.false_alarms, curve.recall, draw.VALIDATION),
    ]
    title = f"ROC curve for class {run.dataset.classes[positive]} ({split})"
    return draw.laid_out(title, traces, draw.share_axis("false-positive rate"), draw.share_axis("recall"))


def precision(run: Run, split: SplitName = "validation", positive: int = 1) -> Figure:
    found = scored(run, split, positive=positive)
    assert isinstance(found, ClassMetrics)
    curve = found.ranking
    name = f"average precision {curve.average_precision:.3f}"
    traces = [
        draw.line("chance", [0, 1], [curve.precision[-1]] * 2, draw.MUTED, dash="dot"),
        draw.line(name, curve.recall, curve.precision, draw.VALIDATION, shape="vh"),
    ]
    title = f"Precision and recall for class {run.dataset.classes[positive]} ({split})"
    return draw.laid_out(title, traces, draw.share_axis("recall"), draw.share_axis("precision"))


def fit(run: Run, split: SplitName = "validation") -> Figure:
    found = scored(run, split)
    assert isinstance(found, RegressionMetrics)
    ends, every = [found.true.min(), found.true.max()], -(-len(found.true) // MOST_POINTS)
    name = split if every == 1 else f"{split}, one row in {every}"
    traces = [
        draw.line("perfect", ends, ends, draw.MUTED, dash="dot"),
        draw.dots(name, found.true[::every], found.predicted[::every], color=draw.VALIDATION, opacity=0.6),
    ]
    axes = (draw.axis(f"{which} {run.dataset.source.target}") for which in ("true", "predicted"))
    return draw.laid_out("Predicted against true", traces, *axes)


CHARTS = {
    "confusion": Chart(confusion, draw.HAS_CLASSES),
    "roc": Chart(roc, draw.HAS_CLASSES),
    "precision": Chart(precision, draw.HAS_CLASSES),
    "fit": Chart(fit, Need("a regression task", lambda run: not run.dataset.classes)),
}
