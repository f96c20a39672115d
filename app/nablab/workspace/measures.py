"""What a run's curves measure. That can change during a run, and one chart may show only one measure."""

from itertools import groupby
from typing import TypedDict

from nablab_engine import Run
from nablab_engine.probes.observed import Observed
from nablab_engine.recipe import Settings
from nablab_engine.training.measurements import Stuck, stuck_as
from nablab_engine.training.objective import Objective


class LayerActivation(TypedDict):
    activation: str
    stuck: Stuck | None  # how its units can get stuck


class Stretch(TypedDict):
    """What the curves measure from a step on, once `applied` changes have been made."""

    step: int
    applied: int
    loss: str
    hidden: list[LayerActivation]


def comparable(one: Observed, other: Observed) -> bool:
    """Whether two runs' losses measure the same thing, at least for a while, and so belong on one chart."""
    if not (isinstance(one, Run) and isinstance(other, Run)):
        return one is other
    data = [
        (run.settings.data.digest or run.settings.data.name, run.dataset.source.target, run.dataset.classes)
        for run in (one, other)
    ]
    losses = [{objective.loss_name for objective in objectives_of(run).values()} for run in (one, other)]
    return data[0] == data[1] and bool(losses[0] & losses[1])


def objectives_of(run: Run) -> dict[str, Objective]:
    """Return an objective for each value that the loss setting takes in a run, which may be "auto"."""
    names = {settings.train.loss for settings in run.settings_log}
    return {
        name: Objective(run.settings_log[0].updated({"train.loss": name}), run.first_setup.dataset)
        for name in names
    }


def stretches(run: Observed) -> list[Stretch]:
    """A stretch begins at the start, and at each change of the loss or of an activation."""
    if not isinstance(run, Run):
        hidden = [LayerActivation(activation=layer.activation, stuck=layer.stuck) for layer in run.layers[:-1]]
        return [{"step": 0, "applied": 0, "loss": "loss", "hidden": hidden}]
    found: list[Stretch] = []
    objectives = objectives_of(run)
    for _, alike in groupby(enumerate(run.settings_log), key=lambda pair: measured_under(pair[1])):
        applied, settings = next(alike)
        loss = objectives[settings.train.loss].loss
        hidden = [hidden_layer(settings, number) for number in range(1, len(run.setup.architecture.layers))]
        kinds = list({layer["activation"]: layer for layer in hidden}.values())
        step = run.recipe.changes[applied - 1].step if applied else 0
        found.append({"step": step, "applied": applied, "loss": loss.label, "hidden": kinds})
    return found


def measured_under(settings: Settings) -> tuple[object, ...]:
    return settings.train.loss, settings.model.activation, settings.model.activations


def hidden_layer(settings: Settings, number: int) -> LayerActivation:
    activation = settings.model.activation_of(number)
    return {"activation": activation.label, "stuck": stuck_as(activation)}
