"""Each run's change log as the page shows it. A log can be long, so it is sent only when it has changed."""

from typing import Annotated, Any, NotRequired, TypedDict

from nablab.protocol.parts import Flag
from nablab.protocol.wire import pack
from nablab.workspace.entry import Entry
from nablab.workspace.measures import Stretch, stretches
from nablab.workspace.workspace import Workspace
from nablab_engine import Recipe
from nablab_engine.recipe.wording import describe


class RunLog(TypedDict):
    link: str
    flags: list[Flag]
    stretches: list[Stretch]


class Logs(TypedDict):
    logs: dict[int, RunLog]
    shelf: NotRequired[list[Annotated[dict[str, Any], "Remembered"]]]  # only if it has changed


class LogFeed:
    """The logs that the page does not have yet, and the shelf."""

    def __init__(self) -> None:
        self._recipes: dict[int, Recipe | None] = {}
        self._shelved: list[int] = []

    def news(self, workspace: Workspace, whole: bool) -> bytes:
        sent, self._recipes = self._recipes, {entry.label.id: entry.recipe for entry in workspace.entries}
        logs = {
            entry.label.id: log_of(entry)
            for entry in workspace.entries
            if whole or sent.get(entry.label.id) is not entry.recipe
        }
        shelved, self._shelved = self._shelved, list(workspace.shelf)
        part = Logs(logs=logs)
        if whole or shelved != self._shelved:
            part["shelf"] = list(workspace.shelf.values())
        return pack("logs", **part) if logs or "shelf" in part else b""


def log_of(entry: Entry) -> RunLog:
    changes = entry.recipe.changes if entry.recipe else ()
    flags = [Flag(step=change.step, label=describe(change)) for change in changes]
    return {"link": entry.link, "flags": flags, "stretches": stretches(entry.observed)}
