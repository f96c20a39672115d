"""Everything that training changes, as plain data."""

from dataclasses import dataclass, replace
from typing import Literal

from nablab_engine.arrays import Floats

Status = Literal["running", "stopped_early", "diverged"]
Quantity = Literal["activations", "loss", "gradient", "weights"]


@dataclass(frozen=True)
class Best:
    """The weights with the lowest validation loss so far. Nothing writes to them, so copies share them."""

    step: int
    loss: float
    weights: Floats
    statistics: Floats


@dataclass(frozen=True)
class Divergence:
    """The update that overflowed, and the first number in it to do so."""

    step: int
    layer: int  # counted from 1
    quantity: Quantity


@dataclass
class State:
    """With the recipe, this is all that is needed to go on to the same bits."""

    weights: Floats
    statistics: Floats  # batch norm's running means and variances
    moments: Floats  # the optimiser's memory, a row for each kind
    step: int = 0
    updates: int = 0  # since the moments were last cleared
    epoch: int = 0
    cursor: int = 0  # examples used in this epoch
    draws: int = 0  # which random draw the weights came from
    drawn_at: int = 0
    applied: int = 0  # how many of the recipe's changes have been made
    changed_at: int = 0
    best: Best | None = None
    waiting_since: int = 0  # the epoch from which patience is counted
    stopped_early: bool = False
    divergence: Divergence | None = None

    @property
    def status(self) -> Status:
        return "diverged" if self.divergence else "stopped_early" if self.stopped_early else "running"

    @property
    def moment(self) -> tuple[int, int]:
        """This puts a run's states in order. A step with changes has several states."""
        return self.step, self.applied

    @property
    def steps_trained(self) -> int:
        """The steps since the weights were last drawn. A schedule for the rate counts these."""
        return self.step - self.drawn_at

    @property
    def nbytes(self) -> int:
        return self.weights.nbytes * (2 if self.best else 1) + self.statistics.nbytes + self.moments.nbytes

    def copy(self) -> "State":
        return replace(self, **{name: getattr(self, name).copy() for name in ARRAYS})

    def become(self, other: "State") -> None:
        """Copy another state into this one's own arrays, since layers hold views of them."""
        own = {name: getattr(self, name) for name in ARRAYS}
        for name, array in own.items():
            array[...] = getattr(other, name)
        vars(self).update(vars(other), **own)


ARRAYS = ("weights", "statistics", "moments")
