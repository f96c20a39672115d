"""Charts of the loss round the present weights, and of fits to other training sets. These take the longest."""

from collections import deque
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from nablab_engine.charts import drawing as draw
from nablab_engine.charts.curves import over_time
from nablab_engine.charts.data import SIDE, column_axis
from nablab_engine.charts.drawing import Chart, Figure, Need
from nablab_engine.probes import past
from nablab_engine.probes.boundary import Plane, plane_of
from nablab_engine.probes.microscope.update import loss_along_step
from nablab_engine.probes.refits import FITS, Refits, refits_of
from nablab_engine.probes.sharpness import sharpness_over_time
from nablab_engine.probes.slices import loss_on_slice
from nablab_engine.training.run import Run

T = TypeVar("T")
IS_SMALL = Need(
    f"at most {past.MOST_PARAMETERS:,} parameters",
    lambda run: run.setup.architecture.parameters <= past.MOST_PARAMETERS,
)
HAS_MOVED = Need(
    f"some training, and {IS_SMALL.words}", lambda run: run.state.steps_trained and IS_SMALL.is_met(run)
)


def finished(work: Iterator[T | None]) -> T:
    """These probes pause now and then for the page's sake. Their last result is the whole one."""
    (result,) = deque(filter(None, work), maxlen=1)
    return result


def valley(run: Run) -> Figure:
    found = loss_along_step(run)
    traces = [
        draw.line(
            "before the step", found.rates[:1] + found.rates[-1:], [found.before] * 2, draw.MUTED, dash="dot"
        ),
        draw.line("along the step", found.rates, found.losses, draw.TRAIN),
        draw.dots("the next step", [found.rate], [found.after], color=draw.VALIDATION, size=10),
    ]
    top = 1.3 * max(1.5 * found.before, found.after)
    y = draw.axis("the batch's loss after the step", range=[0, top] if 0 < top < np.inf else None)
    return draw.laid_out("Loss along the step", traces, draw.log_axis("learning rate"), y)


def sharpness(run: Run) -> Figure:
    # The probe keeps its results by run, and a run that is shown in a notebook can become another. A fork cannot.
    found = finished(sharpness_over_time(run.fork()))
    traces = [draw.line("sharpness", found.steps, found.values, draw.TRAIN)]
    if np.isfinite(found.limits).any():
        traces.append(draw.line("stability limit", found.steps, found.limits, draw.BAD, dash="dot", shape="hv"))
    title = f"Sharpness, on {found.rows:,} training rows"
    return over_time(run, title, traces, draw.axis("top eigenvalue of the Hessian", rangemode="tozero"))


def loss_slice(run: Run) -> Figure:
    found = finished(loss_on_slice(run))
    x, y = (np.linspace(*ends, len(found.losses)).tolist() for ends in found.ranges)
    colours = {"colorbar": {"title": {"text": "log₁₀ loss"}}, "zsmooth": "best"}
    traces = [
        draw.heatmap(np.log10(found.losses), x=x, y=y[::-1], **colours),
        draw.line("path", found.path[:, 0], found.path[:, 1], draw.VALIDATION),
        draw.dots("now", found.path[-1:, 0], found.path[-1:, 1], color=draw.VALIDATION, size=10),
    ]
    across, up = found.names or ("first principal direction", "second principal direction")
    title = "The loss surface" if found.names else f"A slice of the loss that holds {found.share:.0%} of the path"
    axes = draw.axis(across, constrain="domain"), draw.axis(up, scaleanchor="x", constrain="domain")
    return draw.laid_out(title, traces, *axes, showlegend=False)


def trained_refits(run: Run) -> Refits:
    refits = refits_of(run)
    deque(refits.train(run.state.steps_trained), maxlen=0)
    return refits


def error_parts(run: Run) -> Figure:
    found = trained_refits(run).error_parts()
    parts = {"bias² and noise" if found.noise is None else "bias²": found.bias, "variance": found.variance}
    parts |= {} if found.noise is None else {"noise": found.noise}
    trace = draw.bars("squared error", list(parts.values()), draw.CLASSES[: len(parts)])
    y = draw.axis("Brier score" if run.dataset.classes else "mean squared error")
    return draw.laid_out(f"Parts of the error of {FITS} fits", [trace], draw.named_axis("", parts), y)


def refits(run: Run) -> Figure:
    """The fits are drawn along the first of the boundary's two columns."""
    fits, dataset = trained_refits(run), run.dataset
    plane = Plane(dataset, plane_of(dataset).axes[:1])
    x = plane.points(SIDE)
    curves = fits.predict(rows := plane.rows(x))[..., -1]
    group = {"legendgroup": "fits", "showlegend": False}
    traces = [draw.line("a fit", x[:, 0], curve, "rgba(11, 114, 133, 0.25)", width=1) | group for curve in curves]
    traces[0]["showlegend"] = True
    traces.append(draw.line("their mean", x[:, 0], curves.mean(axis=0), draw.VALIDATION))
    if fits.truth:
        traces.append(draw.line("the truth", x[:, 0], fits.truth(rows), draw.MUTED, dash="dot"))
    y = draw.axis(f"chance of {dataset.classes[-1]}" if dataset.classes else dataset.source.target)
    title = "Fits to other training sets" + ", with the other columns held still" * (rows.shape[1] > 1)
    return draw.laid_out(title, traces, column_axis(run, plane.axes[0], plane.ranges[0]), y)


CHARTS = {
    "valley": Chart(valley),
    "sharpness": Chart(sharpness, IS_SMALL),
    "loss_slice": Chart(loss_slice, HAS_MOVED),
    "error_parts": Chart(error_parts, draw.HAS_COLUMNS),
    "refits": Chart(refits, draw.HAS_COLUMNS),
}
