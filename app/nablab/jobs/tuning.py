"""The Sweep tab's work: the range test, and sweeps from the settings that are in force."""

import time
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from nablab.bench.bench import Snapshot
from nablab.jobs import Context, Job
from nablab.store import Locker
from nablab.sweeping import axes_of
from nablab_engine import Recipe, tuner
from nablab_engine.doctor import Measure
from nablab_engine.doctor.findings import KINDS
from nablab_engine.doctor.trials import fresh_recipe
from nablab_engine.links import portable
from nablab_engine.tuner import Point, plan_sweep, range_test, train_one
from nablab_engine.tuner.results import Trained

MOST_SETTINGS, MOST_STEPS = 6, 100_000
REPORT_SECONDS = 0.1
Text = Annotated[str, Field(max_length=2000)]


class RangeTest(Job):
    async def run(self, context: Context) -> object:
        return await context.workers.in_background(try_rates, await context.snapshot())


class Sweep(Job):
    vary: list[tuple[Text, Text]] = Field(max_length=MOST_SETTINGS)  # keys, and their values as typed
    steps: int = Field(ge=1, le=MOST_STEPS)
    seeds: int = 1
    draws: int | None = None

    async def run(self, context: Context) -> object:
        """Each report holds all that is known so far, so the page needs only the latest."""
        snapshot = await context.snapshot()
        plan, about = await context.workers.in_background(self.plan, snapshot)
        cells: list[dict[str, Any]] = [{"settings": point} for point in plan.points]
        runs: dict[int, Trained] = {}

        def report() -> dict[str, Any]:
            return about | {"done": len(runs), "total": len(plan.recipes), "cells": cells}

        context.report(report())
        due = 0.0
        async for index, trained in context.map(partial(train, snapshot.locker), plan.recipes):
            runs[index] = trained
            if point := plan.point(index // plan.seeds, runs):
                cells[index // plan.seeds] = cell(point)
            if time.monotonic() > due:
                context.report(report())
                due = time.monotonic() + REPORT_SECONDS
        return report()

    def plan(self, snapshot: Snapshot) -> tuple[tuner.Sweep, dict[str, Any]]:
        run = snapshot.open()
        recipe, measure = fresh_recipe(run.settings, self.steps), Measure.of(run.dataset)
        about = {"recipe": portable(recipe), "measure": measure.name, "chance": measure.chance(run.dataset.train.y)}
        return plan_sweep(recipe, axes_of(self.vary), self.seeds, self.draws), about


def try_rates(snapshot: Snapshot) -> object:
    return range_test(snapshot.open())


def train(locker: Locker, recipe: Recipe) -> Trained:
    return train_one(recipe, locker.find_source(recipe.data) if recipe.data.digest else None)


def cell(point: Point) -> dict[str, Any]:
    """A point is marked, and opens, as a seed that failed in its commonest way; if none did, as its first."""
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
