"""Charts of the range test and of a sweep."""

import json
from collections.abc import Sequence

import numpy as np

from nablab_engine.charts import drawing as draw
from nablab_engine.charts.drawing import Chart, Figure
from nablab_engine.errors import InputError
from nablab_engine.training.run import Run
from nablab_engine.tuner import Point, range_test


def rates(run: Run) -> Figure:
    found = range_test(run)
    ends = found.rates[0], found.rates[-1]
    traces = [
        draw.line("before", ends, [found.start] * 2, draw.MUTED, True, dash="dot"),
        draw.line(f"after {found.steps} steps", found.rates, found.losses, draw.TRAIN, True),
    ]
    if best := found.suggested:
        loss = found.losses[found.rates.index(best)]
        traces.append(draw.dots("suggested", [best], [loss], color=draw.VALIDATION, size=10))
    return draw.laid_out("Range test", traces, draw.log_axis("learning rate"), draw.log_axis("training loss"))


RANGE_TEST = Chart(rates)


def sweep_figure(points: Sequence[Point]) -> Figure:
    """Draw a map if two settings vary over a grid, and otherwise a dot for each point."""
    if not points:
        raise InputError("the sweep has no results to draw")
    keys = list(points[0].settings)
    labels = [[as_typed(point.settings[key]) for point in points] for key in keys]
    scores = [np.nan if point.score is None else point.score for point in points]
    measures = " or ".join(dict.fromkeys(point.measure for point in points if point.measure))
    values = [list(dict.fromkeys(column)) for column in labels]
    cells = list(zip(*labels, strict=True))

    if len(keys) == 2 and len(set(cells)) == len(points) == len(values[0]) * len(values[1]):
        grid = np.array([[cells.index((y, x)) for x in values[1]] for y in values[0]])
        texts = [[points[at].words.replace(measures, "").strip() for at in row] for row in grid]
        # The deeper colour is the better score, also where that is the lower one.
        look = {"text": texts, "texttemplate": "%{text}", "reversescale": measures == "RMSE", "xgap": 2, "ygap": 2}
        trace = draw.heatmap(np.take(scores, grid), colorbar={"title": {"text": measures}}, **look)
        axes = draw.named_axis(keys[1], values[1]), draw.named_axis(keys[0], values[0])
        return draw.laid_out("Sweep", [trace], *axes)

    spreads = draw.numbers([np.nan if point.spread is None else point.spread for point in points])
    trace = draw.dots(measures, range(len(points)), scores, color=draw.VALIDATION, size=9)
    names = [", ".join(cell) + f" ({p.words})" * (p.score is None) for cell, p in zip(cells, points, strict=True)]
    x = draw.named_axis(", ".join(keys), names, range=[-0.5, len(points) - 0.5])
    return draw.laid_out("Sweep", [trace | {"error_y": {"array": spreads}}], x, draw.axis(f"validation {measures}"))


def as_typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
