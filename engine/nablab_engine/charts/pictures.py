"""Charts of what an image network looks for."""

from math import ceil, sqrt

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.charts import drawing as draw
from nablab_engine.charts.drawing import Chart, Figure, Need, numbered
from nablab_engine.probes import images
from nablab_engine.training.run import Run

MOST_TILES = 32


def sheet(title: str, tiles: Floats) -> Figure:
    """Lay pictures out in rows, on one colour scale and with a gap between them."""
    title += f": the first {MOST_TILES} of {len(tiles)}" * (len(tiles) > MOST_TILES)
    tiles = tiles[:MOST_TILES].astype(float)
    across = min(len(tiles), ceil(sqrt(2 * len(tiles))))
    padded = np.pad(tiles, [(0, -len(tiles) % across), (0, 1), (0, 1)], constant_values=np.nan)
    grid = np.block([list(row) for row in padded.reshape(-1, across, *padded.shape[1:])])
    y = {"visible": False, "autorange": "reversed", "scaleanchor": "x"}
    figure = draw.laid_out(title, [draw.heatmap(grid[:-1, :-1], draw.SIGNED, zmid=0)], {"visible": False}, y)
    figure["layout"]["plot_bgcolor"] = draw.GRID
    return figure


def filters(run: Run) -> Figure:
    """A filter's channels stand side by side."""
    weights = images.first_filters(run)
    return sheet("Learnt filters", np.concatenate(list(weights.swapaxes(0, 1)), axis=2))


def feature_maps(run: Run, layer: int = 1, example: int = 0) -> Figure:
    maps = numbered(images.feature_maps(run, example), layer, "layer")
    return sheet(f"Feature maps of convolution {layer}, for validation image {example}", maps)


CHARTS = {
    "filters": Chart(filters, Need("images", lambda run: run.dataset.source.is_images)),
    "feature_maps": Chart(feature_maps, Need("a convolution", lambda run: any(each.conv for each in run.layers))),
}
