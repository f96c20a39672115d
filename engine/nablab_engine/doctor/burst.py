"""A few steps on a copy of a run, to see what other settings would do from here."""

from collections.abc import Mapping
from math import inf, isfinite
from typing import Any

from nablab_engine.training.evaluation import Evaluator
from nablab_engine.training.run import Run
from nablab_engine.training.setup import Setup
from nablab_engine.training.trainer import Trainer

# With these, each step uses the learning rate as it is given.
STEADY_RATE = {"train.schedule": "constant", "train.warmup": 0}


def affordable_steps(setup: Setup, multiplications: float, least: int, most: int) -> int:
    """How many steps so much arithmetic pays for. A budget in seconds would make results depend on the machine."""
    return min(max(int(multiplications / (setup.blueprint.multiplications * setup.batch_size)), least), most)


def loss_after(run: Run, settings: Mapping[str, Any], steps: int) -> float:
    """The training loss after some steps under other settings; infinite if they overflow."""
    setup, state = run.setup.changed(run.settings.updated(settings)), run.state.copy()
    Trainer(setup, state).steps(steps)
    loss = Evaluator(setup, state).score(run.machine.evaluator.sample).loss
    return loss if isfinite(loss) else inf
