"""These commands change the run on screen."""

from typing import TypedDict

from nablab.protocol.values import ChangeFields, SomeSettings
from nablab.workspace.commands import Command
from nablab.workspace.commands.comparing import Select
from nablab.workspace.restarting import names_other_data, restart
from nablab.workspace.workspace import Workspace
from nablab_engine import InputError
from nablab_engine.recipe import RESTARTS, effect_of


class Set(Command):
    """Change settings. If one of them cannot change during a run, a new run starts."""

    values: SomeSettings

    def apply(self, workspace: Workspace) -> list[str]:
        """Return notes about any other settings that had to change for a new run."""
        now = workspace.run.settings
        restarting = {key: value for key, value in self.values.items() if effect_of(key) is RESTARTS}
        if now.updated(restarting) != now or names_other_data(now, self.values):
            return restart(workspace, self.values)
        wanted = now.updated(self.values)
        plain = wanted.model_dump(mode="json")
        keys = [key.split(".") for key in self.values if wanted.get(key) != now.get(key)]
        if keys:
            workspace.edit(set={f"{section}.{name}": plain[section][name] for section, name in keys})
        return []


class Act(Command):
    """Take an action, given as the fields of a change without its step."""

    change: ChangeFields

    def apply(self, workspace: Workspace) -> None:
        workspace.edit(**self.change)


class DeadCounts(TypedDict):
    before: int
    after: int


class Revive(Command):
    """The result counts the dead units before and after, because new weights of 0 would revive none."""

    def apply(self, workspace: Workspace) -> DeadCounts:
        def dead() -> int:
            return sum(layer.dead for layer in workspace.run.measure().layers)

        if not (before := dead()):
            raise InputError("no unit is dead at this step")
        workspace.edit(action="revive")
        return {"before": before, "after": dead()}


class Reset(Command):
    """Start again at step 0 with no changes. The settings are the present ones, updated with `values`."""

    waits = False
    values: SomeSettings = {}  # noqa: RUF012 (pydantic copies it)

    def apply(self, workspace: Workspace) -> None:
        restart(workspace, self.values)


class Undo(Command):
    """Go back to just before the last change, or to the run that this one replaced."""

    def apply(self, workspace: Workspace) -> None:
        run, info = workspace.run, workspace.active.info
        if made := run.state.applied:
            last = run.recipe.changes[made - 1]
            planned = run.recipe.changes[made:] if run.step == run.furthest else ()  # a link may plan changes
            undone = run.with_changes(run.recipe.changes[: made - 1] + planned)
            workspace.go_on_with(undone).target_steps = [last.step]
            workspace.active.info.previous = info.previous
        elif info.previous and info.previous in workspace.run_ids:
            Select(run=info.previous).apply(workspace)
        else:
            raise InputError("there is nothing to undo")
