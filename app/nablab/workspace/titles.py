"""A run that nobody has named is known by what sets it apart from the runs that it is compared with."""

from collections import Counter
from functools import cache
from typing import Any

from nablab.workspace.open_run import OpenRun
from nablab.workspace.workspace import Workspace
from nablab_engine import Run
from nablab_engine.recipe import Settings
from nablab_engine.recipe.wording import describe, describe_value

MOST_SETTINGS = 3
LONGEST_ASIDE = 30  # letters


def titles(workspace: Workspace) -> dict[int, str]:
    """Return each run's title, by its number. A run that is not on the charts is set beside the one on screen."""
    charted = [each for each in workspace.charted if not each.info.seed_of or each is workspace.active]
    found = {each.id: title(each, charted, workspace.active) for each in workspace.open_runs}
    counts = Counter(found.values())
    for each in workspace.open_runs:
        if counts[found[each.id]] > 1 and found[each.id] != each.info.name:
            found[each.id] += f" (run {each.id})"
    return found


def title(open_run: OpenRun, charted: list[OpenRun], active: OpenRun) -> str:
    is_charted = open_run in charted
    group = charted if is_charted else [open_run, active]
    is_named = open_run.info.name != f"Run {open_run.id}"
    if is_named or not all(each.recipe and not is_secret(each) for each in group):
        return open_run.info.name
    others = [each.run for each in group if each is not open_run]
    found = by_settings(open_run.run, others) or by_changes(open_run.run, others)
    # A long list would say little about a run that is not being compared.
    return found if found and (is_charted or len(found) <= LONGEST_ASIDE) else open_run.info.name


def is_secret(open_run: OpenRun) -> bool:
    """The settings of a drill that has no answer yet would give its fault away."""
    exercise = open_run.info.exercise
    return bool(exercise and not exercise.lesson and not exercise.fault)


def by_settings(run: Run, others: list[Run]) -> str:
    """Name the settings that differ. A usual value is named only if the run has no unusual one."""
    own, theirs = run.settings.flat(), [other.settings.flat() for other in others]
    if any(data_name(other) != data_name(run) for other in others):
        return data_name(run)  # many settings follow from the data
    differing = [key for key in own if any(other[key] != own[key] for other in theirs)]
    keys = [key for key in differing if own[key] != usual_settings()[key]] or differing
    words = ", ".join(describe_value(key, own[key]) for key in keys[:MOST_SETTINGS])
    return f"{words} and {len(keys) - MOST_SETTINGS} more" if len(keys) > MOST_SETTINGS else words


def by_changes(run: Run, others: list[Run]) -> str:
    """Name the first change that the run has made, and that some other run lacks."""
    for at, change in enumerate(run.recipe.changes[: run.state.applied]):
        if any(other.recipe.changes[at : at + 1] != (change,) for other in others):
            return f"{describe(change)} at step {change.step:,}"
    return ""


def data_name(run: Run) -> str:
    data = run.settings.data
    return f"your file {data.digest[:6]}" if data.digest else describe_value("data.name", data.name)


@cache
def usual_settings() -> dict[str, Any]:
    return Settings().flat()
