"""Putting another run on screen."""

from typing import Any

from pydantic import Field

from nablab.bench.bench import MOST_RUNS, Bench
from nablab.bench.commands import Command
from nablab.bench.entry import Name, RunId
from nablab.bench.pace import Speed
from nablab.bench.recovery import Remembered, Step, recall
from nablab.lessons.library import lesson_named
from nablab_engine import InputError
from nablab_engine.opening import read_any_link


class Open(Command):
    """Open a recipe. With a step it is replayed to there, and without one it plays from the start."""

    waits = False
    recipe: dict[str, Any]
    name: Name | None = None
    step: Step | None = None
    compare: bool = False

    def apply(self, bench: Bench) -> int:
        entry = bench.replace(bench.new_run(self.recipe), self.name, self.compare)
        entry.goals = [self.step or 0]
        bench.pace.playing = not self.step
        return entry.label.id


class OpenLink(Command):
    waits = False
    link: str

    def apply(self, bench: Bench) -> list[str]:
        """Returns notes on how the run differs from what the link described."""
        recipe, step, notes = read_any_link(self.link)
        Open(recipe=dict(recipe), step=step).apply(bench)
        return notes


class OpenSetUp(Command):
    """A lesson's broken network, without the lesson."""

    waits = False
    lesson: str

    def apply(self, bench: Bench) -> None:
        recipe = lesson_named(self.lesson).broken
        Open(recipe=dict(recipe), name=self.lesson.replace("-", " ").capitalize()).apply(bench)


class Restore(Command):
    """Bring back the runs in a memento, unless this bench still has them."""

    waits = False
    runs: list[Remembered] = Field(max_length=MOST_RUNS)
    active: RunId
    playing: bool
    speed: Speed
    until: Step | None = None

    def apply(self, bench: Bench) -> None:
        if not bench.untouched:
            return
        entries, failures = {}, []
        for remembered in self.runs:
            try:
                entries[remembered.id] = recall(bench, remembered)
            except InputError as error:
                failures.append(error)
        if entries:
            bench.entries = list(entries.values())
            bench.active = entries.get(self.active, bench.entries[-1])
            bench.pace.playing, bench.pace.speed, bench.pace.until = self.playing, self.speed, self.until
        if failures:
            raise failures[0]
