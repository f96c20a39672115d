"""The panels that show how dropout and batch norm differ between training and predicting."""

from typing import TypedDict

from pydantic import Field

from nablab.workspace.views import View
from nablab_engine import Run
from nablab_engine.probes.modes import NormReading, batch_norms, validation_in_mode
from nablab_engine.training.evaluation import Score, possible_modes


class ScoresByMode(TypedDict):
    evaluation: Score
    left_training: dict[str, Score]  # by the setting that leaves one kind of layer in training mode


class ModeScores(View):
    """The same weights on the same validation rows, in each mode that this network has."""

    def look(self, run: Run) -> ScoresByMode:
        wrong = {key: validation_in_mode(run, key) for key in possible_modes(run.setup)}
        return {"evaluation": validation_in_mode(run), "left_training": wrong}


class BatchNorm(View):
    position: int = Field(default=0, ge=0)  # among the network's batch norms

    def look(self, run: Run) -> NormReading | None:
        readings = batch_norms(run)
        return readings[min(self.position, len(readings) - 1)] if readings else None
