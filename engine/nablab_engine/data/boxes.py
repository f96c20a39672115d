"""The numbers of box plots, by Tukey's rule: an outlier is over 1.5 boxes' lengths from the box."""

from typing import TypedDict

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.data.source import Source
from nablab_engine.errors import InputError
from nablab_engine.yielding import yield_point

REACH = 1.5
MOST_BOXES, MOST_DOTS, MOST_CHOICES = 20, 50, 200


class Box(TypedDict):
    name: str
    count: int  # of the values that are not missing
    quartiles: list[float]  # the lower one, the median and the upper one
    whiskers: list[float]  # the least and the greatest value that is no outlier
    outliers: int
    dots: list[float]  # some of the outliers, always with the least and the greatest


class BoxPlots(TypedDict):
    columns: list[str]  # those that can be plotted
    groupings: list[str]  # those that can split the rows
    column: str | None  # these two are the choices that were used
    by: str | None
    boxes: list[Box]
    left_off: int


def box_plots(source: Source, column: str | None, by: str | None, standardised: bool) -> BoxPlots:
    """Make a box for each column of numbers, or for one column in each group. An unknown name counts as None."""
    if not source.columns:
        raise InputError("box plots need a table, or points on the plane")
    values = {source.target: source.targets} | dict(zip(source.columns, source.inputs.T, strict=True))
    labels = ({source.target: source.classes} if source.classes else {}) | source.categories
    numbers = [name for name in values if name not in labels and name not in source.dates]
    column = column if column in numbers else None
    by = by if column and by in labels else None
    if column and by:
        groups = values[by]
        counts = np.bincount(groups[~np.isnan(groups)].astype(int))
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_BOXES])
        samples = ((labels[by][group], values[column][groups == group]) for group in commonest)
        total = int(np.count_nonzero(counts))
    else:
        names = [column] if column else numbers
        samples, total = ((name, values[name]) for name in names[:MOST_BOXES]), len(names)
    boxes = [found for name, sample in samples if (found := box(name, sample, standardised and not column))]
    return {
        "columns": numbers[:MOST_CHOICES],
        "groupings": list(labels)[:MOST_CHOICES],
        "column": column,
        "by": by,
        "boxes": boxes,
        "left_off": total - len(boxes),
    }


def box(name: str, values: Floats, standardised: bool) -> Box | None:
    """A sample with no values has no box."""
    yield_point()
    values = values[~np.isnan(values)].astype(float)
    if not len(values):
        return None
    quartiles = np.quantile(values, [0.25, 0.5, 0.75])
    reach = REACH * (quartiles[2] - quartiles[0])
    is_inside = (values >= quartiles[0] - reach) & (values <= quartiles[2] + reach)
    inside, far = values[is_inside], np.unique(values[~is_inside])
    whiskers = np.array([min(inside.min(), quartiles[0]), max(inside.max(), quartiles[2])])
    # The dots are thinned by distance, so a lone outlier is never dropped for a crowd of others.
    _, kept = np.unique(np.round((far - far[:1]) / (np.ptp(values) or 1) * MOST_DOTS), return_index=True)
    dots = np.union1d(far[kept], far[-1:])
    # The outliers are found first, since rounding would move a value that lies on the limit.
    centre, spread = (values.mean(), values.std() if np.ptp(values) else np.inf) if standardised else (0, 1)
    quartiles, whiskers, dots = (((each - centre) / spread).tolist() for each in (quartiles, whiskers, dots))
    return {
        "name": name,
        "count": len(values),
        "quartiles": quartiles,
        "whiskers": whiskers,
        "outliers": len(values) - len(inside),
        "dots": dots,
    }
