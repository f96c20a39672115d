"""A report's account of a sweep."""

from math import inf

from nablab.protocol.report import SweepPoint, SweepResults
from nablab.report.blocks import Block, Chart, Table, Text, counted, left_off
from nablab.report.settings import ONLY_COUNTED, written
from nablab_engine import InputError, Recipe, Run, charts
from nablab_engine.recipe import SETTINGS

MOST_ROWS, MOST_DRAWN = 12, 100


def summary(run: Run, sweep: SweepResults) -> list[Block]:
    points, keys = sweep.points, list(sweep.points[0].settings)
    if any(list(point.settings) != keys for point in points):
        raise InputError("sweep: every point should vary the same settings")
    words = f"{counted(len(points), 'setting')} tried, each as a new run with {counted(sweep.seeds, 'seed')}."
    if sweep.recipe:
        shared = Recipe.check(sweep.recipe)
        if data_of(shared) != data_of(run.recipe):
            return []
        words += f" Each trained for {counted(shared.steps, 'step')}. {differences(run, shared, keys)}"
    titles = [str(SETTINGS[key].title) if key in SETTINGS else key for key in keys]
    rows = [
        [*(written(key, point.settings[key]) for key in keys), point.words, point.failure or ""]
        for point in sorted(points, key=rank)[:MOST_ROWS]
    ]
    blocks: list[Block] = [Text(words)]
    if len(keys) <= 2 and len(points) <= MOST_DRAWN and ONLY_COUNTED.keys().isdisjoint(keys):
        blocks.append(Chart(charts.sweep_figure(points), height=320))  # type: ignore[arg-type]  # it reads only these fields
    blocks.append(Table([*titles, "Validation, best first", "Finding"], rows, labels=len(keys) + 2))
    return blocks + left_off(len(points) - MOST_ROWS, "setting")


def data_of(recipe: Recipe) -> str:
    return recipe.data.digest or recipe.data.name


def differences(run: Run, shared: Recipe, varied: list[str]) -> str:
    """The user may have changed the run since the sweep, so its scores may be those of another network."""
    ours = run.settings.flat()
    others = [
        f"{SETTINGS[key].title} {written(key, value)}"
        for key, value in shared.flat().items()
        if value != ours[key] and key not in (*varied, "data.file")
    ]
    return f"Unlike this run, they had: {'; '.join(others)}." if others else "Their other settings were this run's."


def rank(point: SweepPoint) -> tuple[bool, str, float]:
    error = inf if point.score is None else point.score if point.measure == "RMSE" else -point.score
    return point.score is None, point.measure, error
