"""The interface to any training that nablab can show. `Run` is one implementation.

A source need not inherit from these classes. It only has to have their members.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, Protocol

from nablab_engine.arrays import Floats
from nablab_engine.errors import InputError
from nablab_engine.training.curves import Curve
from nablab_engine.training.measurements import LayerInfo, LayerSignals, Measurements
from nablab_engine.training.run import Run
from nablab_engine.training.state import Divergence, Status

Ability = Literal["steer", "seek", "try_steps", "recipe", "script"]
# Each text completes the sentence "this training ...", for a source that lacks the ability.
LACKING: dict[Ability, str] = {
    "steer": "cannot be paused or played from here",  # see `Steerable`
    "seek": "cannot go to another step",  # its `seek` also accepts earlier steps
    "try_steps": "cannot try steps on a copy",  # see `TriesSteps`
    "recipe": "has no nablab recipe",  # it is a `Run`, with settings, data and weights
    "script": "is not a script that nablab watches",
}


class Observed(Protocol):
    """Reading a source never alters its training. A number that it cannot measure is NaN."""

    @property
    def abilities(self) -> Collection[str]:
        """Each `Ability` that it has."""

    @property
    def layers(self) -> Sequence[LayerInfo]:
        """Its weight layers, from the input to the output. All but the last are hidden layers."""

    @property
    def step(self) -> int: ...

    @property
    def furthest(self) -> int:
        """The furthest step that it has reached."""

    @property
    def moment(self) -> tuple[int, int]:
        """The step, and a count of the changes made to it. Its readings change only when this does."""

    @property
    def status(self) -> Status: ...

    @property
    def divergence(self) -> Divergence | None:
        """Where it overflowed, if it did. `doctor.diagnose` turns this and the curves into findings."""

    @property
    def history(self) -> Mapping[str, Curve]:
        """Its curves, under the names that `History` gives them. Any of them may be missing."""

    def measure(self) -> Measurements:
        """The losses now, and each layer's gradient norm, update ratio and stuck units."""

    def signals(self) -> Sequence[LayerSignals]:
        """The values in each hidden layer, for some examples."""

    def gradients(self) -> Sequence[Floats]:
        """The gradient of each layer's weights, in any shape."""


class Steerable(Observed, Protocol):
    """It takes steps only when it is asked to. Any other source moves by itself."""

    def seek(self, step: int, seconds: float) -> object:
        """Move towards a step for about this long."""


class TriesSteps(Observed, Protocol):
    @property
    def step_multiplications(self) -> int:
        """The arithmetic in the forward pass of one batch."""

    def loss_after(self, settings: Mapping[str, Any], steps: int) -> float:
        """Train a copy for some steps under other settings, and return its training loss."""


def require(source: Observed, ability: Ability | None) -> None:
    if ability and ability not in source.abilities:
        raise InputError(f"this training {LACKING[ability]}")


def as_run(source: Observed) -> Run:
    """Return the source as the `Run` that it is, or refuse if it has no recipe."""
    require(source, "recipe")
    assert isinstance(source, Run)
    return source
