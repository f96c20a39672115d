"""Each run's change log as the page shows it. A log can be long, so it is sent only when it has changed."""

from typing import Any

from nablab.protocol.wire import pack
from nablab.workspace.entry import Entry
from nablab.workspace.measures import stretches
from nablab.workspace.workspace import Workspace
from nablab_engine import Recipe
from nablab_engine.recipe.wording import describe


class LogFeed:
    """The logs that the page does not have yet, and the shelf."""

    def __init__(self) -> None:
        self._recipes: dict[int, Recipe] = {}
        self._shelved: list[int] = []

    def news(self, workspace: Workspace, whole: bool) -> bytes:
        sent, self._recipes = self._recipes, {entry.label.id: entry.run.recipe for entry in workspace.entries}
        logs = {
            entry.label.id: log_of(entry)
            for entry in workspace.entries
            if whole or sent.get(entry.label.id) is not entry.run.recipe
        }
        shelved, self._shelved = self._shelved, list(workspace.shelf)
        shelf = {"shelf": list(workspace.shelf.values())} if whole or shelved != self._shelved else {}
        return pack("logs", logs=logs, **shelf) if logs or shelf else b""


def log_of(entry: Entry) -> dict[str, Any]:
    flags = [{"step": change.step, "label": describe(change)} for change in entry.run.recipe.changes]
    return {"link": entry.link, "flags": flags, "stretches": stretches(entry.run)}
