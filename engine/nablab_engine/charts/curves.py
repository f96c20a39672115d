"""Charts over time. Each shows all that the run has recorded, with a flag at each change."""

from itertools import groupby
from typing import Any

import numpy as np

from nablab_engine.arrays import Floats, Integers
from nablab_engine.charts import drawing as draw
from nablab_engine.charts.drawing import Chart, Figure, Part
from nablab_engine.probes.neurons import stuck_at
from nablab_engine.recipe.wording import describe
from nablab_engine.training.objective import Objective
from nablab_engine.training.run import Run

Points = tuple[Integers, Floats]
MOST_LABELS = 8
LIFE_COLUMNS = 240


def recorded(run: Run, name: str, now: Any) -> Points:
    """Return a curve's points. Curves are measured only now and then, so the present reading is put in."""
    steps, values = run.history[name].steps.astype(int), run.history[name].values.astype(float)
    if run.step in steps:
        return steps, values
    at = np.searchsorted(steps, run.step)
    return np.insert(steps, at, run.step), np.insert(values, at, now, axis=0)


def over_time(run: Run, title: str, traces: list[Part], y: Part) -> Figure:
    made = groupby(run.recipe.changes[: run.recorded[1]], key=lambda change: change.step)
    flags = [(step, ", ".join(map(describe, changes))) for step, changes in made]
    flags += [(run.step, "now")] * (run.step < run.furthest)
    upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "line": {"color": draw.MUTED, "width": 1}}
    label = {"yref": "paper", "y": 1, "xanchor": "right", "yanchor": "top", "textangle": -90, "showarrow": False}
    return draw.laid_out(
        title,
        traces,
        draw.axis("step", rangemode="tozero"),
        y,
        shapes=[upright | {"x0": step, "x1": step} for step, _ in flags],
        annotations=[label | {"x": step, "text": draw.plain(words[:40])} for step, words in flags[-MOST_LABELS:]],
    )


def losses_used(run: Run) -> list[tuple[int, str]]:
    """Return the step at which each loss came into force, and its name."""
    steps = [0, *(change.step for change in run.recipe.changes[: run.recorded[1]])]
    kinds = dict(zip(steps, (settings.train.loss for settings in run.settings_log), strict=False))
    first, dataset = run.settings_log[0], run.first_setup.dataset
    labels = {
        kind: Objective(first.updated({"train.loss": kind}), dataset).loss.label for kind in {*kinds.values()}
    }
    return [next(alike) for _, alike in groupby(((s, labels[k]) for s, k in kinds.items()), lambda pair: pair[1])]


def with_gaps(points: Points, starts: list[int]) -> tuple[Floats, Floats]:
    """Break a line where the loss changes. Of the rows at that step, only the last came after the change."""
    steps, values = points
    kept = ~(np.isin(steps, starts) & (np.diff(steps, append=-1) == 0))
    at = np.searchsorted(steps[kept], starts[1:])
    return np.insert(steps[kept].astype(float), at, np.nan), np.insert(values[kept], at, np.nan)


def loss(run: Run, log: bool = True, batches: bool = True) -> Figure:
    now, (starts, labels) = run.evaluation(), map(list, zip(*losses_used(run), strict=True))
    traces = []
    if batches and (curve := run.history.get("batch_loss")):
        # Update n's batch loss is that of the weights after n − 1 updates.
        points = with_gaps((curve.steps.astype(int) - 1, curve.values), starts)
        traces.append(draw.line("batch", *points, "rgba(11, 114, 133, 0.2)", log, width=1))
    present = np.searchsorted(starts, run.step, side="right")
    span = [*starts, max(run.furthest, 1)][present - 1 : present + 1]
    chance = run.setup.objective.chance()
    traces.append(draw.line("chance", span, [chance] * 2, draw.MUTED, log, dash="dot"))
    for split, score, colour in ("train", now.train, draw.TRAIN), ("validation", now.validation, draw.VALIDATION):
        traces.append(draw.line(split, *with_gaps(recorded(run, f"{split}_loss", score.loss), starts), colour, log))
    title = ", then ".join(labels) if len(labels) <= 2 else "several losses"
    if not log:
        return over_time(run, "Loss", traces, draw.axis(title, rangemode="tozero"))
    # The axis reaches well below chance, so that a stuck run looks stuck.
    return over_time(run, "Loss", traces, draw.log_axis(title, range=draw.log_range(traces[-3:], chance / 4)))


def accuracy(run: Run) -> Figure:
    now = run.evaluation()
    train = draw.line("train", *recorded(run, "train_accuracy", now.train.accuracy), draw.TRAIN)
    held_out = draw.line(
        "validation", *recorded(run, "validation_accuracy", now.validation.accuracy), draw.VALIDATION
    )
    return over_time(run, "Accuracy", [train, held_out], draw.share_axis("accuracy"))


def rate(run: Run) -> Figure:
    trace = draw.line("rate", *recorded(run, "rate", run.next_step().rate), draw.TRAIN, shape="hv")
    return over_time(run, "Effective rate", [trace], draw.axis("learning rate", rangemode="tozero"))


def by_layer(run: Run, steps: Integers, values: Floats, logarithmic: bool) -> list[Part]:
    layers = run.layers
    return [
        draw.line(f"layer {layer.name}", steps, column, draw.layer_colour(index, len(layers)), logarithmic)
        for index, (layer, column) in enumerate(zip(layers, values.T, strict=False))
    ]


def gradient_history(run: Run) -> Figure:
    traces = by_layer(run, *recorded(run, "grad_norm", run.next_step().grad_norms), logarithmic=True)
    return over_time(run, "Gradient norms over time", traces, draw.log_axis("gradient norm"))


def update_history(run: Run) -> Figure:
    traces = by_layer(run, *recorded(run, "update_ratio", run.next_step().update_ratios), logarithmic=True)
    return over_time(run, "Update ratio over time", traces, draw.log_axis("‖change‖ / ‖weights‖"))


def dead_history(run: Run) -> Figure:
    steps, counts = recorded(run, "stuck", [flags.sum() for flags in run.evaluation().stuck])
    traces = by_layer(run, steps, counts / [layer.units for layer in run.layers[:-1]], logarithmic=False)
    return over_time(run, "Dead or saturated units over time", traces, draw.share_axis("share of units"))


def life(run: Run) -> Figure:
    steps = np.unique(np.linspace(0, run.furthest, LIFE_COLUMNS).round().astype(int))
    hidden = run.layers[:-1]
    firsts = np.cumsum([0, *(layer.units for layer in hidden[:-1])]).tolist()
    colours = [[0, "#ffffff"], [1, draw.BAD]]
    trace = draw.heatmap(stuck_at(run, steps).T, colours, x=steps.tolist(), zmin=0, zmax=1, showscale=False)
    y = draw.axis("units, by layer", tickvals=firsts, ticktext=[layer.name for layer in hidden])
    return over_time(run, "Each unit's life (red: dead or saturated)", [trace], y)


CHARTS = {
    "loss": Chart(loss),
    "accuracy": Chart(accuracy, draw.HAS_CLASSES),
    "rate": Chart(rate),
    "gradient_history": Chart(gradient_history),
    "update_history": Chart(update_history),
    "dead_history": Chart(dead_history, draw.HAS_HIDDEN),
    "life": Chart(life, draw.HAS_HIDDEN),
}
