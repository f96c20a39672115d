"""The settings before and after each change of a log, and whether the changes can be made."""

from collections import Counter
from collections.abc import Sequence
from math import prod

from nablab_engine import limits
from nablab_engine.errors import InputError
from nablab_engine.recipe import Settings
from nablab_engine.recipe.changes import Change, naming_the_change
from nablab_engine.training.actions import check_change
from nablab_engine.training.setup import Setup
from nablab_engine.yielding import yield_point

CHECKED_VALUES = 20_000_000  # preparing this much data to try a log's changes takes about a second
ROW_VALUES, SETUP_VALUES = 8, 5_000  # splitting a row, and building a set-up, count as so many values
CHANGE_MULTIPLICATIONS = 10_000_000_000


def settings_log_of(settings: Settings, changes: Sequence[Change]) -> list[Settings]:
    """List the settings as they are now, and then as they are after each change."""
    settings_log = [settings]
    for later in settings.after_each(changes):
        yield_point()
        settings_log.append(later)
    return settings_log


def try_changes(setup: Setup, changes: Sequence[Change], settings_log: Sequence[Settings]) -> None:
    """Find a bad change before any step is taken. `settings_log` has the settings after each.

    Trying a change on the data can take as long as making it. So once a fixed amount of data has
    been prepared, later changes meet the data only when the run reaches them.
    """
    work = 0
    for change, settings in zip(changes, settings_log, strict=True):
        yield_point()
        with naming_the_change(change):
            check_change(setup, change)
            if work < CHECKED_VALUES:
                before, setup = setup.dataset, setup.with_same_layers(settings)
                rows, data = len(setup.dataset.source.inputs), settings.data
                each_row = ROW_VALUES + prod(setup.architecture.input_shape) + len(data.erased)
                work += SETUP_VALUES + 20 * len(data.points) + rows * (1 if setup.dataset is before else each_row)


def check_changes_per_step(setup: Setup, changes: Sequence[Change], settings_log: Sequence[Settings]) -> None:
    """Refuse too many changes at one step. An evaluation follows each, and the run cannot stop between them."""
    source, (fewest, most) = setup.dataset.source, limits.CHANGES_AT_ONE_STEP
    counts, work = Counter[int](), Counter[int]()
    for change, settings in zip(changes, settings_log[1:], strict=True):
        rows = settings.data.samples if source.generated else len(source.inputs)
        counts[change.step] += 1
        # Preparing a row costs about as much as 2,000 multiplications.
        work[change.step] += rows * (setup.architecture.multiplications + 2000)
        count = counts[change.step]
        if count > most or (count > fewest and work[change.step] > CHANGE_MULTIPLICATIONS):
            raise InputError(f"step {change.step} has all the {count - 1:,} changes that one step can take")
