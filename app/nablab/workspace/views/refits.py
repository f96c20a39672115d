"""Fits to other training sets, to be drawn over each other, and the parts of their error."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from nablab.workspace.views import View
from nablab.workspace.views.boundary import picture_ranges
from nablab_engine import Run
from nablab_engine.arrays import Floats, by_class
from nablab_engine.probes.boundary import Plane, plane_of
from nablab_engine.probes.refits import ErrorParts, Refits, refits_of

CURVE_POINTS, SIDE = 100, 36
MOST_BORDERS = 6  # with more classes than this, the chance of the last class is drawn as a curve
SHOWN_EVERY = 200  # steps, while the fits catch up


class OtherFits(TypedDict):
    step: int
    goal: int  # the step that the fits are on their way to, unless all have halted
    is_fresh: bool  # their training sets are generated anew, and not drawn from the run's own
    overflowed: int  # how many of the fits did
    axes: tuple[int, ...]
    ranges: list[tuple[float, float]]
    # With one axis, a curve for each fit. With two, planes that are 0 on the borders, by (fit, class, row, column).
    fits: Floats
    mean: Floats  # the same, for the mean of their predictions
    truth: Floats | None
    parts: ErrorParts


class Refitted(View):
    def look(self, run: Run) -> Iterator[OtherFits | None]:
        refits, goal, plane = refits_of(run), run.state.steps_trained, plane_of(run.dataset)
        if not 2 <= len(run.dataset.classes) <= MOST_BORDERS:
            plane = Plane(run.dataset, plane.axes[:1])
        for step in [*range(refits.step + SHOWN_EVERY, goal, SHOWN_EVERY), goal]:
            yield from refits.train(step)
            parts = refits.error_parts()
            yield None
            yield pictured(refits, plane, parts, goal)


def pictured(refits: Refits, plane: Plane, parts: ErrorParts, goal: int) -> OtherFits:
    dataset, is_flat = refits.setup.dataset, len(plane.axes) == 2
    rows = plane.rows(plane.points(SIDE if is_flat else CURVE_POINTS))
    predictions = refits.predict(rows)
    drawn = [leads(each) if is_flat else each[:, -1] for each in (*predictions, predictions.mean(axis=0))]
    return {
        "step": refits.step,
        "goal": goal if any(fit.state.status == "running" for fit in refits.fits) else refits.step,
        "is_fresh": refits.is_fresh,
        "overflowed": sum(fit.state.status == "diverged" for fit in refits.fits),
        "axes": plane.axes,
        "ranges": picture_ranges(dataset, plane),
        "fits": np.array(drawn[:-1], np.float32),
        "mean": drawn[-1].astype(np.float32),
        "truth": refits.truth(rows) if refits.truth else None,
        "parts": parts,
    }


def leads(chances: Floats) -> Floats:
    """Return how far each class's logit leads its nearest rival's. Logits interpolate to a smooth border."""
    logits = np.log(by_class(chances.squeeze()).clip(1e-7)).T
    second, first = np.sort(logits, axis=0)[-2:]
    planes = logits - np.where(logits == first, second, first)
    return planes[1:].reshape(-1, SIDE, SIDE)  # the borders of class 0 are borders of the others too
