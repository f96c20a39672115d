"""What sets a run apart from others, in a few words."""

from functools import cache
from typing import Any

from nablab.workspace.first_run import FIRST_RUN
from nablab.workspace.open_run import OpenRun
from nablab_engine import Recipe, Run
from nablab_engine.recipe import Settings
from nablab_engine.recipe.wording import describe, describe_value

MOST_SETTINGS = 3


def keeps_its_name(open_run: OpenRun, group: list[OpenRun]) -> bool:
    is_named = open_run.info.name != f"Run {open_run.id}"
    return is_named or not all(each.recipe and not each.is_concealed for each in group)


def title_alone(open_run: OpenRun) -> str:
    """A run that is compared with no other is set beside the first run, which everybody has seen."""
    if keeps_its_name(open_run, [open_run]):
        return open_run.info.name
    run, first = open_run.run, first_recipe()
    own, theirs = run.settings.flat(), first.flat()
    data = name_of_data(run.settings) if name_of_data(run.settings) != name_of_data(first) else ""
    keys = [key for key in own if own[key] not in (theirs[key], usual_settings()[key])]
    # The name of other data stands for all of its settings.
    settings = in_words(own, [key for key in keys if not (data and key.startswith("data."))])
    return ", ".join(filter(None, [data, settings or by_changes(run, [first])])) or open_run.info.name


def by_settings(settings: Settings, others: list[Settings]) -> str:
    """Name the settings that differ. A usual value is named only if the run has no unusual one."""
    own, theirs = settings.flat(), [other.flat() for other in others]
    if any(name_of_data(other) != name_of_data(settings) for other in others):
        return name_of_data(settings)  # many settings follow from the data
    differing = [key for key in own if any(other[key] != own[key] for other in theirs)]
    return in_words(own, [key for key in differing if own[key] != usual_settings()[key]] or differing)


def in_words(values: dict[str, Any], keys: list[str]) -> str:
    words = ", ".join(describe_value(key, values[key]) for key in keys[:MOST_SETTINGS])
    return f"{words} and {len(keys) - MOST_SETTINGS} more" if len(keys) > MOST_SETTINGS else words


def by_changes(run: Run, others: list[Recipe]) -> str:
    """Name the first change that the run has made, and that some other run lacks."""
    for at, change in enumerate(run.changes_made):
        if any(other.changes[at : at + 1] != (change,) for other in others):
            return f"{describe(change)} at step {change.step:,}"
    return ""


def name_of_data(settings: Settings) -> str:
    data = settings.data
    return f"your file {data.digest[:6]}" if data.digest else describe_value("data.name", data.name)


@cache
def usual_settings() -> dict[str, Any]:
    return Settings().flat()


@cache
def first_recipe() -> Recipe:
    """A run fills in the settings that depend on its data."""
    return Run(FIRST_RUN).recipe
