"""Replaying a short stretch of a run, and laying the trail of states that a hand-in holds."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from nablab_engine import Run
from nablab_engine.training.actions import state_after
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.checkpoints import FIRST_SPACING
from nablab_engine.training.loop import TrainingLoop
from nablab_engine.training.state import ARRAYS, State
from nablab_engine.training.weights import first_state

Moment = tuple[int, int]  # a step, and the number of changes made
TRAIL_BYTES, TRAIL_STATES, SHORTEST_STRETCH = 8_000_000, 128, 8


def keep_best(loop: TrainingLoop) -> None:
    loop.record(None)


@steady_arithmetic()
def replay(run: Run, start: State, end: Moment, visit: Callable[[TrainingLoop], None] = keep_best) -> State:
    """Follow the run's recipe from a state to a later moment. Only an overflow halts it sooner.

    `visit` is called at the start, after each change, and wherever a measurement would be due.
    """
    loop = TrainingLoop(run.first_setup.changed(run.settings_log[start.applied]), start.copy())
    to_come = list(run.recipe.changes[start.applied : end[1]])
    visit(loop)
    while (state := loop.state).moment < end:
        if to_come and to_come[0].step == state.step:
            setup = loop.setup.changed(run.settings_log[state.applied + 1])
            loop = TrainingLoop(setup, state_after(state, to_come.pop(0), loop.setup, setup))
        elif not len(loop.train((to_come[0].step if to_come else end[0]) - state.step)):
            break
        visit(loop)
    return loop.state


@steady_arithmetic()
def start_of(run: Run) -> State:
    return replay(run, first_state(run.first_setup), (0, 0))


def trail_of(run: Run, checkpoints: Iterable[State]) -> list[State]:
    """List states on the way to the run's present one, which comes last. They are as close as their size allows."""

    def trimmed(state: State) -> State:
        """A later replay needs the best weights only if it restores them, or starts from a checkpoint."""
        return state if restores_best(run) or state.step % FIRST_SPACING == 0 else replace(state, best=None)

    kept = [*(state for state in checkpoints if state.moment < run.moment), run.state]
    size = run.state.nbytes if restores_best(run) else replace(run.state, best=None).nbytes
    wanted, trail = moments_to_keep(run, min(TRAIL_BYTES // size, TRAIL_STATES)), list[State]()
    for start, end in pairwise([start_of(run), *kept]):
        between = [start]
        for moment in (moment for moment in wanted if start.moment < moment < end.moment):
            between.append(replay(run, between[-1], moment))
        # If another machine trained this stretch, the states found here are not on the run's own path.
        if len(between) > 1 and is_same(replay(run, between[-1], end.moment), end):
            trail += map(trimmed, between[1:])
        trail.append(end)
    return trail


def restores_best(run: Run, since: int = 0) -> bool:
    return any(change.action == "restore_best" for change in run.recipe.changes[since : run.state.applied])


def moments_to_keep(run: Run, count: int) -> list[Moment]:
    """They are evenly spaced. One also comes before each action, since its effect can hang on a close decision."""
    spacing = max(1 << (run.step // max(count, 1)).bit_length(), SHORTEST_STRETCH)
    if spacing >= FIRST_SPACING:  # the run's own checkpoints are as close
        return []
    changes = run.recipe.changes
    steps = [change.step for change in changes]
    actions = [(change.step, made) for made, change in enumerate(changes) if change.action]
    return sorted({*actions[:count], *((step, bisect_right(steps, step)) for step in range(0, run.step, spacing))})


def is_same(one: State, other: State) -> bool:
    return all(np.array_equal(getattr(one, name), getattr(other, name), equal_nan=True) for name in ARRAYS)
