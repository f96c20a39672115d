"""What can be read from a run at its present step. Nothing here alters the run."""

from collections.abc import Mapping
from math import inf, isfinite
from pathlib import Path
from typing import Any

from nablab_engine.arrays import Floats
from nablab_engine.data.dataset import Dataset
from nablab_engine.data.tables.new_rows import Note, warn
from nablab_engine.recipe import Settings
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.evaluation import Evaluation, Evaluator
from nablab_engine.training.landscape import sharpness
from nablab_engine.training.loop import TrainingLoop
from nablab_engine.training.measurements import (
    LayerInfo,
    LayerSignals,
    Measurements,
    describe_layers,
    measure,
    signals_of,
)
from nablab_engine.training.next_step import NextStep
from nablab_engine.training.predicting import PredictedFile, predict, predict_file
from nablab_engine.training.setup import Setup
from nablab_engine.training.state import Divergence, State, Status
from nablab_engine.training.trainer import Trainer


class Inspectable:
    """It holds one state under one set of settings. `Run` adds the means to train, change and rewind it."""

    def __init__(self, setup: Setup, state: State) -> None:
        self.loop = TrainingLoop(setup, state)

    @property
    def state(self) -> State:
        return self.loop.state

    @property
    def setup(self) -> Setup:
        return self.loop.setup

    @property
    def settings(self) -> Settings:
        """The settings in force at this step."""
        return self.setup.settings

    @property
    def dataset(self) -> Dataset:
        return self.setup.dataset

    @property
    def evaluator(self) -> Evaluator:
        return self.loop.evaluator

    @property
    def step(self) -> int:
        return self.state.step

    @property
    def moment(self) -> tuple[int, int]:
        """The step, and the number of changes made so far."""
        return self.state.moment

    @property
    def status(self) -> Status:
        return self.state.status

    @property
    def divergence(self) -> Divergence | None:
        return self.state.divergence

    @property
    def layers(self) -> list[LayerInfo]:
        return describe_layers(self.setup)

    @property
    def step_multiplications(self) -> int:
        """The arithmetic in the forward pass of one batch."""
        return self.setup.architecture.multiplications * self.setup.batch_size

    def evaluation(self) -> Evaluation:
        """The losses and the stuck units at this step."""
        return self.loop.evaluation()

    @steady_arithmetic()
    def next_step(self) -> NextStep:
        """Take the next step on a copy of the state, and report on it."""
        return self.loop.next_step()

    def step_on_copy(self) -> Trainer:
        """Return a trainer that has just taken the next step on a copy. The next call reuses that trainer."""
        return self.loop.look_ahead.take_step()

    @steady_arithmetic()
    def measure(self, whole: bool = False) -> Measurements:
        """Losses, gradient norms and dead units now. `whole` scores every training row, not a sample."""
        return measure(self.loop, whole)

    @steady_arithmetic()
    def signals(self) -> list[LayerSignals]:
        """The values in each hidden layer, for a fixed sample of training rows."""
        return [signals_of(stage) for stage in self.evaluator.training_pass().stages[:-1]]

    def gradients(self) -> list[Floats]:
        """The gradient of each layer's weights, on the batch that the next step will take."""
        gradient = self.next_step().gradient
        return [layer.weights(gradient) for layer in self.setup.architecture.layers]

    @steady_arithmetic()
    def sharpness(self) -> float:
        """The top eigenvalue of the Hessian of the loss that the optimiser sees, over every training row."""
        return sharpness(self.setup, self.state, self.dataset.train)

    @steady_arithmetic()
    def loss_after(self, settings: Mapping[str, Any], steps: int) -> float:
        """Train a copy for some steps under other settings, and return its training loss. An overflow gives ∞."""
        setup, state = self.setup.changed(self.settings.updated(settings)), self.state.copy()
        Trainer(setup, state).steps(steps)
        loss = Evaluator(setup, state).score(self.evaluator.sample).loss
        return loss if isfinite(loss) else inf

    def predict(self, rows: Any, note: Note = warn) -> Floats:
        """For rows in the data's own units: the value, the chance of class 1, or the chance of each class.

        Sequences are given as strings. A cell that cannot be read as in training is an error.
        `note` hears of any that took an assumption.
        """
        return predict(self.loop, rows, note)

    def predict_file(self, path: Path, name: str | None = None, **settings: Any) -> PredictedFile:
        """Predict every row, picture or line in a file."""
        return predict_file(self.loop, path, name, **settings)
