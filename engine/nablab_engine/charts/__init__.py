"""A run's charts as Plotly figures. Each is plain JSON, so making one needs no Plotly."""

import inspect
from collections.abc import Sequence
from typing import Any

from nablab_engine.charts import curves, data, landscape, layers, pictures, scores, sequences
from nablab_engine.charts.drawing import Chart, Figure
from nablab_engine.charts.tuning import RANGE_TEST, sweep_figure
from nablab_engine.errors import InputError
from nablab_engine.training.arithmetic import steady_arithmetic
from nablab_engine.training.run import Run
from nablab_engine.tuner import Point

__all__ = ["CHARTS", "Figure", "figure", "names", "plot", "plot_sweep", "sweep_figure"]

# A chart that is also a panel on the page has that panel's name.
CHARTS: dict[str, Chart] = {
    **curves.CHARTS,
    **layers.CHARTS,
    **scores.CHARTS,
    **data.CHARTS,
    **landscape.CHARTS,
    **pictures.CHARTS,
    **sequences.CHARTS,
    "range_test": RANGE_TEST,
}


def names(run: Run) -> list[str]:
    """List the charts that this run has."""
    return [name for name, chart in CHARTS.items() if chart.needs.is_met(run)]


@steady_arithmetic()
def figure(run: Run, name: str, **options: Any) -> Figure:
    """Draw one chart of a run at its present step. The run is not altered."""
    chart = CHARTS.get(name) if isinstance(name, str) else None
    if not chart or not chart.needs.is_met(run):
        fault = f"the chart {name!r} needs {chart.needs.words}" if chart else f"no chart is called {name!r:.60}"
        raise InputError(f"{fault}; this run has {', '.join(names(run))}")
    known = list(inspect.signature(chart.draw).parameters)[1:]
    if unknown := [option for option in options if option not in known]:
        raise InputError(f"the chart {name!r} has no option {unknown[0]!r}; it takes {', '.join(known) or 'none'}")
    return chart.draw(run, **options)


def plot(run: Run, name: str, **options: Any) -> Any:
    """Return a chart as a `plotly.graph_objects.Figure`."""
    return for_plotly(figure(run, name, **options))


def plot_sweep(points: Sequence[Point]) -> Any:
    return for_plotly(sweep_figure(points))


def for_plotly(drawn: Figure) -> Any:
    import plotly.graph_objects  # the browser edition has only plotly.js

    return plotly.graph_objects.Figure(drawn)
