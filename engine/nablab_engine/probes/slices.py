"""The loss on a flat slice through the weights, chosen so that it holds as much of the run's path as it can."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

import numpy as np

from nablab_engine.arrays import Floats
from nablab_engine.errors import InputError
from nablab_engine.probes.past import affordable_rows, check_size, spread_over, travel, within_reach
from nablab_engine.training.landscape import Landscape
from nablab_engine.training.run import Run

INTERVALS, FEWEST_INTERVALS = 64, 4
PATH_VALUES = 1_500_000  # the path holds about this many weights
COARSEST, FINEST = 17, 65
# The grid is as fine as the first of these allows. At its coarsest it may take the second, and then has fewer rows.
QUICK_MULTIPLICATIONS, MOST_MULTIPLICATIONS = 1_200_000_000, 2_000_000_000
PASS_COST, VALUE_COST = 150_000, 10  # besides its products, a pass and each value in it take as long as this many
MARGIN = 0.2  # round the path, as a share of its length


@dataclass(frozen=True)
class Slice:
    """The weights at (a, b) are origin + a × directions[0] + b × directions[1]."""

    steps: list[int]
    weights: Floats  # at each of those steps; the last are the present ones
    origin: Floats
    directions: Floats  # at right angles, and of length 1
    path: Floats  # (a, b) of the point on the slice that is nearest to each step's weights
    share: float  # of the path's squared distances from its end, the share that lies within the slice
    is_whole: bool  # only two parameters can move, and they are a and b


@dataclass(frozen=True)
class LossSlice:
    steps: list[int]
    path: Floats
    path_losses: Floats  # at the real weights, which may lie off the slice
    share: float
    names: list[str]  # of the two parameters, if the slice is the whole surface
    ranges: list[tuple[float, float]]
    losses: Floats  # row by row, from the top left
    rows: int  # how many training rows the loss is taken over


def slice_through_path(run: Run) -> Generator[None, None, Slice]:
    """It pauses now and then. The path starts where the weights were last drawn."""
    check_size(run)
    fork, first, last = run.fork(), run.state.drawn_at, run.step
    present = run.state.weights.copy()
    intervals = int(np.clip(PATH_VALUES // len(present), FEWEST_INTERVALS, INTERVALS))
    reached = {first, *within_reach(run, spread_over(first, last, intervals))}
    steps = sorted(step for step in reached if first <= step < last)
    past = []
    for step in steps:
        yield from travel(fork, step)
        past.append(fork.state.weights.copy())
    return slice_of([*steps, last], np.array([*past, present], float))


def slice_of(steps: list[int], weights: Floats) -> Slice:
    """The slice goes through the path's end, along the two principal directions of the way there."""
    if weights.shape[1] == 2:
        return Slice(steps, weights, np.zeros(2), np.eye(2), weights, 1.0, is_whole=True)
    offsets = weights - weights[-1]
    # The steps are far fewer than the weights, so this matrix is much smaller than the covariance.
    squares, mixtures = np.linalg.eigh(offsets @ offsets.T)
    if squares[-1] <= 0:
        raise InputError("the weights have not moved yet, so there is no path to slice along")
    leading = mixtures[:, :-3:-1].T @ offsets
    # A straight path leaves the second direction open. QR then completes the pair.
    directions = np.linalg.qr(leading.T)[0].T
    # Either sign would do. With these, the start stays at the top left as the path grows.
    directions *= np.where(directions @ offsets[0] * [-1, 1] < 0, -1, 1)[:, None]
    path = offsets @ directions.T
    share = float(np.square(path).sum() / np.square(offsets).sum())
    return Slice(steps, weights, weights[-1], directions, path, min(share, 1.0), is_whole=False)


def loss_on_slice(run: Run) -> Iterator[LossSlice | None]:
    """Yield None at pauses, and the losses last. A larger network gets fewer points, and then fewer rows."""
    setup, architecture = run.setup, run.setup.architecture
    cost = PASS_COST + (architecture.multiplications + VALUE_COST * architecture.values) * len(run.evaluator.sample)
    side = int(np.clip((QUICK_MULTIPLICATIONS / cost) ** 0.5, COARSEST, FINEST))
    rows = affordable_rows(run, MOST_MULTIPLICATIONS // side**2)
    landscape = Landscape(setup, run.state, rows, setup.dtype)
    found = yield from slice_through_path(run)
    ranges, losses = frame_round(found.path), np.empty((side, side))
    for row, b in enumerate(np.linspace(*ranges[1], side)[::-1]):
        for column, a in enumerate(np.linspace(*ranges[0], side)):
            losses[row, column] = landscape.loss(found.origin + np.array([a, b]) @ found.directions)
            yield None
    path_losses = np.empty(len(found.steps))
    for at, weights in enumerate(found.weights):
        path_losses[at] = landscape.loss(weights)
        yield None
    names = ["weight", "bias"] if found.is_whole else []
    yield LossSlice(found.steps, found.path, path_losses, found.share, names, ranges, losses, len(rows))


def frame_round(path: Floats) -> list[tuple[float, float]]:
    """The frame is square, so that angles and lengths look as they are."""
    low, high = path.min(axis=0), path.max(axis=0)
    reach = (0.5 + MARGIN) * float((high - low).max()) or 1.0
    return [(centre - reach, centre + reach) for centre in ((low + high) / 2).tolist()]
