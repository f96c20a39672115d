"""Changing the run on screen."""

from typing import Any

from nablab.bench.bench import Bench
from nablab.bench.commands import Command
from nablab.bench.commands.comparing import Select
from nablab.bench.restarting import names_other_data, restart
from nablab_engine import InputError
from nablab_engine.recipe import RESTARTS, effect_of


class Set(Command):
    """Change settings. If one of them cannot change on the way, a new run starts."""

    values: dict[str, Any]

    def apply(self, bench: Bench) -> list[str]:
        """Returns notes on what else a new run needed."""
        now = bench.run.settings
        restarting = {key: value for key, value in self.values.items() if effect_of(key) is RESTARTS}
        if now.updated(restarting) != now or names_other_data(now, self.values):
            return restart(bench, self.values)
        wanted = now.updated(self.values)
        plain = wanted.model_dump(mode="json")
        keys = [key.split(".") for key in self.values if wanted.get(key) != now.get(key)]
        if keys:
            bench.edit(set={f"{section}.{name}": plain[section][name] for section, name in keys})
        return []


class Act(Command):
    """Take an action, given as the fields of a change without its step."""

    change: dict[str, Any]

    def apply(self, bench: Bench) -> None:
        bench.edit(**self.change)


class Reset(Command):
    """Back to step 0, with the present settings and any given, and an empty log."""

    waits = False
    values: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies it)

    def apply(self, bench: Bench) -> None:
        restart(bench, self.values)


class Undo(Command):
    """Go back to just before the last change, or to the run that this one replaced."""

    def apply(self, bench: Bench) -> None:
        run, label = bench.run, bench.active.label
        if made := run.state.applied:
            last = run.recipe.changes[made - 1]
            planned = run.recipe.changes[made:] if run.step == run.furthest else ()  # as in a set-up or a link
            undone = run.with_changes(run.recipe.changes[: made - 1] + planned)
            bench.go_on_with(undone).goals = [last.step]
            bench.active.label.previous = label.previous
        elif label.previous and label.previous in (*bench.shelf, *(entry.label.id for entry in bench.entries)):
            Select(run=label.previous).apply(bench)
        else:
            raise InputError("there is nothing to undo")
