"""The Sweep tab's work: the range test, and sweeps from the settings that are in force."""

import time
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from nablab.protocol.jobs import Cell, PlannedCell, SweepPlan, SweepReport
from nablab.workspace.jobs import Job, Report, take_snapshot
from nablab.workspace.procedures import Calls, Place, Procedure, call
from nablab.workspace.storage import Storage
from nablab.workspace.workspace import Snapshot, new_run
from nablab_engine import Recipe, limits, tuner
from nablab_engine.doctor import Measure
from nablab_engine.doctor.findings import KINDS
from nablab_engine.doctor.trials import fresh_recipe
from nablab_engine.links import portable
from nablab_engine.tuner import Point, Span, plan_sweep, range_test, train_one
from nablab_engine.tuner.axes import axes_of
from nablab_engine.tuner.range_test import RangeTest as RatesTried
from nablab_engine.tuner.results import Trained

MOST_SETTINGS, MOST_STEPS = 6, 100_000
REPORT_SECONDS = 0.1
Text = Annotated[str, Field(max_length=2000)]


class RangeTest(Job):
    def procedure(self, report: Report[None]) -> Procedure[RatesTried]:
        snapshot = yield from take_snapshot()
        return (yield from call(Place.BACKGROUND, try_rates, snapshot))


class Sweep(Job):
    vary: list[tuple[Text, Text]] = Field(max_length=MOST_SETTINGS)  # keys, and their values as typed
    steps: int = Field(ge=1, le=MOST_STEPS)
    seeds: int = 1
    draws: int | None = None
    # A sweep that was cut off goes on from the recipe in its reports, without the cells that the page has.
    recipe: dict[str, Any] | None = None
    known: set[int] = Field(default_factory=set, max_length=limits.SWEEP_RUNS)

    def procedure(self, report: Report[SweepReport]) -> Procedure[SweepReport]:
        """Each report holds all that this job has found, so the page needs only the latest."""
        snapshot = yield from take_snapshot()
        plan, about = yield from call(Place.BACKGROUND, self.plan, snapshot)
        cells: list[PlannedCell | Cell] = [{"settings": point} for point in plan.points]
        runs: dict[int, Trained] = {}
        wanted = [index for index in range(len(plan.recipes)) if index // plan.seeds not in self.known]

        due = 0.0

        def progress() -> SweepReport:
            total = len(plan.recipes)
            return {**about, "done": total - len(wanted) + len(runs), "total": total, "cells": cells}

        def record(position: int, trained: Trained) -> None:
            nonlocal due
            index = wanted[position]
            runs[index] = trained
            if point := plan.point(index // plan.seeds, runs):
                cells[index // plan.seeds] = cell(point)
            if time.monotonic() > due:
                report(progress())
                due = time.monotonic() + REPORT_SECONDS

        report(progress())
        yield Calls(Place.BACKGROUND, train, [(snapshot.storage, plan.recipes[index]) for index in wanted], record)
        return progress()

    def plan(self, snapshot: Snapshot) -> tuple[tuner.Sweep, SweepPlan]:
        run = new_run(Recipe.check(self.recipe), snapshot.storage) if self.recipe else snapshot.open()
        recipe, measure = fresh_recipe(run.settings, self.steps), Measure.of(run.dataset)
        axes = {key: without_repeats(values) for key, values in axes_of(self.vary).items()}
        lengths = [len(values) for values in axes.values() if not isinstance(values, Span)]
        about: SweepPlan = {
            "recipe": portable(recipe),
            "measure": measure.name,
            "chance": measure.chance(run.dataset.train.y),
            "seeds": self.seeds,
            "columns": lengths[1] if len(lengths) == 2 and not self.draws else None,
        }
        return plan_sweep(recipe, axes, self.seeds, self.draws), about


def without_repeats(values: Sequence[Any] | Span) -> Sequence[Any] | Span:
    """The same settings would train the same run again."""
    if isinstance(values, Span):
        return values
    return [value for at, value in enumerate(values) if value not in values[:at]]


def try_rates(snapshot: Snapshot) -> RatesTried:
    return range_test(snapshot.open())


def train(storage: Storage, recipe: Recipe) -> Trained:
    return train_one(recipe, storage.find_source(recipe.data))


def cell(point: Point) -> Cell:
    """One seed stands for the point: one that failed in the commonest way, or the first if none failed."""
    kind = point.kinds[0][0] if point.kinds else None
    run = next((run for run in point.runs if run.finding and run.finding.kind == kind), point.runs[0])
    return {
        "settings": point.settings,
        "seed": run.seed,
        "error": point.error,
        "score": point.score,
        "words": point.words,
        "kind": kind,
        "failure": kind and KINDS[kind],
        "message": run.finding.message if run.finding else run.refusal,
    }
