"""This command scores the test split."""

from typing import TypedDict

from nablab.workspace.commands import Command
from nablab.workspace.workspace import Workspace
from nablab_engine.probes.metrics import RegressionMetrics, metrics


class HeldOutScores(TypedDict):
    step: int
    scores: dict[str, float]


class RevealTest(Command):
    """Score the test rows once, at this step. The page counts how often it has asked."""

    threshold: float = 0.5
    positive: int = 1

    def apply(self, workspace: Workspace) -> HeldOutScores:
        found = metrics(workspace.run, "test", self.threshold, self.positive)
        numbers = {name: value for name, value in vars(found).items() if isinstance(value, float)}
        ranked = {} if isinstance(found, RegressionMetrics) else {"auc": found.ranking.auc}
        return {"step": workspace.run.step, "scores": numbers | ranked}
