"""Looking at the test split."""

from typing import Any

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab_engine.probes.metrics import RegressionMetrics, metrics


class RevealTest(Command):
    """Score the test rows once, at this step. The page counts how often it has asked."""

    threshold: float = 0.5
    positive: int = 1

    def apply(self, bench: Bench) -> dict[str, Any]:
        found = metrics(bench.run, "test", self.threshold, self.positive)
        numbers = {name: value for name, value in vars(found).items() if isinstance(value, float)}
        ranked = {} if isinstance(found, RegressionMetrics) else {"auc": found.ranking.auc}
        return {"step": bench.run.step, "scores": numbers | ranked}
