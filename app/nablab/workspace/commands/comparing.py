"""These commands keep several runs, and make copies of a run for a fair comparison."""

from typing import Any

from pydantic import Field

from nablab.protocol.values import SomeSettings
from nablab.workspace.commands import Command
from nablab.workspace.open_run import Name, OpenRun, RunId
from nablab.workspace.recovery import RestorableRun, restore_runs
from nablab.workspace.storage import discard
from nablab.workspace.workspace import MOST_RUNS, Workspace
from nablab_engine import InputError, Run
from nablab_engine.recipe import REDRAWS, effect_of
from nablab_engine.recipe.wording import describe, describe_values


def add_linked(workspace: Workspace, runs: list[tuple[str, Run]], **info: Any) -> list[OpenRun]:
    """Add runs that keep to the same step as the one on screen."""
    workspace.check_rules(*(run for _, run in runs))
    workspace.make_room(len(runs))
    if not workspace.active.info.linked:
        for open_run in workspace.open_runs:
            open_run.info.linked = open_run is workspace.active
    for open_run in workspace.open_runs:
        open_run.info.shown &= open_run.info.wanted or open_run is workspace.active
    return [workspace.add(run, name, wanted=True, linked=True, **info) for name, run in runs]


class Fork(Command):
    """Keep the run as it is, and go on with a copy."""

    def apply(self, workspace: Workspace) -> None:
        original = workspace.active
        workspace.make_room(1)
        original.info.wanted = True
        workspace.go_on_with(workspace.run.fork())


class LeaveOutChanges(Command):
    """Go on without the recorded changes that are still to come. The run that has them is kept."""

    def apply(self, workspace: Workspace) -> None:
        if has_changes_to_come(workspace.run):
            workspace.go_on_with(without_changes_to_come(workspace.run))


def has_changes_to_come(run: Run) -> bool:
    return run.state.applied < len(run.recipe.changes)


def without_changes_to_come(run: Run) -> Run:
    return run.with_changes(run.changes_made)


class WhatIfNot(Command):
    """Add a copy of the run that lacks one of its changes, and all the later ones."""

    change: int = Field(ge=0)
    name: Name | None = None

    def apply(self, workspace: Workspace) -> int:
        changes = workspace.run.recipe.changes
        if self.change >= len(changes):
            raise InputError(f"this run has {len(changes)} changes")
        twin = workspace.run.with_changes(changes[: self.change])
        return add_linked(workspace, [(self.name or f"Without {describe(changes[self.change])}", twin)])[0].id


class Race(Command):
    """Run a rival for each set of changed settings. All start alike, and none has a later change.

    They are forks of the present state. If one would redraw its weights, all start again from step 0.
    """

    rivals: list[SomeSettings] = Field(min_length=1, max_length=MOST_RUNS - 1)

    def apply(self, workspace: Workspace) -> None:
        now = without_changes_to_come(workspace.run)
        runs = [now.fork().change(values) for values in self.rivals]  # this also checks the values
        workspace.check_rules(*runs)
        own = {key: now.settings.get(key) for values in self.rivals for key in values}
        if any(effect_of(key) is REDRAWS for key in own):
            fresh, *runs = (started_again(workspace, values) for values in (own, *self.rivals))
            workspace.make_room(1 + len(runs))
            workspace.replace(fresh, describe_values(own))
        elif has_changes_to_come(workspace.run):
            workspace.make_room(1 + len(runs))
            workspace.go_on_with(now)
        else:
            workspace.make_room(len(runs))
        add_linked(workspace, list(zip(map(describe_values, self.rivals), runs, strict=True)))
        workspace.pace.playing = True


def started_again(workspace: Workspace, values: dict[str, Any]) -> Run:
    settings = workspace.run.settings.updated({"model.weights": None, **values})
    return workspace.new_run({**dict(settings), "steps": workspace.run.recipe.steps})


class Seeds(Command):
    """Train the same recipe from other seeds, to show how much of a result is luck."""

    count: int = Field(ge=2, le=MOST_RUNS)

    def apply(self, workspace: Workspace) -> None:
        recipe, leader = workspace.run.recipe, workspace.active
        seeds = [(recipe.seed + offset) % 2**32 for offset in range(1, self.count)]
        runs = [(f"Seed {seed}", workspace.new_run(recipe.updated({"seed": seed}))) for seed in seeds]
        for open_run in workspace.seeds_of(leader):
            workspace.forget(open_run)
        add_linked(workspace, runs, seed_of=leader.id)


class Select(Command):
    """Put a run on screen, with its runs from other seeds. An archived run is replayed to where it was."""

    waits = False
    run: RunId

    def apply(self, workspace: Workspace) -> None:
        problem = None
        if self.run in workspace.archive:
            open_runs, problem = restore_runs(workspace, [RestorableRun(**workspace.archive[self.run])])
            if problem and not open_runs:
                raise problem
            workspace.make_room(1)
            workspace.open_runs += open_runs.values()
            del workspace.archive[self.run]
        workspace.active, workspace.pace.until = workspace.find(self.run), None
        for open_run in (workspace.active, *workspace.seeds_of(workspace.active)):
            open_run.info.shown = True
        if problem:  # it is back, but not with the weights that it had
            raise problem


class Relabel(Command):
    needs = None
    waits = False
    run: RunId
    name: Name | None = None
    shown: bool | None = None

    def apply(self, workspace: Workspace) -> None:
        info = workspace.find(self.run).info
        if self.name is not None:
            info.name, info.wanted = self.name, True
        if self.shown is not None:
            info.shown = self.shown


class Remove(Command):
    waits = False
    run: RunId

    def apply(self, workspace: Workspace) -> None:
        if workspace.archive.pop(self.run, None):
            discard(workspace.run_file(self.run))
            return
        open_run = workspace.find(self.run)
        if len(workspace.open_runs) == 1:
            raise InputError("the only run cannot be removed")
        workspace.forget(open_run)
        if open_run is workspace.active:
            Select(run=workspace.open_runs[-1].id).apply(workspace)
