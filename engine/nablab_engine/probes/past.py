"""Some steps of a run's past that are quick to go back to, and what can be afforded at each."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator

import numpy as np

from nablab_engine.data.dataset import Split
from nablab_engine.errors import InputError
from nablab_engine.training.checkpoints import FIRST_SPACING
from nablab_engine.training.run import Run
from nablab_engine.training.setup import Setup

REPLAY_MULTIPLICATIONS = 1_000_000_000  # the replay to one step may take this many
STRIDE_MULTIPLICATIONS, LONGEST_STRIDE = 4_000_000, 64  # a replay pauses this often
FEWEST_ROWS = 32
MOST_PARAMETERS = 300_000


def check_size(run: Run) -> None:
    if run.setup.architecture.parameters > MOST_PARAMETERS:
        raise InputError(f"this view is for networks of up to {MOST_PARAMETERS:,} parameters")


def spread_over(first: int, last: int, intervals: int) -> set[int]:
    """Return evenly spaced steps, with more at the start, where a run moves fastest.

    The spacing is a power of two. So most steps stay the same as the run grows, and later ones are checkpoints.
    """
    doublings = (max(last - first - 1, 0) // intervals).bit_length()
    early = {first + 2**power for power in range(doublings)}
    return {first, *early, *range(first + -first % 2**doublings, last + 1, 2**doublings)}


def within_reach(run: Run, steps: Iterable[int]) -> list[int]:
    """Put steps in order. One that would take a long replay gives way to the checkpoint before it."""
    known = sorted({0, run.step, *(state.step for state in run.kept_states)})
    longest = min(REPLAY_MULTIPLICATIONS // run.step_multiplications, 4 * FIRST_SPACING)
    starts = {step: known[bisect_right(known, step) - 1] for step in steps}
    return sorted({step if step - start <= longest else start for step, start in starts.items()})


def stride_of(setup: Setup) -> int:
    """Say how many steps to take between two pauses."""
    steps = STRIDE_MULTIPLICATIONS // (setup.architecture.multiplications * setup.batch_size)
    return min(max(steps, 1), LONGEST_STRIDE)


def travel(fork: Run, step: int) -> Iterator[None]:
    """Take a fork to a step, and pause now and then on the way. It may halt before the step."""
    start = max((state.step for state in fork.kept_states if state.step <= step), default=0)
    if not start <= fork.step <= step:
        fork.seek(start)
    while fork.step < step and fork.status == "running":
        fork.seek(min(fork.step + stride_of(fork.setup), step))
        yield


def affordable_rows(run: Run, multiplications: int) -> Split:
    """Return the watched training rows, or as many of them as one pass of this size can take."""
    sample = run.evaluator.sample
    count = max(multiplications // run.setup.architecture.multiplications, FEWEST_ROWS)
    # An irrational stride cannot fall into step with classes that take turns.
    order = np.argsort(np.arange(len(sample)) * np.sqrt(2) % 1)
    return sample if count >= len(sample) else sample.take(order[:count])
