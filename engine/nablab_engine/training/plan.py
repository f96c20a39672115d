"""The settings before and after each change of a log, and whether the changes can be made."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from nablab_engine import limits
from nablab_engine.changes import Change
from nablab_engine.errors import InputError
from nablab_engine.recipe import Settings
from nablab_engine.training.actions import check_change
from nablab_engine.training.setup import Setup

CHECKING_SECONDS = 1.0
CHANGE_MULTIPLICATIONS = 10_000_000_000


def plan_of(setup: Setup, changes: Sequence[Change]) -> list[Settings]:
    """The settings now, and then after each change. It finds a bad change before any step is taken.

    Trying a change on the data can take as long as making it. So in a log of very many, the later
    ones meet the data only when the run reaches them.
    """
    plan, deadline = [setup.settings], time.perf_counter() + CHECKING_SECONDS
    for change in changes:
        with blaming(change):
            check_change(setup, change)
            plan.append(plan[-1].after(change))
            if time.perf_counter() < deadline:
                setup = setup.changed(plan[-1])
    return plan


def check_crowding(setup: Setup, changes: Sequence[Change], plan: Sequence[Settings]) -> None:
    """Each change is followed by an evaluation, and those at one step cannot be interrupted."""
    source, (fewest, most) = setup.dataset.source, limits.CHANGES_AT_ONE_STEP
    counts, work = Counter[int](), Counter[int]()
    for change, settings in zip(changes, plan[1:], strict=True):
        rows = settings.data.samples if source.generated else len(source.inputs)
        counts[change.step] += 1
        # Preparing a row costs about as much as 2,000 multiplications.
        work[change.step] += rows * (setup.blueprint.multiplications + 2000)
        count = counts[change.step]
        if count > most or (count > fewest and work[change.step] > CHANGE_MULTIPLICATIONS):
            raise InputError(f"step {change.step} has all the {count - 1:,} changes that one step can take")


@contextmanager
def blaming(change: Change) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"the change at step {change.step}: {error}") from None
