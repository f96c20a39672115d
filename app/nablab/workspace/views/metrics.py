"""The Metrics tab's numbers and curves."""

from dataclasses import replace
from typing import Literal

import numpy as np

from nablab.workspace.views import View
from nablab_engine import Run
from nablab_engine.arrays import Floats, Integers
from nablab_engine.probes.metrics import ClassMetrics, RegressionMetrics, metrics

MOST_POINTS = 300


class Metrics(View):
    """The test split is left out: it is looked at once per request, by the `reveal_test` command."""

    split: Literal["train", "validation"] = "validation"
    threshold: float = 0.5
    positive: int = 1
    whole: bool = False  # a file gets every point of the curves

    def look(self, run: Run) -> ClassMetrics | RegressionMetrics:
        rows = run.evaluator.sample if self.split == "train" else run.dataset.validation
        found = metrics(run, rows, self.threshold, self.positive)
        return found if self.whole else thinned(found)


def thinned(found: ClassMetrics | RegressionMetrics) -> ClassMetrics | RegressionMetrics:
    """Keep the scores, and thin each curve to as many points as a chart can show."""
    if isinstance(found, RegressionMetrics):
        kept = spaced(np.arange(len(found.true), dtype=float))
        return replace(found, true=found.true[kept], predicted=found.predicted[kept])
    # The points are evenly spaced along the ROC curve itself, so that a rare class keeps its steps.
    ranking = found.ranking
    kept = spaced(ranking.false_alarms + ranking.recall)
    curves = {name: getattr(ranking, name)[kept] for name in ("false_alarms", "recall", "precision")}
    return replace(found, ranking=replace(ranking, **curves))


def spaced(rising: Floats) -> Integers:
    if len(rising) <= MOST_POINTS:
        return np.arange(len(rising))
    return np.unique(np.searchsorted(rising, np.linspace(0, rising[-1], MOST_POINTS)))
