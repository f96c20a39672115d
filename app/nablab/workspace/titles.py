"""A run that nobody has named is known by what sets it apart from the runs that it is compared with."""

from collections import Counter

from nablab.workspace.differences import by_changes, by_settings, keeps_its_name
from nablab.workspace.open_run import OpenRun
from nablab.workspace.workspace import Workspace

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
    if keeps_its_name(open_run, group):
        return open_run.info.name
    others = [each.run for each in group if each is not open_run]
    found = by_settings(open_run.run.settings, [other.settings for other in others])
    found = found or by_changes(open_run.run, [other.recipe for other in others])
    # A long list would say little about a run that is not being compared.
    return found if found and (is_charted or len(found) <= LONGEST_ASIDE) else open_run.info.name
