"""This command goes on from a trained network on new data, with a new output layer."""

from typing import Any

from nablab.protocol.values import SomeSettings
from nablab.workspace.commands import Command
from nablab.workspace.commands.comparing import add_linked
from nablab.workspace.differences import name_of_data
from nablab.workspace.open_run import RunId
from nablab.workspace.restarting import restarted
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError, Run
from nablab_engine.data.catalogue import DATA_SETS
from nablab_engine.recipe import Data
from nablab_engine.training.pretraining import check_fit, packed

# These follow from the new task, and the rest of the network stays as it is.
OF_THE_OLD_TASK = ("model.output", "model.causal", "model.weights")
# A trained layer expects its pixels to be prepared in the same way as before.
OF_THE_PIXELS = ("data.pixels", "data.filter", "data.kernel", "data.standardize", "data.scaling")


class FineTune(Command):
    """Start a run from the hidden layers on screen, beside a twin that has the same settings but starts afresh."""

    data_of: RunId | None = None  # take the data of this run
    values: SomeSettings = {}  # noqa: RUF012 (pydantic copies it)
    freeze: bool = False

    def apply(self, workspace: Workspace) -> None:
        old, earlier = workspace.run, workspace.active
        if old.divergence:
            raise InputError("this run has diverged: go back to before that")
        if not old.state.steps_trained:
            raise InputError("these weights have not been trained yet")
        pretrained = packed(old.setup, old.state, name_of_data(old.settings))
        twin = restarted(workspace, self._new_settings(workspace))
        check_new_data(old, twin)
        check_fit(pretrained.shapes, twin.setup.architecture)
        frozen = range(1, len(old.layers)) if self.freeze else ()
        tuned = workspace.new_run(
            twin.recipe.updated({"model.pretrained": pretrained, "train.frozen": list(frozen)})
        )

        workspace.check_rules(tuned)
        workspace.make_room(2)
        earlier.info.wanted = True
        workspace.replace(tuned, "Fine-tuned, frozen body" if self.freeze else "Fine-tuned", compare=False)
        workspace.active.info.steered = True  # its start cannot be made again, so it is never dropped
        add_linked(workspace, [("From scratch", twin)])
        workspace.pace.playing = True

    def _new_settings(self, workspace: Workspace) -> dict[str, Any]:
        old = workspace.run
        now, values = old.settings.flat(), dict(self.values)
        if self.data_of is not None:
            other = workspace.find(self.data_of).run
            values = {
                key: value for key, value in other.settings.flat().items() if key.startswith("data.")
            } | values
            is_images = other.dataset.source.is_images
        else:
            is_images = DATA_SETS[old.settings.updated(values).data.name].kind == "images"
        if is_images and old.dataset.source.is_images:
            channels, *size = old.dataset.encoder.shape
            values |= {key: now[key] for key in OF_THE_PIXELS}
            values |= {"data.resize": size, "data.grey": channels == 1, "data.pad": 0}
        elif old.dataset.source.is_sequences:
            values["data.length"] = now["data.length"]
        if old.dataset.source.generated:  # with the same seed, the new validation rows could be old training rows
            values["seed"] = (now["seed"] + 1) % 2**32
        network = {
            key: value for key, value in now.items() if key.startswith("model.") and key not in OF_THE_OLD_TASK
        }
        return network | values | {"model.pretrained": None, "train.frozen": []}


def check_new_data(old: Run, new: Run) -> None:
    before, after = old.dataset, new.dataset
    if not before.source.generated and task_of(old.settings.data) == task_of(new.settings.data):
        raise InputError("these layers have already learnt from these rows, so choose other data or another target")
    if before.source.is_sequences and after.source.is_sequences and before.classes != after.classes:
        raise InputError("the new data has other symbols, which the trained embedding cannot read")


def task_of(data: Data) -> tuple[object, ...]:
    return data.digest or data.name, data.target
