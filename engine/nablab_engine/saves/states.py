"""A run's states in a file: their counters as JSON, and their arrays stacked with a row for each."""

from collections.abc import Sequence
from dataclasses import fields
from math import prod
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from nablab_engine import limits
from nablab_engine.arrays import Floats
from nablab_engine.nn.optimisers import OPTIMISERS
from nablab_engine.saves.archive import Archive, Damaged
from nablab_engine.schema import Checked
from nablab_engine.training.run import Run
from nablab_engine.training.state import ARRAYS, Best, Divergence, State

Count = Annotated[int, Field(ge=0, le=limits.STEPS + limits.CHANGES)]


class SavedBest(Checked):
    step: Count
    loss: float


class Counters(Checked):
    """All of a `State` but its arrays."""

    step: int = Field(ge=0, le=limits.STEPS)
    updates: Count
    epoch: Count
    cursor: Count
    draws: Count
    drawn_at: Count
    applied: Count
    changed_at: Count
    waiting_since: Count
    stopped_early: bool
    best: SavedBest | None
    divergence: Divergence | None


def counters_of(state: State) -> Counters:
    values = {field.name: getattr(state, field.name) for field in fields(State) if field.name not in ARRAYS}
    return Counters.check(values | {"best": state.best and {"step": state.best.step, "loss": state.best.loss}})


def arrays_of(states: Sequence[State]) -> dict[str, Floats]:
    first, bests = states[0], [state.best for state in states if state.best]

    def stacked(rows: list[Floats], like: Floats) -> Floats:
        return np.array(rows, like.dtype).reshape(len(rows), len(like))

    return {
        "states/weights.npy": np.stack([state.weights for state in states]),
        "states/statistics.npy": np.stack([state.statistics for state in states]),
        "states/moments.npy": np.concatenate([state.moments for state in states]),
        "states/best_weights.npy": stacked([best.weights for best in bests], first.weights),
        "states/best_statistics.npy": stacked([best.statistics for best in bests], first.statistics),
    }


def read_states(archive: Archive, saved: Sequence[Counters], run: Run) -> list[State]:
    """Read the states in a file, and check that this run's recipe could reach them."""
    for counters in saved:
        check_counters(counters, run)
    architecture, dtype = run.setup.architecture, run.state.weights.dtype
    kinds = [len(OPTIMISERS[run.settings_log[counters.applied].train.optimizer].moment_names) for counters in saved]
    with_best = sum(counters.best is not None for counters in saved)

    def read(name: str, *shape: int) -> Floats:
        array = archive.array(f"states/{name}.npy", prod(shape) * dtype.itemsize)
        if (array.shape, array.dtype) != (shape, dtype):
            raise Damaged(f"its {name} do not fit its recipe")
        # Squared gradients can overflow in a run that goes on, but nothing else can.
        if name != "moments" and not np.isfinite(array).all():
            raise Damaged(f"its {name} are not all finite")
        return array

    weights = read("weights", len(saved), architecture.parameters)
    statistics = read("statistics", len(saved), architecture.statistics)
    moments = np.split(read("moments", sum(kinds), architecture.parameters), np.cumsum(kinds)[:-1])
    best_weights = iter(read("best_weights", with_best, architecture.parameters))
    best_statistics = iter(read("best_statistics", with_best, architecture.statistics))

    def state(row: int, values: dict[str, Any]) -> State:
        if best := values["best"]:
            values["best"] = Best(best.step, best.loss, next(best_weights), next(best_statistics))
        return State(weights[row], statistics[row], moments[row], **values)

    return [state(row, dict(counters)) for row, counters in enumerate(saved)]


def check_counters(saved: Counters, run: Run) -> None:
    check_moment(saved.step, saved.applied, run)
    failure = saved.divergence
    possible = {
        "updates": saved.updates <= saved.step,
        "epoch": saved.epoch <= saved.step + saved.applied,
        "draws": saved.draws <= saved.applied,
        "drawn_at": saved.drawn_at <= saved.changed_at,
        "changed_at": saved.changed_at == (saved.applied and run.recipe.changes[saved.applied - 1].step),
        "waiting_since": saved.waiting_since <= saved.epoch + 1,
        "best": not saved.best or saved.best.step <= saved.step,
        "divergence": not failure
        or (failure.step == saved.step + 1 and 1 <= failure.layer <= len(run.setup.architecture.layers)),
    }
    if impossible := [name for name, holds in possible.items() if not holds]:
        raise Damaged(f"at step {saved.step}, {impossible[0]} does not fit its recipe")


def check_moment(step: int, applied: int, run: Run) -> None:
    """By any step, every earlier change has been made and no later one."""
    steps = [change.step for change in run.recipe.changes]
    if applied > len(steps) or not max(steps[:applied], default=step) <= step <= min(steps[applied:], default=step):
        raise Damaged(f"at step {step}, the count of changes made does not fit its recipe")
