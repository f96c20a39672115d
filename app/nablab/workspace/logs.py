"""Each run's change log as the page shows it. A log can be long, so it is sent only when it has changed."""

from typing import Annotated, Any, NotRequired, TypedDict

from nablab.protocol.parts import Flag
from nablab.protocol.wire import pack
from nablab.workspace.measures import Stretch, stretches
from nablab.workspace.open_run import OpenRun
from nablab.workspace.workspace import Workspace
from nablab_engine import Recipe
from nablab_engine.recipe.wording import describe


class RunLog(TypedDict):
    link: str
    flags: list[Flag]
    stretches: list[Stretch]


class Logs(TypedDict):
    logs: dict[int, RunLog]
    archive: NotRequired[list[Annotated[dict[str, Any], "RestorableRun"]]]  # only if it has changed


class LogFeed:
    """The logs that the page does not have yet, and the archived runs."""

    def __init__(self) -> None:
        self._recipes: dict[int, Recipe | None] = {}
        self._archived: list[int] = []

    def news(self, workspace: Workspace, whole: bool) -> bytes:
        sent, self._recipes = self._recipes, {open_run.id: open_run.recipe for open_run in workspace.open_runs}
        logs = {
            open_run.id: log_of(open_run)
            for open_run in workspace.open_runs
            if whole or sent.get(open_run.id) is not open_run.recipe
        }
        archived, self._archived = self._archived, list(workspace.archive)
        part = Logs(logs=logs)
        if whole or archived != self._archived:
            part["archive"] = list(workspace.archive.values())
        return pack("logs", **part) if logs or "archive" in part else b""


def log_of(open_run: OpenRun) -> RunLog:
    changes = open_run.recipe.changes if open_run.recipe else ()
    flags = [Flag(step=change.step, label=describe(change)) for change in changes]
    return {"link": open_run.link, "flags": flags, "stretches": stretches(open_run.observed)}
